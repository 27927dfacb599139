# Terraform has no TOML decoder. This one swaps each string and bare word for its number, as in
# <4>={<9>.<11>=<15>}, and leaves the nesting of what remains to jsondecode.

variable "text" {
  description = "A TOML 1.0 document whose lines end in \\n."
  type        = string
}

locals {
  escape = "\\\\(?:[btnfr\"\\\\]|u[[:xdigit:]]{4}|U[[:xdigit:]]{8})"
  string = join("|", [
    "\"\"\"(?:\"{0,2}(?:[^\"\\\\]|${local.escape}|\\\\[ \\t]*\\n))*\"{3,5}",
    "'''(?:'{0,2}[^'])*'{3,5}",
    "\"(?:[^\"\\\\\\n]|${local.escape})*\"",
    "'[^'\\n]*'",
  ])
  bare   = "[\\w+:-]+"
  tokens = regexall("${local.string}|${local.bare}|#.*|[ \\t]+|(?s:.)", var.text)

  unquoted = {
    for i, token in local.tokens : "<${i}>" => join("", compact(
      regex("(?s)^(?:\"\"\"\\n?(.*)\"\"\"|'''\\n?(.*)'''|[\"'](.*)[\"']|(.*))$", token)
    )) if can(regex("^(?s:[\"'].|[\\w+:-])", token))
  }
  quotes = { for i, token in local.tokens : "<${i}>" => regex("^[\"']?", token) }
  # YAML's escapes include all of TOML's. A backslash at the end of a line joins it to the next.
  words = {
    for mark, text in local.unquoted : mark => local.quotes[mark] != "\"" ? text : join("", [
      for piece in regexall("${local.escape}|\\\\\\s+|[^\\\\]+", text) :
      startswith(piece, "\\") ? try(yamldecode("\"${piece}\""), "") : piece
      if !can(regex("^\\\\\\s", piece))
    ])
  }

  skeleton = join("", [
    for i, token in local.tokens : (
      can(local.words["<${i}>"]) ? "<${i}>" :
      can(regex("^[\\n\\[\\]{}=,.]", token)) ? token :
      can(regex("^[# \\t]", token)) ? "" : "<${i}>?"
    )
  ])

  # A regular expression cannot count, so brackets are matched five deep.
  brackets = format(
    "%s[\\[{][^\\[\\]{}]*[\\]}]%s",
    join("", [for _ in range(4) : "[\\[{](?:[^\\[\\]{}]|"]),
    join("", [for _ in range(4) : ")*[\\]}]"]),
  )
  statements = regexall("(?:${local.brackets}|.)+", local.skeleton)
  dotted     = "<\\d+>(?:\\.<\\d+>)*"

  headers = {
    for n, statement in local.statements : n => trim(statement, "[]")
    if can(regex("^\\[${local.dotted}\\]$", statement))
  }
  pairs = {
    for n, statement in local.statements : n => try(jsondecode(format("{%s}",
      replace(replace(replace(statement, "/(${local.dotted})/", "\"$1\""), "=", ":"), "/([\"\\]}])\\s*,\\s*\\]/", "$1]")
    )), {})
    # JSON would allow a line break in an inline table, and any depth.
    if !can(regex("\\n[\\s,]*(${local.dotted}=|\\})|\\n=|=\\n", statement)) &&
    !can(regex("[\\[{]", replace(statement, "/${local.brackets}/", "")))
  }

  # Each step opens one level of arrays and inline tables. `for` fails on a word, which stays.
  level0 = flatten([
    for n, pair in local.pairs : [
      for key, value in pair : {
        trail = [try(local.headers[max([for h in keys(local.headers) : h if h < n]...)], ""), key]
        value = value
      }
    ]
  ])
  level1 = flatten([for e in local.level0 : try([for k, v in e.value : { trail = concat(e.trail, [k]), value = v }], [e])])
  level2 = flatten([for e in local.level1 : try([for k, v in e.value : { trail = concat(e.trail, [k]), value = v }], [e])])
  level3 = flatten([for e in local.level2 : try([for k, v in e.value : { trail = concat(e.trail, [k]), value = v }], [e])])
  level4 = flatten([for e in local.level3 : try([for k, v in e.value : { trail = concat(e.trail, [k]), value = v }], [e])])
  level5 = flatten([for e in local.level4 : try([for k, v in e.value : { trail = concat(e.trail, [k]), value = v }], [e])])

  entries = [
    for e in concat(local.level5, [for header in local.headers : { trail = [header], value = "" }]) : {
      marks     = regexall("<\\d+>", join("", e.trail))
      path      = [for mark in regexall("<\\d+>", join("", e.trail)) : local.words[mark]]
      indexes   = [for step in e.trail : step if can(tonumber(step))]
      is_header = e.value == ""
      is_string = lookup(local.quotes, e.value, "") != ""
      value     = lookup(local.quotes, e.value, "") != "" ? local.words[e.value] : join(".", [for mark in regexall("\\d+", e.value) : local.tokens[mark]])
    }
  ]

  number_or_boolean = "^(true|false|[+-]?(inf|nan|(0|[1-9][\\d_]*)(\\.[\\d_]+)?([eE][+-]?[\\d_]+)?)|0[xob][[:xdigit:]_]+)$"
  same_key          = { for e in local.entries : jsonencode([e.path, e.indexes]) => reverse(e.marks)[0]... }

  faults = concat(
    [
      for n, statement in local.statements : {
        mark = try(regex("<\\d+>", statement), reverse(regexall("<\\d+>", join("", slice(local.statements, 0, n))))[0], "<0>")
        fix = (
          startswith(statement, "[[") ? "Write each table as [NAME], not [[NAME]]." :
          "Write key = \"text\" with straight quotes and plain spaces, close every quote and bracket, keep { } on one line, and put text with backslashes in single quotes."
        )
      } if !can(local.headers[n]) && length(lookup(local.pairs, n, {})) != 1
    ],
    [
      for e in local.entries : { mark = reverse(e.marks)[0], fix = "Put the value in double quotes." }
      if !e.is_header && !e.is_string && !can(regex(local.number_or_boolean, e.value))
    ],
    [
      for marks in local.same_key : { mark = marks[1], fix = "Each table and each key may stand only once." }
      if length(marks) > 1
    ],
  )
}
