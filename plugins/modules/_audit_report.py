#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _audit_report
short_description: Internal. The audit's handshakes and report
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
options:
  inventories:
    description: What the looks at the clouds returned.
    type: list
    elements: dict
    default: []
  resource_groups:
    description: The resource groups that were audited.
    type: list
    elements: str
    default: []
  gcp_projects:
    description: The projects that were audited.
    type: list
    elements: str
    default: []
  ignore:
    description: The findings that are accepted.
    type: list
    elements: str
    default: []
  expected:
    description: The names that should be served.
    type: list
    elements: str
    default: []
  domains:
    description: If given, only these names are followed.
    type: list
    elements: str
    default: []
  baseline:
    description: An earlier report or AWX artifact, or the path of one.
    type: raw
  directory:
    description: Where a relative O(baseline) starts from.
    type: path
    default: .
  min_days:
    description: A certificate with fewer days left is a finding. By default the limit follows its life.
    type: int
  fail_on:
    description: The least severity at which the audit does not pass.
    type: str
    choices: [critical, warning, unknown, info, never]
    required: true
  report_dir:
    description: Where the files go. In check mode none is written.
    type: path
extends_documentation_fragment:
  - lastmile.cloud._common.info
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.include_role:
    name: lastmile.cloud.audit
"""

RETURN = r"""
outcome:
  description: What becomes C(audit_result).
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._audit.inventory import SEVERITIES
from ..module_utils._audit.report import report
from ..module_utils._task import run


def main() -> None:
    names = {"type": "list", "elements": "str", "default": []}
    spec = {
        "inventories": {"type": "list", "elements": "dict", "default": []},
        **dict.fromkeys(("resource_groups", "gcp_projects", "ignore", "expected", "domains"), names),
        "baseline": {"type": "raw"},
        "directory": {"type": "path", "default": "."},
        "min_days": {"type": "int"},
        "fail_on": {"type": "str", "choices": [*SEVERITIES, "never"], "required": True},
        "report_dir": {"type": "path"},
    }
    run(AnsibleModule(spec, supports_check_mode=True), report)


if __name__ == "__main__":
    main()
