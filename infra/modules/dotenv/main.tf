# Reads a .env file as python-dotenv does. A value with escapes is left out rather than guessed.

variable "text" {
  description = "The file's text, with lines that end in \\n."
  type        = string
}

locals {
  assignments = regexall(
    "(?m)^[ \\t]*(?:export[ \\t]+)?(?P<name>[\\w.-]+)[ \\t]*=[ \\t]*(?P<quoted>'(?:\\\\'|[^'])*'|\"(?:\\\\\"|[^\"])*\"|)(?P<rest>.*)",
    var.text,
  )
  last = { for name, all in { for a in local.assignments : a.name => a... } : name => reverse(all)[0] }

  values = {
    for name, a in local.last : name => try(join("", compact(
      a.quoted == ""
      ? regex("^([^'\"#].*)$", trimspace(replace(a.rest, "/\\s+#.*/", "")))
      : regex("^(?:'((?:[^'\\\\]|\\\\[^'\\\\])*)'|\"([^\"\\\\]*)\")[ \\t]*(?:#.*)?$", "${a.quoted}${a.rest}")
    )), "")
  }
}

output "values" {
  description = "Each name that has a readable value that is not empty."
  value       = { for name, value in local.values : name => value if value != "" }
}
