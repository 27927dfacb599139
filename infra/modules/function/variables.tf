variable "entry_point" {
  description = "The function in main.py."
  type        = string
}

variable "invoker" {
  description = "The IAM principal that may call it."
  type        = string
}

variable "ingress" {
  description = "From where it can be reached."
  type        = string
}

variable "concurrency" {
  description = "How many requests it serves at once."
  type        = number
}

variable "shared" {
  description = "What a heartbeat's functions have in common."
  type = object({
    project         = string
    region          = string
    id              = string
    labels          = map(string)
    build_account   = string
    run_account     = string
    repository      = string
    source_bucket   = string
    source_object   = string
    timeout_seconds = number
    environment     = map(string)
    secrets         = map(object({ id = string, version = string }))
  })
}
