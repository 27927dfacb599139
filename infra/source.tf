locals {
  code = "${path.module}/../function"

  # A list of what goes, not of what stays: a stray .env or state file is on no such list.
  code_files = [
    for name in setunion(
      ["main.py", "requirements.txt"],
      fileset(local.code, "heartbeat/**/*.{py,txt,toml,md,html,js,css,svg,json}"),
    ) : name if !can(regex("(^|/)(\\.|__pycache__/|heartbeat\\.toml$)", name))
  ]
}

data "archive_file" "source" {
  type             = "zip"
  output_path      = "${path.root}/.terraform/${var.project}-${local.id}.zip"
  output_file_mode = "0644"

  dynamic "source" {
    for_each = merge({ for name in local.code_files : name => file("${local.code}/${name}") }, module.config.files)

    content {
      filename = source.key
      content  = source.value
    }
  }

  lifecycle {
    precondition {
      condition     = length(local.problems) == 0
      error_message = join("\n\n", [for problem in local.problems : "${var.config_file}: ${problem}"])
    }
  }
}

resource "google_storage_bucket" "source" {
  project                     = var.project
  name                        = "${var.project}-${local.id}-source"
  location                    = var.region
  labels                      = local.labels
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  force_destroy               = true

  depends_on = [time_sleep.apis]
}

resource "google_storage_bucket_object" "source" {
  bucket = google_storage_bucket.source.name
  # Only a new name makes the functions build again.
  name   = "${data.archive_file.source.output_sha256}.zip"
  source = data.archive_file.source.output_path
}

resource "google_artifact_registry_repository" "images" {
  project                = var.project
  location               = var.region
  repository_id          = local.id
  format                 = "DOCKER"
  labels                 = local.labels
  cleanup_policy_dry_run = false

  cleanup_policies {
    id     = "delete-old"
    action = "DELETE"
    condition {
      tag_state  = "ANY"
      older_than = "86400s"
    }
  }

  cleanup_policies {
    id     = "keep-newest"
    action = "KEEP"
    most_recent_versions {
      keep_count = 1
    }
  }

  depends_on = [time_sleep.apis]
}
