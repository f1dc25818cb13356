---
minor_changes:
  - The package has every example that the guides link to, and Terraform examples for App Service and Certificate Manager.
