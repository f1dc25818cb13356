---
breaking_changes:
  - key_vault_access, functionapp_kv_settings, functionapp_secrets - on a vault with access policies, granting or revoking
    named secrets is refused with ``whole_vault_needed``, since a policy covers every secret. To accept that, set
    ``whole_vault`` (in the role, ``functionapp_secrets_whole_vault``) to true. A run with nothing to change needs no edit.
  - key_vault_access - a revoke that leaves the principal able to read fails with ``access_remains``, and names the grant.
    Remove that grant yourself. If it is Key Vault Secrets User on the vault, the reason is ``whole_vault_needed``, and
    ``whole_vault`` removes it.
  - functionapp_kv_settings, functionapp_secrets - a change of ``identity`` is refused with ``reference_at_risk``, before any
    write, where the vault shows that the new identity has no grant for a working reference. So is any write while such a
    reference's secret is disabled or deleted. Set ``grant``, restore the secret, or list the name in ``allow_unresolved``.
minor_changes:
  - functionapp_kv_settings, functionapp_secrets - on a slot, warn of each reference that production could not resolve after a swap.
bugfixes:
  - functionapp_kv_settings - a reference that resolves only from Azure's cache is replaced with no outage.
  - functionapp_kv_settings - ``grant`` waits for a new grant without the right to refresh references.
  - functionapp_kv_settings - a value under an unknown key, or in a list of the wrong shape, is masked in the output and the log.
  - key_vault_access - revoking the whole vault also removes the principal's grants on single secrets.
