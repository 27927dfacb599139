# What a deployment needs to know of heartbeat.toml. The function itself checks the other keys.

variable "file" {
  description = "The path of heartbeat.toml."
  type        = string
}

locals {
  folder = dirname(var.file)

  # Like the function: UTF-8, else UTF-16 if it has the mark, else Windows-1252.
  texts = {
    for role, path in { config = var.file, dotenv = "${local.folder}/.env" } : role => !fileexists(path) ? "" : replace(
      replace(try(
        file(path),
        textdecodebase64(filebase64(path), can(regex("^(//[4-7]|/v[89+/])", filebase64(path))) ? "UTF-16" : "windows-1252"),
      ), "/^\\x{feff}/", ""),
      "/\\r+\\n?/", "\n",
    )
  }
}

module "toml" {
  source = "../toml"
  text   = local.texts.config
}

module "dotenv" {
  source = "../dotenv"
  text   = local.texts.dotenv
}

locals {
  # As in the function, a doubled $ makes a reference plain text.
  reference = "\\$\\$?\\{[A-Za-z_]\\w*\\}"

  pieces = [for v in module.toml.values : regexall("${local.reference}|[^$]+|\\$", v.text)]
  names  = [for pieces in local.pieces : [for piece in pieces : try(regex("^\\$\\{(\\w+)\\}$", piece)[0], "")]]
  values = [
    for i, v in module.toml.values : {
      path      = v.path
      key       = join(".", v.path)
      leaf      = lower(reverse(v.path)[0])
      text      = v.text
      variables = compact(local.names[i])
      literal   = trimspace(join("", [for j, piece in local.pieces[i] : piece if local.names[i][j] == ""]))
      filled    = trimspace(join("", [for j, piece in local.pieces[i] : lookup(module.dotenv.values, local.names[i][j], piece)]))
    }
  ]

  given = { for v in local.values : v.key => v.text... }
  settings = {
    for key, default in {
      "heartbeat.name"      = "default"
      "heartbeat.tick"      = "5m"
      "heartbeat.timeout"   = "5m"
      "heartbeat.workspace" = "."
      "model.provider"      = "gemini"
      "model.project"       = ""
    } : key => try(local.given[key][0], default)
  }

  workspace = try(regex("^\\s*(?P<scheme>gs|s3)://(?P<bucket>[^/\\s]+)", lower(local.settings["heartbeat.workspace"])), { scheme = "", bucket = "" })

  # An S3 client takes its settings from the environment, so the config never names them.
  aws_variables = local.workspace.scheme != "s3" ? [] : concat(
    ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
    [for name in keys(module.dotenv.values) : name if startswith(name, "AWS_")],
  )
  variables = toset(concat(flatten(local.values[*].variables), local.aws_variables))

  ca_files = {
    for name in toset([for v in local.values : v.text if v.leaf == "ca_file"]) :
    name => try(file("${local.folder}/${name}"), "")
    if can(regex("^(\\./)?(\\w[\\w .-]*/)*\\w[\\w .-]*\\.(pem|crt|cer)$", name))
  }
}
