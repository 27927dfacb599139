# Why a config cannot be deployed. Each sentence names the key and the fix, and never a value.

locals {
  secret_key = "(^|[_-])(password|secret|token|api[_-]?key|authorization|cookie)$"
  secret_in_url = join("|", [
    "^[^/]+://[^/:]*:[^/]+@",
    "^(https?|webcals?)://[^/:@]+@",
    "[?&]([\\w-]*(token|secret|password|key)|sig|auth)=[^&]",
  ])
  # Whoever knows such an address can post to it or read it.
  private_address = join("|", [
    "^https?://([\\w-]+\\.)*(slack\\.com|discord(app)?\\.com|chat\\.googleapis\\.com|telegram\\.org|ntfy\\.sh|hc-ping\\.com|zapier\\.com|webhook\\.office\\.com|logic\\.azure\\.com|powerplatform\\.com)[:/]",
    "/private-|icloud\\.com/published/|/owa/calendar/",
  ])
  web_paths = { for i, v in local.values : i => try(regex("(?i)^(?:https?|webcals?)://[^/]*(/.*)", v.literal)[0], "") }

  literal_secrets = [
    for i, v in local.values : v if anytrue([
      # A tool's parameter may well be called page_token.
      can(regex(local.secret_key, v.leaf)) && !can(regex("^tools\\..*\\.parameters\\.", v.key)) && !can(regex("(?i)^(bearer|basic|token|whsec_)?$", v.literal)),
      can(regex("(^|_)url$|^source$", v.leaf)) && anytrue([
        can(regex("(?i)${local.secret_in_url}", v.literal)),
        length(v.variables) == 0 && can(regex("(?i)${local.private_address}", v.literal)),
        # Apprise keeps its tokens anywhere in the address.
        length(v.variables) == 0 && v.path[0] == "notify" && !can(regex("(?i)^https?://", v.literal)),
        # A long run of letters and digits is a token, unless it names an OAuth tenant.
        v.leaf != "token_url" && can(regex("\\d", join("", regexall("[[:alnum:]]{20,}|[[:xdigit:]-]{36}", local.web_paths[i])))),
      ]),
    ])
  ]

  loopback     = "(?i)^[a-z]+://([^/]*@)?(localhost|127(\\.\\d+){3}|\\[::1\\])([:/?]|$)"
  platform_own = "^(PORT|K_(SERVICE|REVISION|CONFIGURATION)|FUNCTION_(TARGET|SIGNATURE_TYPE)|X_GOOGLE_.*|HEARTBEAT_(CONFIG|STORE|WORKSPACE|VERTEX_PROJECT))$"

  problems = distinct(concat(
    [
      for v in local.values : "${v.key} stands outside any table. Move it below [heartbeat]."
      if length(v.path) == 1
    ],
    [
      for v in local.values : "${v.key} decides what is deployed, so it cannot come from a variable. Write it out."
      if contains(keys(local.settings), v.key) && can(regex(local.reference, v.text))
    ],
    can(regex("^[\\pL\\pN][\\pL\\pN_ .@+-]{0,62}$", local.settings["heartbeat.name"])) ? [] : [
      "heartbeat.name is not a usable name. Begin with a letter or digit, and use at most 63 letters, digits, spaces and . _ - + @."
    ],
    can(local.schedules[local.seconds.tick]) ? [] : [
      "heartbeat.tick is not a step that Cloud Scheduler can keep. Write 1, 2, 3, 4, 5, 6, 10, 12, 15, 20 or 30 minutes, or 1, 2, 3, 4 or 6 hours, like \"5m\"."
    ],
    local.seconds.timeout >= 1 && local.seconds.timeout <= 29 * 60 ? [] : [
      "heartbeat.timeout must be a length from \"1s\" to \"29m\": Cloud Scheduler waits 30 minutes at most."
    ],
    [
      for v in local.literal_secrets :
      "${v.key} holds a secret, which would be uploaded. Write \"$${NAME}\" in its place, and NAME=... in the .env file beside this one."
    ],
    [
      for name in local.variables :
      "${name} has no value that can be read. Write ${name}='...' in the .env file beside this one; Terraform does not see the environment."
      if !can(module.dotenv.values[name])
    ],
    [
      for name in local.variables : "${name} is a variable that the deployment sets itself. Choose another name."
      if can(regex(local.platform_own, name))
    ],
    [
      for v in local.values : "${v.key} is a path on this computer, which the cloud cannot read. Name an imaps://, https:// or caldavs:// address."
      if v.path[0] == "checks" && v.leaf == "source" && !strcontains(v.filled, "://") && !can(regex(local.reference, v.filled))
    ],
    [
      for v in local.values : "${v.key} is an address on this computer, which the cloud cannot reach. Name a public one."
      if can(regex("(^|_)url$|^source$", v.leaf)) && can(regex(local.loopback, v.filled))
    ],
    [
      for v in local.values : "${v.key} cannot be uploaded. Name a .pem or .crt file in or below this file's folder that holds certificates and no private key."
      if v.leaf == "ca_file" && (
        !strcontains(lookup(local.ca_files, v.text, ""), "BEGIN CERTIFICATE") || strcontains(lookup(local.ca_files, v.text, ""), "PRIVATE KEY")
      )
    ],
  ))
}
