---
galaxy_info:
  author: The lastmile.cloud maintainers
  description: Get and renew certificates by ACME, into Azure Key Vault
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
