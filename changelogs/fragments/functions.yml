---
breaking_changes:
  - key_vault_access, functionapp_kv_settings, functionapp_secrets - on a vault with access policies, granting or revoking
    named secrets is refused with ``whole_vault_needed``, since a policy covers every secret. To accept that, set
    ``whole_vault`` (in the role, ``functionapp_secrets_whole_vault``) to true. A run with nothing to change needs no edit.
  - key_vault_access - a revoke that leaves the principal able to read fails with ``access_remains``, and names the grant.
    Remove that grant yourself. If it is Key Vault Secrets User on the vault, the reason is ``whole_vault_needed``, and
    ``whole_vault`` removes it.
bugfixes:
  - key_vault_access - revoking the whole vault also removes the principal's grants on single secrets.
