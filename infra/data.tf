locals {
  store           = "firestore://${var.project}/${var.database}"
  deletion_policy = var.delete_data_on_destroy ? "DELETE" : "ABANDON"
}

resource "google_firestore_database" "state" {
  count = var.create_database ? 1 : 0

  project         = var.project
  name            = var.database
  location_id     = var.region
  type            = "FIRESTORE_NATIVE"
  deletion_policy = local.deletion_policy

  depends_on = [time_sleep.apis]

  lifecycle {
    # A database cannot move, so a new region would replace it.
    ignore_changes = [location_id]
  }
}

# Made even if the config names a bucket, so that naming this one there does not remove it.
resource "google_storage_bucket" "workspace" {
  project                     = var.project
  name                        = "${var.project}-${local.id}-workspace"
  location                    = var.region
  labels                      = local.labels
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  deletion_policy             = local.deletion_policy
  force_destroy               = var.delete_data_on_destroy

  versioning {
    enabled = true
  }

  lifecycle_rule {
    condition {
      days_since_noncurrent_time = 30
    }
    action {
      type = "Delete"
    }
  }

  depends_on = [time_sleep.apis]

  lifecycle {
    ignore_changes = [location]
  }
}
