# Terraform owns the app. site.yml owns its names, their certificates and records, and its CORS policy.

terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = ">= 4.35" }
  }
}

provider "azurerm" {
  features {}
}

variable "service_plan_id" { type = string }
variable "log_level" { default = "Warning" }
variable "always_on" { default = true }

resource "azurerm_windows_web_app" "portal" {
  name                = "portal"
  resource_group_name = "web"
  location            = "eastus"
  service_plan_id     = var.service_plan_id

  app_settings = {
    LOG_LEVEL = var.log_level
  }

  site_config {
    always_on = var.always_on
  }

  # Names and certificates need no line here: to azurerm they are other resources.
  lifecycle {
    ignore_changes = [site_config[0].cors]
  }
}

output "playbook" {
  value = {
    appservice_https_resource_group = azurerm_windows_web_app.portal.resource_group_name
    appservice_https_app            = azurerm_windows_web_app.portal.name
  }
}
