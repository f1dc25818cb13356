---
namespace: lastmile
name: cloud
version: 2.0.1
readme: README.md
authors:
  - The lastmile.cloud maintainers
description: Custom domains, certificates, CORS and Key Vault references on Azure and Google Cloud, in one run with no outage
license:
  - GPL-3.0-or-later
tags: [cloud, azure, gcp, certificates, dns, security]
dependencies: {}
# Galaxy requires this key. The project has no public home, so it holds a reserved name: set it before publishing.
repository: https://example.com/lastmile.cloud
build_ignore:
  # Every hidden file but .ansible-lint, which tells Galaxy's lint about the other collections that examples use.
  - .[!a]*
  - .a[!n]*
  - .ansible
  - "*.tar.gz"
  - "*__pycache__"
  - Makefile
  - ansible.cfg
  - benchmarks
  - build
  - extensions
  - live.yml
  - pyproject.toml
  - tests
