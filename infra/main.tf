module "config" {
  source = "./modules/config"
  file   = var.config_file
}

locals {
  # Short enough for a service account's id. The hash keeps "Ann" and "ann" apart, and a
  # bucket's name may not hold "google".
  slug = trim(substr(replace(lower(module.config.name), "/(google|[^a-z0-9])+/", "-"), 0, 12), "-")
  id   = join("-", compact(["hb", local.slug, substr(sha256(module.config.name), 0, 6)]))

  labels = { heartbeat = local.id }

  problems = concat(module.config.problems, var.enable_api && !module.config.has_api_token ? [
    "heartbeat.api_token is needed, because enable_api opens the API to the internet. Write api_token = \"$${API_TOKEN}\", and put the output of `openssl rand -hex 32` in .env as API_TOKEN."
  ] : [])
}

resource "google_project_service" "apis" {
  for_each = toset(compact([
    "artifactregistry",
    "cloudbuild",
    "cloudfunctions",
    "cloudresourcemanager",
    "cloudscheduler",
    "firestore",
    "iam",
    "logging",
    "run",
    "storage",
    module.config.uses_vertex ? "aiplatform" : "",
    var.alert_email != null ? "monitoring" : "",
    length(module.config.secret_names) > 0 ? "secretmanager" : "",
  ]))

  project = var.project
  service = "${each.key}.googleapis.com"
  # Other heartbeats may share the project.
  disable_on_destroy = false
}

# An API that was just enabled still refuses calls for a while.
resource "time_sleep" "apis" {
  create_duration = "60s"
  triggers        = { for name, api in google_project_service.apis : name => api.id }
}
