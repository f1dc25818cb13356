---
major_changes:
  - >-
    ``take_from`` moves a name between any two of a container app, a web app or slot, a gateway and a certificate map,
    across subscriptions and clouds. ``appservice_https``, ``appgateway_https`` and ``gcp_certmap_https`` now have it
    too. See ``docs/moving.md``.
minor_changes:
  - >-
    audit - ``audit_domains`` follows each given name from DNS to the front end that it really reaches, its binding,
    certificate and handshake, and names the first broken link with its cure.
  - A key vault that is given by name or URL is also found in the identity's other subscriptions.
  - sandbox - an Azure resource of a scenario may have a ``subscription``.
breaking_changes:
  - >-
    containerapp_https - after a move with ``take_from``, the old app keeps the name for the old record's TTL, or an
    hour, in place of 300 seconds. If that is longer than ``wait_timeout``, run the playbook again later to take the
    name off the old app.
bugfixes:
  - >-
    containerapp_https - with ``take_from``, a name stays on its old app until Azure would accept it on the new one, and
    ends on one of the two however short ``wait_timeout`` is.
