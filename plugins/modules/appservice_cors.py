#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: appservice_cors
short_description: Set or remove the CORS policy of a web app or function app
version_added: 1.1.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Patches only the policy. The rest of the site's configuration stays.
  - A part of the policy that is left out, null or blank keeps its value.
  - Order, letter case and a trailing slash cause no change.
  - The policy allows every method and header, and overrides any CORS in the app's own code.
options:
  state:
    description:
      - V(absent) with O(allowed_origins) removes just those origins, and the last one takes the policy with it.
      - V(absent) alone removes the whole policy. With a null or blank O(allowed_origins) it removes nothing.
    type: str
    choices: [present, absent]
    default: present
  allowed_origins:
    description:
      - Each a scheme, a host and perhaps a port, such as V(https://example.com) or V(https://*.example.com).
      - V(*) allows any.
      - At most 5000, also as text split by commas, semicolons, spaces or lines. A policy needs at least one.
    type: list
    elements: str
  purge_origins:
    description: With V(true), O(allowed_origins) is the whole list. With V(false) it adds to the app's.
    type: bool
    default: true
  max_removals:
    description: The most origins that O(purge_origins) may remove. Beyond it the task fails before any write.
    type: int
    default: 10
    version_added: 2.0.0
  allow_credentials:
    description: Whether browsers may send cookies and other credentials. Refused with the origin V(*) or V(null).
    type: bool
requirements:
  - idna
extends_documentation_fragment:
  - lastmile.cloud._appservice
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.timeout
"""

EXAMPLES = r"""
- name: Let the storefront call a function app, beside the origins that it has
  lastmile.cloud.appservice_cors:
    resource_group: prod
    app: orders
    allowed_origins: [https://www.example.com]
    purge_origins: false
"""

RETURN = r"""
cors:
  description: The policy as it reads back, under the names of the options. Null if the app has none.
  returned: success
  type: dict
  sample:
    allowed_origins: [https://www.example.com]
    allow_credentials: false
"""

from ..module_utils._azure.appservice.cors import cors
from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.cors_plan import CORS_SPEC
from ..module_utils._azure.functions.api import APP_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import TIMEOUT_SPEC, run


def main() -> None:
    run(MaskingModule(APP_SPEC | CORS_SPEC | TIMEOUT_SPEC | AZURE_SPEC, supports_check_mode=True), cors)


if __name__ == "__main__":
    main()
