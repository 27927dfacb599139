resource "google_secret_manager_secret" "variable" {
  for_each = module.config.secret_names

  project   = var.project
  secret_id = "${local.id}-${each.key}"
  labels    = local.labels

  replication {
    auto {}
  }

  depends_on = [time_sleep.apis]
}

resource "google_secret_manager_secret_version" "variable" {
  for_each = module.config.secret_names

  secret                 = google_secret_manager_secret.variable[each.key].id
  secret_data_wo         = module.config.secrets[each.key]
  secret_data_wo_version = var.secrets_version

  lifecycle {
    # The running function needs the old version until it has moved to the new one.
    create_before_destroy = true
  }
}
