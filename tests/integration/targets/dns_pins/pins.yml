---
- name: Pin two names under {{ parent.value }}
  vars:
    module: lastmile.cloud.{{ parent.key }}_dns_records
    wildcard: {name: "*.{{ parent.value }}", type: A, value: 192.0.2.1}
    proofs:
      - {name: "asuid.linked.{{ parent.value }}", type: TXT, value: lastmile-test}
      - {name: "_acme-challenge.copied.{{ parent.value }}", type: TXT, value: lastmile-test}
  block:
    - name: Make the wildcard, unless it is in use
      action: "{{ module }}"
      args:
        records: ["{{ wildcard }}"]
      register: made
      failed_when: made is failed or made is not changed

    - name: Change the zone, and put it back
      block:
        - name: Add a record beneath each of two names
          action: "{{ module }}"
          args:
            records: "{{ proofs }}"

        - name: The zone's servers follow the link, and answer with the copy
          lastmile.cloud.dns_check:
            records:
              - {name: "linked.{{ parent.value }}", type: CNAME, value: "lastmile-pin-v2.{{ parent.value }}"}
              - {name: "linked.{{ parent.value }}", type: A, value: 192.0.2.1}
              - {name: "www.linked.{{ parent.value }}", type: A, value: 192.0.2.1}
              - {name: "copied.{{ parent.value }}", type: A, value: 192.0.2.1}
      always:
        - name: Remove the records and the wildcard
          action: "{{ module }}"
          args:
            records: "{{ proofs + [wildcard] }}"
            state: absent

    - name: The copy was known by its mark, so it went with them
      action: "{{ module }}"
      args:
        records: [{name: "copied.{{ parent.value }}", type: A, value: 192.0.2.1}]
        state: absent
      register: left
      failed_when: left is failed or left is changed
