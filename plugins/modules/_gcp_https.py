#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _gcp_https
short_description: Internal. One pass of the role gcp_https
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
extends_documentation_fragment:
  - lastmile.cloud._gcp
  - lastmile.cloud._gcp.rotation
  - lastmile.cloud._common
  - lastmile.cloud._common.purge
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.https
  - lastmile.cloud._common.proxy
  - lastmile.cloud._common.dns_provider
  - lastmile.cloud._common.wait
  - lastmile.cloud._common.visit
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.include_role:
    name: lastmile.cloud.gcp_https
"""

from ..module_utils._gcp.compute.jobs import ROLE_SPEC, https_role
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    run(MaskingModule(ROLE_SPEC, supports_check_mode=True), https_role)


if __name__ == "__main__":
    main()
