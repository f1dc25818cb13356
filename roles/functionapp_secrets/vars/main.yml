---
functionapp_secrets_blank: ["", null]
functionapp_secrets_resource: >-
  {{ ([functionapp_secrets_resource_group, functionapp_secrets_app]
      + ([] if functionapp_secrets_slot | trim | lower == 'production' else [functionapp_secrets_slot]))
     | select | map('trim') | select | join('/') }}
# Not `default`, which would also take a list that holds an undefined variable for an empty one.
functionapp_secrets_list:
  settings: >-
    {{ functionapp_secrets_settings if query('ansible.builtin.varnames', '^functionapp_secrets_settings$') else [] }}
  connection_strings: >-
    {{ functionapp_secrets_connection_strings if query('ansible.builtin.varnames', '^functionapp_secrets_connection_strings$') else [] }}
