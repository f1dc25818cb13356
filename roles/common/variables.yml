---
# What holds for a variable in every role that has it, over what the role's module says. See tests/generate/roles.py.
# The type is raw where a null or a survey's blank answer must get past Ansible, for the module to judge.
without: [memory, dns_outcome, dns_servers, wait_for_owners, names_elsewhere, wildcards_in_use]
options:
  slot:
    description: A deployment slot, or V(production) for the app itself. A null or blank one is refused.
    type: raw
    default: production
  project:
    description: The project's id. By default that of C(module_defaults), E(GCP_PROJECT) or the credentials.
    type: str
  state:
    description: V(present) adds what is listed, and V(absent) removes it.
    type: str
    choices: [present, absent]
    default: present
  grant:
    description: Whether to let the resource's identity read the secrets.
    type: raw
    default: false
  grant_wait:
    description: The seconds that a new grant may take to act. By default 600 when the role grants.
    type: raw
  wait:
    description: Whether to wait for DNS and certificates. V(false) does what can safely be done now, for a scheduled job.
  wait_timeout:
    description: The seconds that each wait may take. By default 600 for DNS and most writes, and longer for a certificate.
    type: raw
