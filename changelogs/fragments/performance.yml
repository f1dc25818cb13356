minor_changes:
  - On a local connection with Ansible's own Python, a module runs from its installed files, so every task starts sooner.
    Its bytecode is kept in ``~/.ansible/cache/lastmile.cloud``, which you may delete at any time.
  - Writes to Azure slow down when the subscription's quota runs low, so that a large import leaves room for its other users.
  - The SDKs for Container Apps, App Service and Key Vault are loaded only by a task that uses them.
  - appservice_https - new names take about half as many requests.
  - containerapp_https - in a large environment, issued certificates are noticed sooner.
