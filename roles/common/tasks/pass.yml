---
- name: Read the cloud and make the changes that are due
  action: "{{ ['lastmile', 'cloud', '_' ~ common_role] | join('.') }}"  # noqa: fqcn[action]
  args:
    role: "{{ common_role }}"
    options: "{{ common_options }}"
    previous: "{{ {'memory': common_https_pass.memory, 'dns_outcome': common_https_dns_outcome} if common_https_dns_outcome is defined else {} }}"
  register: common_https_pass

# To load an import beneath an include, ansible-core 2.16 reads the include's path without the host's variables.
- name: Change DNS records, if any are due
  when: not common_https_pass.done
  ansible.builtin.include_tasks: dns_{{ common_https_pass.dns.kind | default('tasks') }}.yml
