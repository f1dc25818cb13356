---
minor_changes:
  - An unexpected exception fails with the reason ``internal_error``, its place and the last request, and the result keeps what was done.
  - At ``-vvv`` every module and role shows each request on one line, with no secret.
  - The sandbox refuses by Azure Policy and by lock, with ``arm.policies`` and ``arm.locks`` in a scenario.
breaking_changes:
  - A refusal by Azure Policy, a deny assignment or VPC Service Controls has the reason ``cloud_refused``, as no right cures it.
    Change any condition that expects ``forbidden`` there.
  - A negative ``max_removals`` is ``invalid_input`` in every module. Give 0 or more.
bugfixes:
  - A refusal by Google names the field that it refuses.
