---
breaking_changes:
  - appservice_certificate, containerapp_certificate - a certificate that this machine does not trust no longer replaces one that
    it does, and a public one with no intermediate is never stored. The task fails with ``certificate_untrusted``. Give the whole
    chain. For a private authority, add it to ``REQUESTS_CA_BUNDLE``, or set ``allow_untrusted``.
  - containerapp_certificate - a Key Vault secret that is to replace a trusted certificate in use is first tried on one name.
    Let the caller write that name's app, or set ``allow_untrusted``.
  - appservice_https - a name whose ``CNAME`` leads to another name's IP-based binding, and so to the wrong certificate, fails with
    ``cname_indirect``. Point it at ``sni.`` and the app's default name, or set ``dns_takeover``.
minor_changes:
  - appservice_certificate, containerapp_certificate - certificates get the tags ``lastmile-chain`` and ``lastmile-trusted``. An upload
    that lacks them is sent once more with its chain, unless a visit shows that it is trusted.
  - sandbox - web apps have ``ip_based`` and ``site_certificates``. An App Service certificate needs ``serverfarms/write`` on its
    plan, and ``vaults/write`` and ``vaults/deploy/action`` on its vault. Add those to a scenario that lists grants.
bugfixes:
  - appservice_certificate, containerapp_certificate - a chain is sent from the leaf upwards, and one that is given later for the same
    leaf is stored.
  - App Service, Container Apps - a certificate that a lock or a policy keeps from being tidied away is a warning.
  - App Service - a Flex Consumption app that can't keep certificates is refused one with ``plan_unsupported``, before any write.
  - appservice_https - a ``CNAME`` to ``sni.`` and the default name counts as the app's own.
  - appservice_https - ``dns_takeover=now`` moves nothing without the right to write the plan.
  - appservice_cors, containerapp_cors - a listed origin that is stored with a slash or capitals is respelt, where it was only a warning.
  - All modules that take credentials - a value under a mistyped key is masked in the output and the log.
