output "problems" {
  description = "Why the config cannot be deployed. Trust the other outputs only if this is empty."
  value       = length(module.toml.problems) > 0 ? module.toml.problems : local.problems
}

output "name" {
  description = "heartbeat.name."
  value       = local.settings["heartbeat.name"]
}

output "tick_seconds" {
  description = "heartbeat.tick."
  value       = local.seconds.tick
}

output "schedule" {
  description = "heartbeat.tick as a cron line."
  value       = lookup(local.schedules, local.seconds.tick, null)
}

output "timeout_seconds" {
  description = "heartbeat.timeout, rounded up."
  value       = ceil(local.seconds.timeout)
}

output "workspace" {
  description = "The scheme and bucket of heartbeat.workspace. Both are empty for a folder."
  value       = local.workspace
}

output "uses_vertex" {
  description = "Whether the model is reached with the function's own account."
  value = alltrue([
    contains(module.toml.tables, "model"),
    !can(local.given["model.api_key"]),
    lower(trimspace(local.settings["model.provider"])) != "openai",
  ])
}

output "vertex_project" {
  description = "model.project, or empty."
  value       = local.settings["model.project"]
}

output "has_api_token" {
  description = "Whether heartbeat.api_token comes from a variable."
  value       = anytrue([for v in local.values : length(v.variables) > 0 if v.key == "heartbeat.api_token"])
}

output "secret_names" {
  description = "The environment variables that the config needs."
  value       = local.variables
}

output "secrets" {
  description = "Their values. Pass them to write-only arguments alone, or they enter the state."
  value       = { for name in local.variables : name => lookup(module.dotenv.values, name, "") }
  sensitive   = true
}

output "files" {
  description = "What to upload, by path. Comments are dropped, because old secrets linger in them."
  value = merge(
    { for name, text in local.ca_files : trimprefix(name, "./") => text },
    { "heartbeat.toml" = module.toml.without_comments },
  )
}
