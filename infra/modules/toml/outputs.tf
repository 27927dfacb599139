output "values" {
  description = "Every value as text, with the keys that lead to it. An array gives one per element."
  value       = [for e in local.entries : { path = e.path, text = e.value } if !e.is_header]
}

output "tables" {
  description = "The names at the top level, those of empty tables included."
  value = toset(concat(
    [for e in local.entries : e.path[0]],
    [for e in local.level0 : local.words[regex("<\\d+>", join("", e.trail))]],
  ))
}

output "without_comments" {
  description = "The document with its comments removed and its line numbers kept."
  value       = join("", [for token in local.tokens : token if !startswith(token, "#")])
}

output "problems" {
  description = "The first thing that could not be read, if any. It never quotes the text."
  value = [
    for fault in slice(local.faults, 0, min(1, length(local.faults))) : format(
      "line %d cannot be read as TOML. %s",
      length(split("\n", join("", slice(local.tokens, 0, tonumber(trim(fault.mark, "<>")))))),
      fault.fix,
    )
  ]
}
