---
breaking_changes:
  - appservice_https, functionapp_secrets - the variable for the slot defaults to ``production``, and a null or blank one is
    refused. Leave it out or say ``production``, and give an AWX survey that default.
  - roles - a variable that looks like a slip for one that selects what is changed, such as ``appservice_https_slots``, fails
    the role with ``invalid_input`` before any write, unless the real variable is set too. Correct the name, or rename your own variable.
  - appgateway_https - the fact ``appgateway_https_granted`` is gone. Read ``appgateway_https_result.granted``.
  - audit - an ``audit_min_days`` of 21 is exact, like any other. Leave it unset to have the limit follow each certificate's life.
bugfixes:
  - audit - the default limit follows the life of Key Vault and uploaded certificates too, so a healthy one of 45 days passes.
  - audit - with a baseline, an expiring certificate is new again with 14, 7, 3 and 1 days left.
minor_changes:
  - roles - a variable has the same type in every role, so ``wait_timeout`` may be blank in each.
