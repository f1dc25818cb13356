#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _reconcile_plan
short_description: Internal. Compares a customer list with the cloud
version_added: 1.1.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
options:
  fronts:
    description: By inventory host, the front end and the names of the whole list.
    type: dict
    required: true
  settings:
    description: By host of this run, the user's options for its role.
    type: dict
    required: true
  left_out:
    description: The hosts that C(--limit) keeps out of this run. No name is taken from them.
    type: list
    elements: str
  max_removals:
    description: The most names that may go, over the whole list. By default a tenth of those held, from 2 to 10.
    type: int
  plan_file:
    description: Where check mode writes the plan.
    type: str
  approved:
    description: The file of a plan, outside which nothing may change.
    type: str
  record_dir:
    description: Where to save the list as the cloud has it, if anything is to change.
    type: str
extends_documentation_fragment:
  - lastmile.cloud._common.info
"""

EXAMPLES = r"""
- name: Use the playbook instead
  ansible.builtin.command: ansible-playbook lastmile.cloud.reconcile -i customers.domains_csv.yml
  changed_when: true
"""

RETURN = r"""
work:
  description: By host that has any, its role and the options of each run.
  returned: success
  type: dict
known:
  description: By host, what the summary needs beyond the results of those runs.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._reconcile.job import plan_list
from ..module_utils._task import Json, run


def main() -> None:
    spec: Json = {name: {"type": "dict", "required": True} for name in ("fronts", "settings")}
    spec |= {name: {"type": "str"} for name in ("plan_file", "approved", "record_dir")}
    spec["left_out"] = {"type": "list", "elements": "str"}
    run(AnsibleModule(spec | {"max_removals": {"type": "int"}}, supports_check_mode=True), plan_list)


if __name__ == "__main__":
    main()
