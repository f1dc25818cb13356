---
# Written by `make generate`. To change it, see tests/generate/roles.py.
argument_specs:
  main:
    short_description: Move Function App settings to Key Vault references that are proved to resolve
    description:
      - Stores the values to migrate, sets up identity and access, proves the references under temporary names and swaps them
        in. If one does not resolve, no live value changes.
      - Sets C(functionapp_secrets_result), also on failure, to what M(lastmile.cloud.functionapp_kv_settings) returned.
      - Every variable may be text, as an AWX survey gives it. Empty text means the default, except for the slot.
      - Credentials come from the environment, or from C(module_defaults) on C(group/lastmile.cloud.azure).
      - State V(absent) deletes the named settings. Secrets, grants and identities stay.
      - When the role grants, an app that has no identity gets a system-assigned one.
    options:
      functionapp_secrets_resource_group:
        description: The app's resource group.
        type: str
        required: true
      functionapp_secrets_app:
        description: The function app's name.
        type: str
        required: true
      functionapp_secrets_slot:
        description: A deployment slot, or V(production) for the app itself. A null or blank one is refused.
        type: raw
        default: production
      functionapp_secrets_settings:
        description:
          - A list as for O(lastmile.cloud.functionapp_kv_settings#module:settings), or that list as YAML or JSON text.
          - Each item has C(name), perhaps C(sticky) and C(migrate), and one of C(vault) with C(secret_name), C(secret_uri)
            and C(reference).
          - Required, unless there are connection strings.
        type: raw
      functionapp_secrets_connection_strings:
        description: The same for the app's connection strings. Each item may also have a C(type), such as V(SQLAzure).
        type: raw
        version_added: 1.1.0
      functionapp_secrets_allow_unresolved:
        description:
          - The names of other references that may stop resolving, as a list or as text.
          - For any other, the role refuses to write while it has lost its grant or its secret, and fails if it stops resolving.
        type: raw
        default: []
        version_added: 1.1.0
      functionapp_secrets_state:
        description: V(present) adds what is listed, and V(absent) removes it.
        type: str
        default: present
      functionapp_secrets_identity:
        description:
          - The identity that fetches every reference of the app. V(system), the resource id of a user-assigned identity,
            or the name of one in the app's resource group. By default it is left as it is.
        type: str
        default: ''
      functionapp_secrets_grant:
        description: Whether to let the resource's identity read the secrets.
        type: raw
        default: false
      functionapp_secrets_whole_vault:
        description: Whether a grant may open every secret of a vault that uses access policies, which can't name single ones.
        type: raw
        default: false
        version_added: 2.0.0
      functionapp_secrets_grant_wait:
        description: The seconds that a new grant may take to act. By default 600 when the role grants.
        type: raw
        default: ''
      functionapp_secrets_refresh:
        description: Whether Azure should fetch every reference again now, as after a secret was rotated.
        type: raw
        default: false
      functionapp_secrets_wait_timeout:
        description: The seconds that each wait may take. By default 600 for DNS and most writes, and longer for a certificate.
        type: raw
        default: ''
