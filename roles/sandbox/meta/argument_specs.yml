---
# Written by `make generate`. To change it, see tests/generate/roles.py.
argument_specs:
  main:
    short_description: Start or stop a stand-in for Azure, Google Cloud and public DNS on loopback
    description:
      - Sets C(sandbox_environment), for the C(environment) keyword of later plays or tasks on the controller.
      - Sets C(sandbox_result), with C(changed) and C(directory).
      - The controller's Python needs the packages in the collection's C(sandbox/requirements.txt).
      - The sandbox starts in check mode too, since a rehearsal of check mode needs it.
    options:
      sandbox_state:
        description: V(present) starts the sandbox unless it is running, and V(absent) stops it.
        type: str
        choices:
          - present
          - absent
        default: present
      sandbox_scenario:
        description: A YAML file or a folder of them, relative to the playbook, with the cloud to start from. By default the
          demo's.
        type: str
        default: ''
      sandbox_directory:
        description:
          - Where the sandbox keeps its CA and its log. Set it to share one sandbox between playbook runs.
          - By default a temporary folder, which V(absent) removes.
        type: str
        default: ''
