---
major_changes:
  - >-
    Every HTTPS role, the modules beneath it, the ``_info`` modules and the audit follow one lifecycle, so the same
    situation gives the same status and reason on every platform.
  - >-
    Before a name's certificate changes, the name is visited. If a visitor is worse off afterwards, the change is undone
    and the name fails. After ``dns_takeover: now``, a record is put back if the certificate is refused for good.
breaking_changes:
  - >-
    A name with a certificate of your own that leads to another host is ``points_elsewhere``, and no longer ``live``. If a
    CDN is in front of it, list it in ``behind_proxy``, in the role and in the ``_domain_info`` module.
  - >-
    With ``wait: false``, the Azure roles pass when names only wait for DNS or for a certificate, as the Google roles do.
    To fail on such names, check the result's ``ready``.
  - >-
    In check mode, ``added`` and ``ready`` hold only the names that a real run could make live with nobody else's help.
    Find the others in ``domains``, by their ``status``.
  - >-
    With ``state: absent``, every role's ``ready`` lists the names that went, and their reason is ``removed``. Take the
    names that stay from your own list.
  - >-
    A removal fails, and the name stays, while DNS can't be asked about a name whose records the role manages. Run again,
    or set ``dns_check: false``.
  - >-
    Every role's AWX artifact has ``live`` and ``pending``. In a workflow that read ``waiting`` from ``gcp_https``, read
    ``records`` in each entry of ``pending``. In one that read ``domains`` from ``appgateway_https``, read those two.
  - >-
    The reason ``azure_refused`` is now ``cloud_refused``. A container app's subdomain that has an A record is
    ``cname_indirect``, and not ``points_elsewhere``. Change any condition that tests for the old codes.
  - >-
    With ``dns_takeover: after_certificate``, a name moves only once a visit from this machine has shown a trusted
    certificate. For a private authority set ``REQUESTS_CA_BUNDLE``; to move without the proof use ``dns_takeover: now``.
  - >-
    With ``dns_check: false``, a name that a wildcard in your zone points somewhere else is refused as
    ``points_elsewhere``, like one with a record of its own. Set ``dns_takeover`` to move it.
minor_changes:
  - azure_dns_records, gcp_dns_records - ``hide_wildcard`` can keep a name from leaving the host that a wildcard gives it.
  - The HTTPS roles return and print ``replaced_records``, the records that a takeover replaced.
bugfixes:
  - >-
    The page for a customer whose site is live elsewhere asks for the proofs first, and for the address last. If the
    change takes the site down, the page says so at its top.
  - A lookup that fails for some seconds is tried again on every platform, however late in the run.
  - A server that refuses the handshake fails its name as ``certificate_not_served``.
  - A name that its container app's wildcard certificate serves stays up while it gets a certificate of its own.
  - A name that only a wildcard record leads to the app gets its own CNAME without ``dns_takeover``.
