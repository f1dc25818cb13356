---
# The source of this role's defaults and argument spec. See tests/generate/roles.py.
short_description: Take a list of names to working HTTPS on a Google load balancer, with Certificate Manager
version_added: 1.1.0
description:
  - Does what M(lastmile.cloud.gcp_certmap) does, makes the DNS records at the right moments, and shows its progress.
  - Sets C(gcp_certmap_https_result), also on failure. It is shaped like that module's result, and also has
    C(serving) (the names that a visitor gets now), C(added) and C(removed) (by this run).
  - Credentials come from the environment, or from C(module_defaults) on C(group/lastmile.cloud.gcp).
  - State V(absent) removes each name's address record, entry, certificate, authorization record and authorization.
  - Certificates and Google's front ends are waited for up to 5400 seconds.
module: _gcp_certmap_https
engine: true
options:
  project: {default: null}
  domains: {default: null}
passed_as:
  dns_project: gcp_certmap_https_dns_project or gcp_certmap_https_project | default('')
