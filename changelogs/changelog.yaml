---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: 'Modules and roles that change live sites in one run, with
        no outage and nothing else touched: custom domains, certificates and CORS
        on Azure Container Apps, Key Vault references in Function Apps, sites and
        Key Vault certificates on Application Gateway, and rotation of Google-managed
        certificates. An audit finds what is broken or about to expire, and a sandbox
        stands in for both clouds and public DNS. The collection is tested on that
        sandbox, and has not been run on a real cloud.'
    release_date: '2026-12-25'
  1.1.0:
    changes:
      bugfixes:
        - A ``dns_tasks_file`` named like one of the collection's files was not found.
        - A name beneath an ``NS`` delegation is refused. A TXT value in several quoted
          strings is one value. A Cloud DNS routing policy is kept. An ``A`` record
          is put back when its ``CNAME`` can't be written.
        - 'A name that a wildcard led elsewhere was moved despite ``dns_takeover:
          never``. A move dragged along the aliases of a name, and a removal left
          them without an answer.'
        - A null or blank list was read as everything by gcp_managed_cert_rotate,
          containerapp_cors and key_vault_access. A null entry stops a purge, and
          so does a mistyped ``gcp_https_domains``.
        - A record under a wildcard took the answer from its parent or from the names
          beneath. Those now get copies of the wildcard's records, marked by a TTL
          of 283.
        - A reply that is not JSON, a CAA value with a line break, and a credentials
          file in UTF-16 gave a traceback.
        - Application Gateway - a killed run could leave the gateway ``Failed``, and
          a name dropped from a site kept its record. The Basic tier's limits are
          checked.
        - 'Application Gateway - a site with a wrong certificate was reported live.
          ``state: absent`` with one of two host names removed the whole site. An
          ``https://`` backend on an unusual port was reached over HTTP.'
        - CAA was judged through the old host's ``CNAME``, a record tied to an account
          was taken as permission, and DigiCert's other brands were refused.
        - 'Container Apps - ``state: absent`` deleted certificates that it had not
          made, or that another app or an HTTP route used. A module''s purge did not
          wait until the listed names were served, and a served name with a renewal
          fault blocked the role''s.'
        - Container Apps - a name on a stopped app was reported live. So was a subdomain
          on an ``A`` record, whose managed certificate could not renew. It now needs
          a ``CNAME``, which ``dns_takeover`` writes.
        - Function Apps - a write could break another reference in a green run. A
          byte-order mark made a second setting. ``migrate`` failed under ``az login``.
          ``sticky`` on ``WEBSITE_CONTENTSHARE`` is refused.
        - Google - a name was live on an expired certificate, or with a ``FAILED_*``
          status. A GKE Gateway's proxy is refused. An organisation policy's 412 is
          not retried, and a partial list is not taken as whole.
        - Key Vault calls use api-version 2026-02-01, as the earlier ones retire in
          February 2027.
        - 'With ``dns_check: false``, a name whose record the zone refused was reported
          live. ``--check --diff`` showed no diff when one name was blocked.'
        - '``dns_takeover: now`` moved a name before the app had accepted it, or before
          Google''s certificate was attached. It also moved names for an identity
          that could not request their certificates.'
        - '``state: absent`` left the records of a run that was cut short.'
        - audit - it missed a revoked grant behind a cached reference, our expiry
          behind a CDN, and the siblings of a name that blocks a Google renewal. A
          managed certificate's limit is at most a quarter of its life.
        - containerapp_certificate - a Key Vault certificate for another name replaced
          one in use.
      minor_changes:
        - A Google run with nothing to write does not load google-cloud-compute. The
          function app modules do not need azure-mgmt-web.
        - Both clouds' calls ride out throttling and server faults until ``wait_timeout``.
          A longer ``Retry-After`` fails at once.
        - Roles and modules that change a served certificate check it by a handshake.
          ``visit`` turns that off.
        - The HTTPS roles run on one engine. They announce each phase by name, end
          with what changed, group failures by cause, and return ``serving``, ``added``
          and ``removed``.
        - The HTTPS roles take ``dns_fallback`` and ``instructions_dir``, for lists
          that hold customers' names. They warn of mistyped variables.
        - appgateway_site, appgateway_https - ``status_codes`` on a probe, ``api_version``,
          and sites on both frontends of a dual-stack gateway. A write may take 1800
          s.
        - audit - the whole subscription by ``*``, ``audit_baseline``, ``audit_expected``,
          ``audit.md`` and ``audit.prom``. It also covers HTTP routes, App Service
          names, certificate maps and connection strings, so it may have new findings.
        - azure_dns_records, gcp_dns_records - ``target_names`` keeps the answers
          of aliases. azure_dns_records works with a role on the zone alone, and needs
          dnspython.
        - containerapp_https - ``take_from`` moves names between apps, and ``purge_wait``
          lets a purge go ahead while a name is late.
        - functionapp_kv_settings, functionapp_secrets - ``connection_strings`` and
          ``allow_unresolved``.
        - sandbox - App Service, Certificate Manager, rights, and the calls of Terraform's
          providers.
      release_summary: HTTPS on App Service and with Google Certificate Manager, and
        a SaaS's custom domains from its customer list (the playbook ``lastmile.cloud.reconcile``).
        Runs judge a name by what a visitor gets, and doubt removes nothing. Playbooks
        written for 1.0.0 keep working, but some that ended green with a site at risk
        now fail; see the bugfixes. Tested on the sandbox, and not on a real cloud.
    modules:
      - description: Store or replace a certificate of your own for a web app or function
          app.
        name: appservice_certificate
        namespace: ''
      - description: Set or remove the CORS policy of a web app or function app.
        name: appservice_cors
        namespace: ''
      - description: Add, bind or remove the custom domains of a web app or function
          app.
        name: appservice_custom_domain
        namespace: ''
      - description: Show where an App Service app's names stand, and the DNS that
          they need.
        name: appservice_domain_info
        namespace: ''
      - description: Have Azure issue free managed certificates for an App Service
          app's names.
        name: appservice_managed_cert
        namespace: ''
      - description: Give each name of a Google load balancer its own certificate
          in Certificate Manager, with no outage.
        name: gcp_certmap
        namespace: ''
    objects:
      role:
        - description: Take a list of names to working HTTPS on Azure App Service.
          name: appservice_https
          namespace: null
        - description: Take a list of names to working HTTPS on a Google load balancer,
            with Certificate Manager.
          name: gcp_certmap_https
          namespace: null
    plugins:
      inventory:
        - description: One host for each container app in a CSV list of custom domains.
          name: domains_csv
          namespace: null
    release_date: '2026-12-26'
  2.0.0:
    changes:
      breaking_changes:
        - A name with a certificate of your own that leads to another host is ``points_elsewhere``,
          and no longer ``live``. If a CDN is in front of it, list it in ``behind_proxy``,
          in the role and in the ``_domain_info`` module.
        - A negative ``max_removals`` is ``invalid_input`` in every module. Give 0
          or more.
        - A null or blank ``slot``, ``subscription_id`` or ``project`` is ``invalid_input``
          in every module, as its fallback could be the wrong place. Leave the option
          out, write ``default(omit, true)``, or give ``production`` as the slot.
        - A refusal by Azure Policy, a deny assignment or VPC Service Controls has
          the reason ``cloud_refused``, as no right cures it. Change any condition
          that expects ``forbidden`` there.
        - 'A removal fails, and the name stays, while DNS can''t be asked about a
          name whose records the role manages. Run again, or set ``dns_check: false``.'
        - Every role's AWX artifact has ``live`` and ``pending``. In a workflow that
          read ``waiting`` from ``gcp_https``, read ``records`` in each entry of ``pending``.
          In one that read ``domains`` from ``appgateway_https``, read those two.
        - In check mode, ``added`` and ``ready`` hold only the names that a real run
          could make live with nobody else's help. Find the others in ``domains``,
          by their ``status``.
        - The DNS modules and the HTTPS roles refuse a CNAME, as ``record_conflict``,
          for a name that gets its mail through a wildcard's MX record, and do not
          ask another zone's keeper for a CNAME beside an MX record. If the name needs
          no mail, make the CNAME by hand.
        - The reason ``azure_refused`` is now ``cloud_refused``. A container app's
          subdomain that has an A record is ``cname_indirect``, and not ``points_elsewhere``.
          Change any condition that tests for the old codes.
        - The records that keep a wildcard's answer are mostly CNAMEs to ``lastmile-pin-v2.<parent>``.
          The rest are marked copies, which in a list that is handed over may be MX,
          TXT and CAA records too. Make sure that a ``dns_tasks_file`` can write those
          types. The copies that 1.1.0 made need no change.
        - 'With ``dns_check: false``, a name that a wildcard in your zone points somewhere
          else is refused as ``points_elsewhere``, like one with a record of its own.
          Set ``dns_takeover`` to move it.'
        - 'With ``dns_takeover: after_certificate``, a name moves only once a visit
          from this machine has shown a trusted certificate. For a private authority
          set ``REQUESTS_CA_BUNDLE``; to move without the proof use ``dns_takeover:
          now``.'
        - 'With ``state: absent``, every role''s ``ready`` lists the names that went,
          and their reason is ``removed``. Take the names that stay from your own
          list.'
        - 'With ``wait: false``, the Azure roles pass when names only wait for DNS
          or for a certificate, as the Google roles do. To fail on such names, check
          the result''s ``ready``.'
        - appgateway_https - ``grant`` on a vault with access policies fails with
          ``whole_vault_needed``, since a policy opens every secret. To accept that,
          set ``appgateway_https_whole_vault``.
        - 'appgateway_https - a name on a private frontend gets no record. For a private
          zone, use ``dns: tasks`` or ``external`` with ``dns_check: false``. A private
          address that is already in public DNS stays until you remove it, or its
          site.'
        - appgateway_https - a name that leads to another host is left out of the
          write, and fails as ``points_elsewhere``. Set ``dns_takeover`` to move it,
          or ``behind_proxy`` if a CDN is in front. To make a site ahead of its move,
          use ``appgateway_site``.
        - appgateway_https - in check mode, a name whose site has yet to be written
          has the status ``pending``. Read ``added`` for the names that would go live.
        - appgateway_https - the fact ``appgateway_https_granted`` is gone. Read ``appgateway_https_result.granted``.
        - appgateway_https - the reason ``gateway_unreachable`` is now ``front_end_unreachable``.
          Before a move, a wrong certificate is ``certificate_mismatch``, ``certificate_expired``
          or ``certificate_untrusted``, and not ``certificate_not_served``. Change
          any condition that tests for the old codes.
        - 'appgateway_site, appgateway_https - ``state: absent`` fails with ``host_name_taken``
          if another listener still has one of the ``host_names``. Take the name off
          that listener, or leave ``host_names`` out.'
        - 'appgateway_site, appgateway_https - a new site redirects HTTP to HTTPS
          where another customer''s listener on port 80 would get its visitors. To
          keep that route, set ``redirect_http: false``.'
        - 'appgateway_site, appgateway_kv_cert, appgateway_https - a change is taken
          back if a name loses a trusted certificate, or a path that answered gives
          502. Set ``allow_untrusted`` for the first, or ``visit: false`` for either.'
        - appservice_certificate, containerapp_certificate - a certificate that this
          machine does not trust no longer replaces one that it does, and a public
          one with no intermediate is never stored. The task fails with ``certificate_untrusted``.
          Give the whole chain. For a private authority, add it to ``REQUESTS_CA_BUNDLE``,
          or set ``allow_untrusted``.
        - appservice_https - a name whose ``CNAME`` leads to another name's IP-based
          binding, and so to the wrong certificate, fails with ``cname_indirect``.
          Point it at ``sni.`` and the app's default name, or set ``dns_takeover``.
        - appservice_https, functionapp_secrets - the variable for the slot defaults
          to ``production``, and a null or blank one is refused. Leave it out or say
          ``production``, and give an AWX survey that default.
        - audit - an ``audit_min_days`` of 21 is exact, like any other. Leave it unset
          to have the limit follow each certificate's life.
        - azure_dns_records, gcp_dns_records - ``overwrite`` does not replace an Azure
          alias record set or a set with a Google routing policy, as neither could
          be put back. The name is refused as ``record_conflict``. Delete the set
          by hand first.
        - azure_dns_records, gcp_dns_records - a child zone that was never delegated
          is passed over for its parent. To fill one before you delegate it, name
          a resource group or project that does not hold the parent.
        - containerapp_certificate - a Key Vault secret that is to replace a trusted
          certificate in use is first tried on one name. Let the caller write that
          name's app, or set ``allow_untrusted``.
        - containerapp_cors, appservice_cors - a list that drops more than ``max_removals``
          (10) origins is refused. Raise ``max_removals`` to drop more.
        - containerapp_cors, appservice_cors - the origin ``*`` or ``null`` with credentials
          is refused. List the origins, or set ``allow_credentials`` to false.
        - containerapp_https - after a move with ``take_from``, the old app keeps
          the name for the old record's TTL, or an hour, in place of 300 seconds.
          If that is longer than ``wait_timeout``, run the playbook again later to
          take the name off the old app.
        - domains_csv - a ``subscription`` column that holds one id is read, and one
          with several ids is refused. Name it under ``columns``, with an empty heading
          if it is your own.
        - domains_csv - an app with the name of a server in the inventory becomes
          the host ``app.resource_group``. A host that a later source gives an ``ansible_host``
          or another group has no local connection in your own plays. If that source
          means the app, set ``ansible_connection`` to ``local`` there.
        - functionapp_kv_settings, functionapp_secrets - a change of ``identity``
          is refused with ``reference_at_risk``, before any write, where the vault
          shows that the new identity has no grant for a working reference. So is
          any write while such a reference's secret is disabled or deleted. Set ``grant``,
          restore the secret, or list the name in ``allow_unresolved``.
        - gcp_certmap, gcp_certmap_https - ``visit_failed`` is now ``front_end_unreachable``
          or ``certificate_untrusted``, and the ``timeout`` of a map that is slow
          to drain is ``certificate_spreading``. Change any condition that tests for
          the old codes.
        - gcp_certmap_https - a name in your own zone that leads to another host is
          refused before any write. Set ``dns_takeover``, or ``behind_proxy`` if a
          CDN is in front. To prepare a name ahead of its move, use ``gcp_certmap``.
        - gcp_https, gcp_certmap_https - a null or blank ``project`` is refused. To
          use the project of the environment or the credentials, leave the variable
          undefined.
        - 'gcp_managed_cert_rotate, gcp_https - ``state: absent`` with no ``domains``
          is refused. To delete the whole certificate, set ``remove_certificate: true``.'
        - 'gcp_managed_cert_rotate, gcp_https - a wait for the certificate that runs
          out fails with the name''s own reason, such as ``certificate_pending``,
          and not ``timeout``. ``dns_takeover: after_certificate`` fails with ``validation_unsupported``,
          and not ``points_elsewhere``. Change any condition that tests for the old
          codes.'
        - 'gcp_managed_cert_rotate, gcp_https - with ``state: absent``, ``ready``
          has the names that are gone, and one that is still on its way out has the
          status ``issuing``. For the names that stay, read ``domains``.'
        - 'gcp_managed_cert_rotate, gcp_https - with ``wait: false``, a listed name
          that only lacks its address no longer fails the task. Test ``phase`` or
          ``ready`` instead.'
        - gcp_managed_cert_rotate, gcp_managed_cert_info, gcp_https, audit - reason
          codes are merged. ``provisioning_failed`` is now ``certificate_failed``;
          ``not_visible`` and ``caa_lookup_failed`` are ``validation_failed``; ``settling``
          is ``certificate_spreading``; ``not_requested`` is ``no_certificate``; and
          a rotation's ``handshake_failed`` is ``certificate_not_served``. Change
          any condition that tests for the old codes. Stored audit baselines and ``audit_ignore``
          still match.
        - host names - a path is cut off a name only after ``http://`` or ``https://``.
          Give the name alone, or the whole URL.
        - key_vault_access - a revoke that leaves the principal able to read fails
          with ``access_remains``, and names the grant. Remove that grant yourself.
          If it is Key Vault Secrets User on the vault, the reason is ``whole_vault_needed``,
          and ``whole_vault`` removes it.
        - key_vault_access, functionapp_kv_settings, functionapp_secrets - on a vault
          with access policies, granting or revoking named secrets is refused with
          ``whole_vault_needed``, since a policy covers every secret. To accept that,
          set ``whole_vault`` (in the role, ``functionapp_secrets_whole_vault``) to
          true. A run with nothing to change needs no edit.
        - reconcile - a name that is down fails the run, unless it only waits for
          its owner and no stored certificate covers it. Remove the row of a customer
          who has left.
        - reconcile - by default a tenth of the names held may go, at least 2 and
          at most 10. For the old limit, set ``reconcile_max_removals`` to 10.
        - reconcile - it no longer sets ``containerapp_https_result``. Read ``reconcile_result``.
        - reconcile - it reads the list from the group ``domains_csv_whole``, and
          refuses a ``domains``, ``app`` or ``resource_group`` that something else
          has set. Sync an AWX inventory again, and change the list in place of those
          variables.
        - roles - a variable that looks like a slip for one that selects what is changed,
          such as ``appservice_https_slots``, fails the role with ``invalid_input``
          before any write, unless the real variable is set too. Correct the name,
          or rename your own variable.
      bugfixes:
        - A line end after the Azure option ``secret``, ``oidc_token`` or ``password``
          is trimmed, as it is in the environment.
        - A lookup that fails for some seconds is tried again on every platform, however
          late in the run.
        - A name that its container app's wildcard certificate serves stays up while
          it gets a certificate of its own.
        - A name that only a wildcard record leads to the app gets its own CNAME without
          ``dns_takeover``.
        - A name under a wildcard's A record moves to an app's CNAME on Azure DNS
          in one write, with no gap.
        - A refusal by Google names the field that it refuses.
        - A server that refuses the handshake fails its name as ``certificate_not_served``.
        - A zone that validating resolvers reject, as with a stale DS record, gives
          ``dns_lookup_failed`` though its own servers answer.
        - All modules that take credentials - a value under a mistyped key is masked
          in the output and the log.
        - An owner's record with a TTL of 283 is left alone, and ``ttl`` 283 is written
          as given.
        - App Service - a Flex Consumption app that can't keep certificates is refused
          one with ``plan_unsupported``, before any write.
        - App Service, Container Apps - a certificate that a lock or a policy keeps
          from being tidied away is a warning.
        - The page for a customer whose site is live elsewhere asks for the proofs
          first, and for the address last. If the change takes the site down, the
          page says so at its top.
        - The records that keep a wildcard's answer follow a change that its owner
          makes, and go with the last record that needs them.
        - When a wildcard's record is removed, another front end's name that lived
          on it first gets a record of its own.
        - appgateway_https - a name is no longer moved from a host that answers to
          a site whose backend gives 502. That held only for ``after_certificate``,
          and now holds for ``dns_takeover=now`` and for a customer's page too. The
          name fails with ``backend_unhealthy`` and stays where it is.
        - appgateway_https - a name is not moved while an alias would follow it to a
          site that answers 502.
        - With ``take_from``, the old host keeps a wildcard while a listed name under
          it has not moved.
        - appgateway_https - a site drops a name only once it has its new ones, and
          DNS can be asked about that name.
        - appgateway_kv_cert - a new certificate for a listener that takes every name
          is checked before it serves.
        - appgateway_site, appgateway_https - a new site, or the listener that tries
          a new certificate, no longer takes over the certificate that clients without
          SNI get.
        - appgateway_site, appgateway_https - a rerun heals a gateway that a killed
          run left ``Failed``, also where a neighbour's certificate covers the site's
          names.
        - appservice_certificate, containerapp_certificate - a chain is sent from
          the leaf upwards, and one that is given later for the same leaf is stored.
        - appservice_cors - warns of Key Vault references that it can't judge before
          a write, and fails if one is down after it.
        - appservice_cors, containerapp_cors - a listed origin that is stored with
          a slash or capitals is respelt, where it was only a warning.
        - appservice_https - ``dns_takeover=now`` moves nothing without the right
          to write the plan.
        - appservice_https - a ``CNAME`` to ``sni.`` and the default name counts as
          the app's own.
        - audit - the default limit follows the life of Key Vault and uploaded certificates
          too, so a healthy one of 45 days passes.
        - audit - with a baseline, an expiring certificate is new again with 14, 7,
          3 and 1 days left.
        - containerapp_https - with ``take_from``, a name stays on its old app until
          Azure would accept it on the new one, and ends on one of the two however
          short ``wait_timeout`` is.
        - domains_csv - ``www.m?ller.example``, from an export in ASCII, is refused,
          where it was read as ``www.m``.
        - domains_csv - a row that ends before its domain is refused, where it asked
          to empty its app.
        - functionapp_kv_settings - ``grant`` waits for a new grant without the right
          to refresh references.
        - functionapp_kv_settings - a reference that resolves only from Azure's cache
          is replaced with no outage.
        - functionapp_kv_settings - a value under an unknown key, or in a list of
          the wrong shape, is masked in the output and the log.
        - gcp_certmap, gcp_certmap_https - ``remove_map`` attaches the map again if
          the classic certificates do not take over.
        - gcp_certmap, gcp_certmap_https - a name that another host serves gets a
          per-project record, so that host can still renew by ``_acme-challenge``.
        - gcp_certmap, gcp_certmap_https - a replaced certificate that may not be
          deleted is a warning, and no longer fails the run.
        - gcp_certmap, gcp_certmap_https - the message of a failed operation names
          the field that Google refused.
        - 'gcp_https - after ``dns_takeover: now``, the old record is put back if
          the certificate fails for good.'
        - gcp_managed_cert_rotate, gcp_https - a name whose handshake is still refused
          after settling fails, where it was reported live.
        - gcp_managed_cert_rotate, gcp_https, gcp_certmap, gcp_certmap_https - a short
          failure of DNS is ridden out at any point of a run.
        - key_vault_access - revoking the whole vault also removes the principal's
          grants on single secrets.
        - reconcile - a failure is charged to the host that has it.
        - reconcile - a faulty list stops the run beside a good one, and under ``--limit``.
        - reconcile - a listed name keeps its answer when the row of a wildcard above
          it goes or moves.
      major_changes:
        - 'Before a name''s certificate changes, the name is visited. If a visitor
          is worse off afterwards, the change is undone and the name fails. After
          ``dns_takeover: now``, a record is put back if the certificate is refused
          for good.'
        - Every HTTPS role, the modules beneath it, the ``_info`` modules and the
          audit follow one lifecycle, so the same situation gives the same status
          and reason on every platform.
        - The new role ``key_vault_acme`` gets and renews certificates by ACME, into
          Azure Key Vault. It replaces ``examples/lets-encrypt.yml``. See ``docs/acme.md``.
        - '``appgateway_https``, ``containerapp_https`` and ``appservice_https`` have
          ``acme``, which gets a certificate for a name that has no other way to one,
          and renews it on later runs.'
        - '``take_from`` moves a name between any two of a container app, a web app
          or slot, a gateway and a certificate map, across subscriptions and clouds.
          ``appservice_https``, ``appgateway_https`` and ``gcp_certmap_https`` now
          have it too. See ``docs/moving.md``.'
        - export - a new playbook, which writes the list of what the cloud has now.
        - reconcile - check mode prints one line for each name. ``reconcile_plan_file``
          and ``reconcile_approved`` give a review, and ``reconcile_record_dir`` an
          undo.
        - reconcile, domains_csv - a list may name web apps, function apps, slots,
          gateways and certificate maps, in any subscription or project, with the
          columns ``platform``, ``subscription``, ``project``, ``slot``, ``backend``,
          ``certificate`` and ``behind_proxy``. ``columns`` maps the headings of your
          own export.
      minor_changes:
        - A key vault that is given by name or URL is also found in the identity's
          other subscriptions.
        - An unexpected exception fails with the reason ``internal_error``, its place
          and the last request, and the result keeps what was done.
        - At ``-vvv`` every module and role shows each request on one line, with no
          secret.
        - Azure sign-in takes an encrypted PFX or PEM, with ``password`` or ``AZURE_CLIENT_CERTIFICATE_PASSWORD``,
          and accepts azure.azcollection's ``thumbprint``.
        - On a local connection with Ansible's own Python, a module runs from its
          installed files, so every task starts sooner. Its bytecode is kept in ``~/.ansible/cache/lastmile.cloud``,
          which you may delete at any time.
        - Tasks and progress lines say more plainly what is being done. If you pass
          a task's name to ``--start-at-task``, check it.
        - The HTTPS roles return and print ``replaced_records``, the records that
          a takeover replaced.
        - The SDKs for Container Apps, App Service and Key Vault are loaded only by
          a task that uses them.
        - The audit says which certificates by ACME will fail to renew, are overdue,
          or are renewed but not served yet.
        - The collection's Python requirements include certbot's ``acme`` library.
          Install ``requirements.txt`` again after upgrading.
        - The manual has a tutorial, a page of concepts, guides for day one, moves
          and outages, and a reference. Start at ``docs/README.md``.
        - The package has every example that the guides link to, and Terraform examples
          for App Service and Certificate Manager.
        - The sandbox refuses by Azure Policy and by lock, with ``arm.policies`` and
          ``arm.locks`` in a scenario.
        - The sandbox serves true TTLs, takes a TTL in a record's line, and fails
          the names of a zone that has a stale DS record.
        - Writes to Azure slow down when the subscription's quota runs low, so that
          a large import leaves room for its other users.
        - appgateway_https - ``dns_takeover`` can be ``after_certificate`` where ``dns_check``
          is false.
        - appgateway_site, appgateway_https - a new site that answers 502 gets a warning.
        - appservice_certificate, containerapp_certificate - certificates get the
          tags ``lastmile-chain`` and ``lastmile-trusted``. An upload that lacks them
          is sent once more with its chain, unless a visit shows that it is trusted.
        - appservice_certificate, containerapp_certificate - the diff shows a certificate's
          names and the day that it expires.
        - appservice_https - new names take about half as many requests.
        - audit - ``audit_domains`` follows each given name from DNS to the front
          end that it really reaches, its binding, certificate and handshake, and
          names the first broken link with its cure.
        - azure_dns_records, gcp_dns_records - ``hide_wildcard`` can keep a name from
          leaving the host that a wildcard gives it.
        - azure_dns_records, gcp_dns_records - return ``replaced_records``, and take
          a ``ttl`` in each entry of ``records``, so that those can be put back.
        - containerapp_https - in a large environment, issued certificates are noticed
          sooner.
        - containerapp_https, appservice_https - ``certificate`` may be the URL of
          a secret in Key Vault.
        - domains_csv - loading grows linearly with the list.
        - functionapp_kv_settings, functionapp_secrets - on a slot, warn of each reference
          that production could not resolve after a swap.
        - gcp_https - for a customer's name that is at its old host, the certificate
          is made and attached first, and the page says for how long the site will
          be down.
        - 'gcp_https, gcp_certmap_https and their modules - ``purge`` is ignored with
          ``state: absent``, as in the other roles.'
        - reconcile - ``reconcile_<variable>`` sets a role's variable on every platform.
        - reconcile - one task plans the whole list, and only hosts with work run
          a role. AWX's job slices work.
        - roles - a variable has the same type in every role, so ``wait_timeout``
          may be blank in each.
        - sandbox - Key Vault has certificates (create, merge, versions, tags, soft
          delete), tags on secrets, and its quotas. Container Apps and App Service
          take up a linked certificate's new version.
        - sandbox - an ACME authority answers at Let's Encrypt's URLs, with CAA, profiles,
          renewal information and rate limits. See the scenario section ``acme``.
        - sandbox - an Azure resource of a scenario may have a ``subscription``.
        - sandbox - web apps have ``ip_based`` and ``site_certificates``. An App Service
          certificate needs ``serverfarms/write`` on its plan, and ``vaults/write``
          and ``vaults/deploy/action`` on its vault. Add those to a scenario that
          lists grants.
      release_summary: 'Every platform follows one lifecycle, and the defaults are
        safe: a run looks at a site before and after it changes it, and puts back
        what made it worse. Certificates come by ACME into Key Vault. One customer
        list covers four platforms, with export, review, undo and moves between any
        two. To upgrade, install ``requirements.txt`` again, read the breaking changes
        for the jobs that you use, and run each playbook with ``--check``. What 1.1.0
        stored in your cloud needs no change. Tested on the sandbox, and not on a
        real cloud.'
    objects:
      role:
        - description: Get and renew certificates by ACME, into Azure Key Vault
          name: key_vault_acme
          namespace: null
    release_date: '2026-12-29'
  2.0.1:
    changes:
      bugfixes:
        - A name that moves within a Container Apps environment or an App Service unit,
          to a stored certificate that is not trusted, goes back to its old app and fails.
          The run passed with the site down.
        - A role with ``acme`` no longer waits for ever for a certificate that a name has
          ceased to need during the run.
        - A short ``wait_timeout`` no longer ends a run before an app shows the certificate
          that was just bound. One that is not trusted is undone.
        - Removing a wildcard's address no longer interrupts the mail beneath a name that
          first gets a record of its own.
        - The HTTPS roles and ``key_vault_acme`` no longer count the time that their
          own writes take as time spent waiting for DNS. With many names on a throttled
          subscription, a run gave up on names whose records were in place.
        - export - a name that has moved off a gateway listener of yours is listed where
          it is served, and no front end is left out for it.
        - reconcile - a gateway site whose redirect from HTTP came by default can be moved
          or removed without an approved plan.
        - reconcile - a name that stays behind when its wildcard moves keeps the wildcard's
          mail, also in a zone that your own tasks or a customer keep.
        - reconcile - a row that moves a name onto a gateway listener of yours fails as
          ``points_elsewhere`` until you change the record. The run passed, and moved nothing.
        - reconcile - a wildcard that moves or leaves the list stays on its front end while
          a listed name may still get its site from it. A later run removes it.
        - reconcile - a name that is not bound yet fails the run if this machine's DNS
          does not work at all. It was taken for a name that waits for its owner.
        - reconcile - a row whose ``certificate`` is ``managed`` fails as ``validation_unsupported``
          if Azure could not renew that certificate. The name keeps your own.
        - sandbox - on Container Apps, a name that one app has is served by that app,
          even if another app of the environment has a wildcard over it.
      minor_changes:
        - The plan and the result of a move between two apps of one Container Apps environment
          say that the name is down for one write.
      release_summary: Fixes for moves and for the customer list. Nothing that is stored in your cloud changes.
    release_date: '2026-12-31'
