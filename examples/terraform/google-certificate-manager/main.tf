# Terraform owns the proxy. site.yml owns the certificate map on it, and all that is in the map.

terraform {
  required_providers {
    google = { source = "hashicorp/google", version = ">= 7.0" }
  }
}

variable "url_map" { type = string }
variable "quic" { default = "NONE" }

resource "google_compute_target_https_proxy" "saas" {
  project       = "saas-project"
  name          = "saas-proxy"
  url_map       = var.url_map
  quic_override = var.quic

  # The classic certificate that the proxy began with. Once there is a map, the proxy serves from that alone.
  ssl_certificates = ["www"]

  lifecycle {
    ignore_changes = [certificate_map]
  }
}

output "playbook" {
  value = {
    gcp_certmap_https_project              = google_compute_target_https_proxy.saas.project
    gcp_certmap_https_target_https_proxies = [google_compute_target_https_proxy.saas.name]
  }
}
