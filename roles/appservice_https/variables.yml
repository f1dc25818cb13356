---
# The source of this role's defaults and argument spec. See tests/generate/roles.py.
short_description: Take a list of names to working HTTPS on Azure App Service
version_added: 1.1.0
description:
  - Makes the DNS records, waits for them, adds the names, has certificates issued, binds them and reads back.
  - Names that are ready go live first. Late ones get another pass, and then the role fails naming each bad one.
  - Sets C(appservice_https_result), also on failure, with C(changed), C(failed), C(domains), C(ready),
    C(serving) (the names that a visitor gets now), C(added) and C(removed) (by this run),
    C(records) (those still to be made) and C(obsolete_records) (those of the names removed).
  - Credentials come from the environment, or from C(module_defaults) on C(group/lastmile.cloud.azure).
  - State V(absent) removes the names' records, then the names, then their managed certificates.
  - A certificate is waited for up to 1800 seconds.
module: _appservice_https
engine: true
