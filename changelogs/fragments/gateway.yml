---
breaking_changes:
  - >-
    appgateway_https - a name that leads to another host is left out of the write, and fails as ``points_elsewhere``. Set
    ``dns_takeover`` to move it, or ``behind_proxy`` if a CDN is in front. To make a site ahead of its move, use ``appgateway_site``.
  - >-
    appgateway_https - the reason ``gateway_unreachable`` is now ``front_end_unreachable``. Before a move, a wrong certificate is
    ``certificate_mismatch``, ``certificate_expired`` or ``certificate_untrusted``, and not ``certificate_not_served``. Change any
    condition that tests for the old codes.
  - >-
    appgateway_https - in check mode, a name whose site has yet to be written has the status ``pending``. Read ``added`` for the
    names that would go live.
  - >-
    appgateway_https - ``grant`` on a vault with access policies fails with ``whole_vault_needed``, since a policy opens every
    secret. To accept that, set ``appgateway_https_whole_vault``.
  - >-
    appgateway_https - a name on a private frontend gets no record. For a private zone, use ``dns: tasks`` or ``external`` with
    ``dns_check: false``. A private address that is already in public DNS stays until you remove it, or its site.
  - >-
    appgateway_site, appgateway_https - ``state: absent`` fails with ``host_name_taken`` if another listener still has one of the
    ``host_names``. Take the name off that listener, or leave ``host_names`` out.
  - >-
    appgateway_site, appgateway_https - a new site redirects HTTP to HTTPS where another customer's listener on port 80 would get
    its visitors. To keep that route, set ``redirect_http: false``.
  - >-
    appgateway_site, appgateway_kv_cert, appgateway_https - a change is taken back if a name loses a trusted certificate, or a path
    that answered gives 502. Set ``allow_untrusted`` for the first, or ``visit: false`` for either.
minor_changes:
  - appgateway_https - ``dns_takeover`` can be ``after_certificate`` where ``dns_check`` is false.
  - appgateway_site, appgateway_https - a new site that answers 502 gets a warning.
bugfixes:
  - >-
    appgateway_site, appgateway_https - a new site, or the listener that tries a new certificate, no longer takes over the
    certificate that clients without SNI get.
  - >-
    appgateway_site, appgateway_https - a rerun heals a gateway that a killed run left ``Failed``, also where a neighbour's
    certificate covers the site's names.
  - appgateway_kv_cert - a new certificate for a listener that takes every name is checked before it serves.
  - appgateway_https - a site drops a name only once it has its new ones, and DNS can be asked about that name.
