terraform {
  # 1.11 brought the write-only arguments that keep secrets out of the state.
  required_version = ">= 1.11, < 2"

  required_providers {
    archive = { source = "hashicorp/archive", version = "~> 2.8" }
    google  = { source = "hashicorp/google", version = "~> 7.33" }
    time    = { source = "hashicorp/time", version = "~> 0.14" }
  }
}
