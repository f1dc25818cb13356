#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _reconcile_plan
short_description: Internal. Finds the moves and removals that a customer list asks for
version_added: 1.1.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
options:
  hosts:
    description: The inventory hosts of the whole list.
    type: list
    elements: str
    required: true
  resource_groups:
    description: Each host's resource group.
    type: list
    elements: str
    required: true
  apps:
    description: Each host's app.
    type: list
    elements: str
    required: true
  domains:
    description: Each host's names.
    type: list
    elements: list
    required: true
  other_apps:
    description: Names of apps that O(apps) must hold.
    type: list
    elements: str
    default: []
  reserved:
    description: The role's variables that the playbook sets itself, with what extra variables have made of them.
    type: dict
    default: {}
  max_removals:
    description: The most names that may go, over the whole list.
    type: int
    required: true
extends_documentation_fragment:
  - lastmile.cloud._azure
  - lastmile.cloud._common.info
"""

EXAMPLES = r"""
- name: Use the playbook instead
  ansible.builtin.command: ansible-playbook lastmile.cloud.reconcile -i customers.domains_csv.yml
  changed_when: true
"""

RETURN = r"""
removals:
  description: By host, the names that are to go.
  returned: success
  type: dict
take_from:
  description: By host, the ids of the other apps that hold its names.
  returned: success
  type: dict
unread:
  description: By host, why its app could not be read.
  returned: success
  type: dict
"""

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._reconcile.read import plan_list
from ..module_utils._task import run


def main() -> None:
    spec = {
        **{
            name: {"type": "list", "elements": "str", "required": True} for name in ("hosts", "resource_groups", "apps")
        },
        "domains": {"type": "list", "elements": "list", "required": True},
        "other_apps": {"type": "list", "elements": "str", "default": []},
        "reserved": {"type": "dict", "default": {}},
        "max_removals": {"type": "int", "required": True},
    }
    run(MaskingModule({**spec, **AZURE_SPEC}, supports_check_mode=True), plan_list)


if __name__ == "__main__":
    main()
