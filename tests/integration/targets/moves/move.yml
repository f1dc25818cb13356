---
# The name is live on the app of the role `old`, and ends on that of the role `new`.
- name: Give the new app a certificate, and point the name at the old one again
  ansible.builtin.include_role:
    name: lastmile.cloud.{{ item }}_https
  loop: ["{{ new }}", "{{ old }}"]
  vars:
    containerapp_https_dns_takeover: now
    appservice_https_dns_takeover: now

- name: Give that record its TTL
  lastmile.cloud.azure_dns_records:
    records:
      - {name: "{{ record.name }}", type: "{{ record.type }}", value: "{{ record.value }}", ttl: "{{ target_ttl }}"}
  vars:
    result: "{{ lookup('ansible.builtin.vars', old ~ '_https_result') }}"
    record: "{{ result.domains[0].records | selectattr('name', 'eq', target_domain) | first }}"

- name: Move the name in two runs
  vars:
    containerapp_https_take_from: ["app_service:{{ target_resource_group }}/{{ target_web_app }}"]
    appservice_https_take_from: ["container_apps:{{ target_resource_group }}/{{ target_container_app }}"]
    entry: "{{ lookup('ansible.builtin.vars', new ~ '_https_result').domains | first }}"
  block:
    - name: Move the record, and note in a tag when the old app may let go
      ansible.builtin.include_role:
        name: lastmile.cloud.{{ new }}_https
      vars:
        containerapp_https_wait: false
        appservice_https_wait: false

    - name: Wait until then, and take the name and the tag off the old app
      ansible.builtin.include_role:
        name: lastmile.cloud.{{ new }}_https

    - name: The move is over
      ansible.builtin.assert:
        that: [entry.status == 'live', entry.moving_from is undefined]
