---
minor_changes:
  - sandbox - an ACME authority answers at Let's Encrypt's URLs, with CAA, profiles, renewal information and rate limits.
    See the scenario section ``acme``.
  - sandbox - Key Vault has certificates (create, merge, versions, tags, soft delete), tags on secrets, and its quotas.
    Container Apps and App Service take up a linked certificate's new version.
  - The collection's Python requirements include certbot's ``acme`` library. Install ``requirements.txt`` again after upgrading.
