---
major_changes:
  - reconcile, domains_csv - a list may name web apps, function apps, slots, gateways and certificate maps, in any subscription or
    project, with the columns ``platform``, ``subscription``, ``project``, ``slot``, ``backend``, ``certificate`` and ``behind_proxy``.
    ``columns`` maps the headings of your own export.
  - export - a new playbook, which writes the list of what the cloud has now.
  - reconcile - check mode prints one line for each name. ``reconcile_plan_file`` and ``reconcile_approved`` give a review, and
    ``reconcile_record_dir`` an undo.
minor_changes:
  - containerapp_https, appservice_https - ``certificate`` may be the URL of a secret in Key Vault.
  - reconcile - one task plans the whole list, and only hosts with work run a role. AWX's job slices work.
  - reconcile - ``reconcile_<variable>`` sets a role's variable on every platform.
  - domains_csv - loading grows linearly with the list.
breaking_changes:
  - reconcile - by default a tenth of the names held may go, at least 2 and at most 10. For the old limit, set
    ``reconcile_max_removals`` to 10.
  - reconcile - a name that is down fails the run, unless it only waits for its owner and no stored certificate covers it.
    Remove the row of a customer who has left.
  - reconcile - it reads the list from the group ``domains_csv_whole``, and refuses a ``domains``, ``app`` or ``resource_group``
    that something else has set. Sync an AWX inventory again, and change the list in place of those variables.
  - reconcile - it no longer sets ``containerapp_https_result``. Read ``reconcile_result``.
  - domains_csv - a ``subscription`` column that holds one id is read, and one with several ids is refused. Name it under
    ``columns``, with an empty heading if it is your own.
  - domains_csv - an app with the name of a server in the inventory becomes the host ``app.resource_group``. A host that a later
    source gives an ``ansible_host`` or another group has no local connection in your own plays. If that source means the app,
    set ``ansible_connection`` to ``local`` there.
  - host names - a path is cut off a name only after ``http://`` or ``https://``. Give the name alone, or the whole URL.
bugfixes:
  - domains_csv - ``www.m?ller.example``, from an export in ASCII, is refused, where it was read as ``www.m``.
  - domains_csv - a row that ends before its domain is refused, where it asked to empty its app.
  - reconcile - a faulty list stops the run beside a good one, and under ``--limit``.
  - reconcile - a listed name keeps its answer when the row of a wildcard above it goes or moves.
  - reconcile - a failure is charged to the host that has it.
