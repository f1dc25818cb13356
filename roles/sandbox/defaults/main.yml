---
# Written by `make generate`. To change it, see tests/generate/roles.py.
sandbox_state: present
sandbox_scenario: ''
sandbox_directory: ''
