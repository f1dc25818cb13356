#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _export
short_description: Internal. Writes the list of the custom domains that the cloud has
version_added: 2.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
options:
  file:
    description: The CSV file to write.
    type: str
    required: true
  resource_groups:
    description: The Azure resource groups to read, or V(*) for all.
    type: list
    elements: str
  projects:
    description: The Google projects to read.
    type: list
    elements: str
extends_documentation_fragment:
  - lastmile.cloud._common.info
"""

EXAMPLES = r"""
- name: Use the playbook instead
  ansible.builtin.command: ansible-playbook lastmile.cloud.export -e export_resource_groups=prod
  changed_when: true
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._reconcile.export import export
from ..module_utils._task import Json, run


def main() -> None:
    spec: Json = {name: {"type": "list", "elements": "str"} for name in ("resource_groups", "projects")}
    run(AnsibleModule(spec | {"file": {"type": "str", "required": True}}, supports_check_mode=True), export)


if __name__ == "__main__":
    main()
