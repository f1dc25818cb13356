---
bugfixes:
  - >-
    appgateway_https - a name is no longer moved from a host that answers to a site whose backend gives 502. That held only for
    ``after_certificate``, and now holds for ``dns_takeover=now`` and for a customer's page too. The name fails with
    ``backend_unhealthy`` and stays where it is.
