#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _audit_gcp
short_description: Internal. The audit's look at Google Cloud
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
options:
  projects:
    description: The projects to audit.
    type: list
    elements: str
    required: true
extends_documentation_fragment:
  - lastmile.cloud._gcp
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

from ..module_utils._audit.google import audit_google
from ..module_utils._gcp.auth import GCP_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    spec = {"projects": {"type": "list", "elements": "str", "required": True}}
    run(MaskingModule({**spec, **GCP_SPEC}, supports_check_mode=True), audit_google)


if __name__ == "__main__":
    main()
