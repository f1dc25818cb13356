#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _installed
short_description: Internal. Starts another module of this collection from its installed files
version_added: 2.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. The collection's actions use it on a local connection.
"""

EXAMPLES = r"""
- name: Use any other module instead
  lastmile.cloud.containerapp_domain_info:
    resource_group: prod
    app: shop
"""

# This is what Ansible calls a JSONARGS module: it is sent as it is, with its arguments in place of the marker below.
# One import of Ansible's or the collection's code here would make Ansible pack and send all that it leads to.
import sys

if __name__ == "__main__" and "" in sys.path:
    sys.path.remove("")  # the playbook's folder, whose files must not stand in for a library

import io
import json
import os
import runpy
import zlib
from importlib.machinery import FileFinder, SourceFileLoader
from types import CodeType, ModuleType

ARGUMENTS = r"""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"""
PACKAGE = "ansible_collections.lastmile.cloud.plugins"


class CachingLoader(SourceFileLoader):
    """Keeps bytecode outside the collection, where `ansible-galaxy collection verify` would object to it."""

    cache = ""

    def get_code(self, fullname: str) -> CodeType | None:
        usual, sys.pycache_prefix = sys.pycache_prefix, self.cache
        try:
            return super().get_code(fullname)
        finally:
            sys.pycache_prefix = usual

    def path_stats(self, path: str) -> dict[str, int]:
        """The cache outlives an upgrade, so bytecode is matched to its source by content and not by date."""
        source = self.get_data(path)
        return {"mtime": zlib.crc32(source), "size": len(source)}


def import_from(plugins: str) -> None:
    """Make PACKAGE the folder `plugins`, whatever other copies of the collection Python could find."""

    def finder(folder: str) -> FileFinder:
        if not f"{folder}{os.sep}".startswith(f"{plugins}{os.sep}"):
            raise ImportError(folder)
        return FileFinder(folder, (CachingLoader, [".py"]))

    sys.path_hooks.insert(0, finder)
    name = PACKAGE
    while name:
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [plugins] if name == PACKAGE else []
        name = name.rpartition(".")[0]


def main() -> None:
    if ARGUMENTS.startswith("<"):  # a checker runs the file as it is, with the marker still in place
        return
    arguments = json.loads(ARGUMENTS)
    start = arguments.pop("_start")
    CachingLoader.cache = start["cache"]
    import_from(start["plugins"])
    sys.path.append(start["ansible"])  # in case the task's environment replaced the PYTHONPATH that leads to it
    arguments["_ansible_module_name"] = start["name"]
    # A module that is run as a program reads its arguments from standard input.
    sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}).encode()))
    runpy.run_module(f"{PACKAGE}.modules.{start['module']}", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
