minor_changes:
  - On a local connection with Ansible's own Python, a module runs from its installed files, so every task starts sooner.
    Its bytecode is kept in ``~/.ansible/cache/lastmile.cloud``, which you may delete at any time.
