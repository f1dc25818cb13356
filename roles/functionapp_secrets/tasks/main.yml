---
- name: Change the settings, and keep the result even on failure
  block:
    # The module converts the switches: unlike `| bool`, it refuses a misspelt one.
    - name: Try the Key Vault references, then change the app's settings
      lastmile.cloud.functionapp_kv_settings:
        resource_group: "{{ functionapp_secrets_resource_group }}"
        app: "{{ functionapp_secrets_app }}"
        slot: "{{ functionapp_secrets_slot }}"  # as it is: the module refuses a null or blank one
        settings: >-
          {{ (functionapp_secrets_list.settings | from_yaml
              if functionapp_secrets_list.settings is string else functionapp_secrets_list.settings) or [] }}
        connection_strings: >-
          {{ (functionapp_secrets_list.connection_strings | from_yaml
              if functionapp_secrets_list.connection_strings is string else functionapp_secrets_list.connection_strings) or [] }}
        allow_unresolved: "{{ functionapp_secrets_allow_unresolved or [] }}"
        state: "{{ functionapp_secrets_state or 'present' }}"
        identity: "{{ functionapp_secrets_identity }}"
        grant: "{{ functionapp_secrets_grant or false }}"
        whole_vault: "{{ functionapp_secrets_whole_vault or false }}"
        grant_wait: "{{ omit if functionapp_secrets_grant_wait in functionapp_secrets_blank else functionapp_secrets_grant_wait }}"
        refresh: "{{ functionapp_secrets_refresh or false }}"
        wait_timeout: "{{ omit if functionapp_secrets_wait_timeout in functionapp_secrets_blank else functionapp_secrets_wait_timeout }}"
      register: functionapp_secrets_result
  always:
    # The task above leaves a failure to the last one, which prints only its message.
    - name: Set the role's result
      ansible.builtin.set_fact:
        functionapp_secrets_result: >-
          {{ functionapp_secrets_result | combine({'failed': true} if 'reason' in functionapp_secrets_result else {}) }}

    - name: Give AWX the status of each reference
      vars:
        functionapp_secrets_artifact:
          changed: "{{ functionapp_secrets_result is changed }}"
          ready: "{{ functionapp_secrets_result.ready | default(false) }}"
          references: "{{ functionapp_secrets_result.references | default([]) }}"
          reason: "{{ functionapp_secrets_result.reason | default('task_failed' if functionapp_secrets_result is failed else 'ok') }}"
      ansible.builtin.set_stats:
        data:
          functionapp_secrets: "{{ {functionapp_secrets_resource: functionapp_secrets_artifact} }}"

- name: Print the summary, and fail if the run failed
  lastmile.cloud._finish:
    summary: "{{ [functionapp_secrets_result.summary | default('')] | select | list }}"
    failure: >-
      {{ {'reason': functionapp_secrets_result.reason, 'msg': functionapp_secrets_result.msg}
         if 'reason' in functionapp_secrets_result else {} }}
