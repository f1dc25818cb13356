#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: containerapp_cors
short_description: Set or remove a container app's CORS policy
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Patches only the policy. The app's secrets, variables, domains and revision stay.
  - An option that is left out, null or blank keeps its value, and V([]) clears a list.
  - Order, the case of methods and headers, and a trailing slash on an origin cause no change.
  - Each list takes at most 5000 items, also as text split by commas, semicolons, spaces or lines.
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
      - Each a scheme, a host and perhaps a port, such as V(https://example.com), or V(*) for any.
      - A policy needs at least one.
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
  allowed_methods:
    description: The HTTP methods that other origins may use, or V(*).
    type: list
    elements: str
  allowed_headers:
    description: The request headers that they may send, or V(*).
    type: list
    elements: str
  expose_headers:
    description: The response headers that they may read, or V(*).
    type: list
    elements: str
  max_age:
    description: The seconds for which a browser may keep a preflight's answer. V(-1) clears it.
    type: int
  allow_credentials:
    description: Whether browsers may send cookies and other credentials. Refused with the origin V(*) or V(null).
    type: bool
notes:
  - Container Apps has no ETag. The policy is written straight after it is read, and then read back.
extends_documentation_fragment:
  - lastmile.cloud._containerapp
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.timeout
requirements:
  - idna
"""

EXAMPLES = r"""
- name: Let the storefront call the API
  lastmile.cloud.containerapp_cors:
    resource_group: prod
    app: shop
    allowed_origins: [https://www.example.com]
    allowed_methods: [GET, POST]
    allow_credentials: true

- name: Add one customer's origin
  lastmile.cloud.containerapp_cors:
    resource_group: prod
    app: shop
    allowed_origins: [https://portal.example.net]
    purge_origins: false

- name: Take it away again
  lastmile.cloud.containerapp_cors:
    resource_group: prod
    app: shop
    allowed_origins: [https://portal.example.net]
    state: absent
"""

RETURN = r"""
cors:
  description: The policy as it reads back, under the names of the options. Null if the app has none.
  returned: success
  type: dict
  sample:
    allowed_origins: [https://www.example.com]
    allowed_methods: [GET, POST]
    allowed_headers: []
    expose_headers: []
    max_age: null
    allow_credentials: true
"""

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.containerapps.api import APP_SPEC
from ..module_utils._azure.containerapps.cors import cors
from ..module_utils._azure.cors_plan import CORS_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import TIMEOUT_SPEC, run


def main() -> None:
    spec = {
        "allowed_methods": {"type": "list", "elements": "str"},
        "allowed_headers": {"type": "list", "elements": "str"},
        "expose_headers": {"type": "list", "elements": "str"},
        "max_age": {"type": "int"},
    }
    run(MaskingModule(spec | APP_SPEC | CORS_SPEC | TIMEOUT_SPEC | AZURE_SPEC, supports_check_mode=True), cors)


if __name__ == "__main__":
    main()
