#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _audit_azure
short_description: Internal. The audit's look at Azure
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
options:
  resource_groups:
    description: The resource groups to audit.
    type: list
    elements: str
    required: true
  domains:
    description: If given, only these names are followed.
    type: list
    elements: str
    default: []
  read_values:
    description: Also list function apps' settings, to find secrets in plain text.
    type: bool
    default: false
extends_documentation_fragment:
  - lastmile.cloud._azure
  - lastmile.cloud._common.info
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.include_role:
    name: lastmile.cloud.audit
"""

RETURN = r"""
inventory:
  description: What was found, for the report.
  returned: success
  type: dict
"""

from ..module_utils._audit.azure import audit_azure
from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    spec = {
        "resource_groups": {"type": "list", "elements": "str", "required": True},
        "domains": {"type": "list", "elements": "str", "default": []},
        "read_values": {"type": "bool", "default": False},
    }
    run(MaskingModule({**spec, **AZURE_SPEC}, supports_check_mode=True), audit_azure)


if __name__ == "__main__":
    main()
