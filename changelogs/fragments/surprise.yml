---
minor_changes:
  - An unexpected exception fails with the reason ``internal_error``, its place and the last request, and the result keeps what was done.
  - At ``-vvv`` every module and role shows each request on one line, with no secret.
  - The sandbox refuses by Azure Policy and by lock, with ``arm.policies`` and ``arm.locks`` in a scenario.
  - Azure sign-in takes an encrypted PFX or PEM, with ``password`` or ``AZURE_CLIENT_CERTIFICATE_PASSWORD``, and accepts azure.azcollection's ``thumbprint``.
breaking_changes:
  - A null or blank ``slot``, ``subscription_id`` or ``project`` is ``invalid_input`` in every module, as its fallback could be the wrong place.
    Leave the option out, write ``default(omit, true)``, or give ``production`` as the slot.
  - containerapp_cors, appservice_cors - the origin ``*`` or ``null`` with credentials is refused. List the origins, or set ``allow_credentials`` to false.
  - containerapp_cors, appservice_cors - a list that drops more than ``max_removals`` (10) origins is refused. Raise ``max_removals`` to drop more.
  - A refusal by Azure Policy, a deny assignment or VPC Service Controls has the reason ``cloud_refused``, as no right cures it.
    Change any condition that expects ``forbidden`` there.
  - A negative ``max_removals`` is ``invalid_input`` in every module. Give 0 or more.
bugfixes:
  - appservice_cors - warns of Key Vault references that it can't judge before a write, and fails if one is down after it.
  - A line end after the Azure option ``secret``, ``oidc_token`` or ``password`` is trimmed, as it is in the environment.
  - A refusal by Google names the field that it refuses.
