---
breaking_changes:
  - >-
    gcp_managed_cert_rotate, gcp_https - ``state: absent`` with no ``domains`` is refused. To delete the whole certificate, set
    ``remove_certificate: true``.
  - >-
    gcp_https, gcp_certmap_https - a null or blank ``project`` is refused. To use the project of the environment or the credentials,
    leave the variable undefined.
  - >-
    gcp_managed_cert_rotate, gcp_managed_cert_info, gcp_https, audit - reason codes are merged. ``provisioning_failed`` is now
    ``certificate_failed``; ``not_visible`` and ``caa_lookup_failed`` are ``validation_failed``; ``settling`` is
    ``certificate_spreading``; ``not_requested`` is ``no_certificate``; and a rotation's ``handshake_failed`` is
    ``certificate_not_served``. Change any condition that tests for the old codes. Stored audit baselines and ``audit_ignore`` still match.
  - >-
    gcp_managed_cert_rotate, gcp_https - a wait for the certificate that runs out fails with the name's own reason, such as
    ``certificate_pending``, and not ``timeout``. ``dns_takeover: after_certificate`` fails with ``validation_unsupported``, and not
    ``points_elsewhere``. Change any condition that tests for the old codes.
  - >-
    gcp_managed_cert_rotate, gcp_https - with ``state: absent``, ``ready`` has the names that are gone, and one that is still on its
    way out has the status ``issuing``. For the names that stay, read ``domains``.
  - >-
    gcp_managed_cert_rotate, gcp_https - with ``wait: false``, a listed name that only lacks its address no longer fails the task.
    Test ``phase`` or ``ready`` instead.
  - >-
    gcp_certmap, gcp_certmap_https - ``visit_failed`` is now ``front_end_unreachable`` or ``certificate_untrusted``, and the ``timeout``
    of a map that is slow to drain is ``certificate_spreading``. Change any condition that tests for the old codes.
  - >-
    gcp_certmap_https - a name in your own zone that leads to another host is refused before any write. Set ``dns_takeover``, or
    ``behind_proxy`` if a CDN is in front. To prepare a name ahead of its move, use ``gcp_certmap``.
minor_changes:
  - gcp_https - for a customer's name that is at its old host, the certificate is made and attached first, and the page says for how long the site will be down.
  - "gcp_https, gcp_certmap_https and their modules - ``purge`` is ignored with ``state: absent``, as in the other roles."
bugfixes:
  - gcp_certmap, gcp_certmap_https - a name that another host serves gets a per-project record, so that host can still renew by ``_acme-challenge``.
  - gcp_certmap, gcp_certmap_https - ``remove_map`` attaches the map again if the classic certificates do not take over.
  - gcp_certmap, gcp_certmap_https - a replaced certificate that may not be deleted is a warning, and no longer fails the run.
  - gcp_certmap, gcp_certmap_https - the message of a failed operation names the field that Google refused.
  - "gcp_https - after ``dns_takeover: now``, the old record is put back if the certificate fails for good."
  - gcp_managed_cert_rotate, gcp_https - a name whose handshake is still refused after settling fails, where it was reported live.
  - gcp_managed_cert_rotate, gcp_https, gcp_certmap, gcp_certmap_https - a short failure of DNS is ridden out at any point of a run.
