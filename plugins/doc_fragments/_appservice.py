# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  resource_group:
    description: The app's resource group. Its plan may be in another.
    type: str
    required: true
  app:
    description: The name of the web app or function app.
    type: str
    required: true
  slot:
    description: A deployment slot. If omitted or V(production), the app itself. Null or blank is refused.
    type: str
requirements:
  - azure-mgmt-web
"""
