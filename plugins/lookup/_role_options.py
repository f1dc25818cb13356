# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
# ruff: noqa: E402

from __future__ import annotations

DOCUMENTATION = r"""
name: _role_options
short_description: Internal. The options that the user's variables give a role in the playbook reconcile
version_added: 2.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. It may change in any release.
options:
  _terms:
    description: The role's name.
    required: true
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._list_variables import role_options


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: Any) -> list[dict[str, Any]]:
        templar: Any = self._templar
        return [role_options(role, variables, templar.template) for role in terms]
