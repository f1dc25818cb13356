# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The action of each module that has none of its own. meta/runtime.yml leads them here."""

from __future__ import annotations

from ..plugin_utils._installed import ModuleAction


class ActionModule(ModuleAction):
    pass
