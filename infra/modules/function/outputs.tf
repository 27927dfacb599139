output "name" {
  description = "The name of the function and of its Cloud Run service."
  value       = google_cloudfunctions2_function.this.name
}

output "build" {
  description = "How it is built."
  value       = google_cloudfunctions2_function.this.build_config[0]
}

output "service" {
  description = "How it runs, and its uri."
  value       = google_cloudfunctions2_function.this.service_config[0]
}

output "invokers" {
  description = "Who may call it."
  value       = google_cloud_run_v2_service_iam_binding.invoker.members
}
