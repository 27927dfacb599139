# One entry point of the uploaded source, and the one principal that may call it.

terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

resource "google_cloudfunctions2_function" "this" {
  project  = var.shared.project
  location = var.shared.region
  name     = "${var.shared.id}-${var.entry_point}"
  labels   = var.shared.labels

  build_config {
    runtime           = "python313"
    entry_point       = var.entry_point
    service_account   = var.shared.build_account
    docker_repository = var.shared.repository

    source {
      storage_source {
        bucket = var.shared.source_bucket
        object = var.shared.source_object
      }
    }
  }

  service_config {
    service_account_email = var.shared.run_account
    # This much memory comes with a third of a vCPU, which would slow down every cold start.
    available_memory                 = "512Mi"
    available_cpu                    = "1"
    timeout_seconds                  = var.shared.timeout_seconds
    max_instance_count               = 1
    max_instance_request_concurrency = var.concurrency
    ingress_settings                 = var.ingress
    environment_variables            = var.shared.environment

    dynamic "secret_environment_variables" {
      for_each = var.shared.secrets
      iterator = secret

      content {
        key        = secret.key
        project_id = var.shared.project
        secret     = secret.value.id
        version    = secret.value.version
      }
    }
  }
}

# Calls are checked by the Cloud Run service underneath, not by the function's own policy.
resource "google_cloud_run_v2_service_iam_binding" "invoker" {
  project  = var.shared.project
  location = var.shared.region
  name     = basename(google_cloudfunctions2_function.this.service_config[0].service)
  role     = "roles/run.invoker"
  members  = [var.invoker]

  lifecycle {
    # A function that is made again under the same name starts with an empty policy.
    replace_triggered_by = [google_cloudfunctions2_function.this.id]
  }
}
