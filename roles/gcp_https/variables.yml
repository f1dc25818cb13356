---
# The source of this role's defaults and argument spec. See tests/generate/roles.py.
short_description: Point names at a Google load balancer and rotate its managed certificate with no outage
description:
  - Makes the DNS records, then rotates as M(lastmile.cloud.gcp_managed_cert_rotate) does, showing its progress.
  - Sets C(gcp_https_result), also when it fails. It has that module's keys, and C(serving) (the names that a visitor
    gets now), C(added) and C(removed) (by this run), C(records) (those still to be made) and C(obsolete_records).
  - Give credentials by C(module_defaults) on C(group/lastmile.cloud.gcp), or by the environment.
  - State V(absent) removes the names, and then their records.
  - The certificate is waited for up to 5400 seconds, and a visit up to 2400.
  - Google can't issue this kind of certificate before a name points at it, so only the takeover V(now) moves a name.
module: _gcp_https
engine: true
options:
  project: {default: null}
  domains: {default: null}
passed_as:
  dns_project: gcp_https_dns_project or gcp_https_project | default('')
