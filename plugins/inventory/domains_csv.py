# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
# ruff: noqa: E402
# mypy: allow-untyped-calls

from __future__ import annotations

DOCUMENTATION = r"""
name: domains_csv
short_description: One host for each app, gateway or certificate map in a CSV list of custom domains
version_added: 1.1.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Reads a spreadsheet's export with the columns C(domain), C(resource_group) and C(app), for the playbook
    C(lastmile.cloud.reconcile) or your own. The name of the configuration file must end in C(domains_csv.yml).
  - The columns C(platform), C(subscription), C(project), C(slot), C(backend), C(certificate) and C(behind_proxy) are
    version 2 of the list. All are read when a C(platform) cell holds V(container_apps), V(app_service),
    V(application_gateway) or V(certificate_manager). Otherwise only those that O(columns) names are read, and a
    C(subscription) column that holds one id. Any other column is your own.
  - Each app, slot, gateway or map is a host in the group C(domains_csv), with a local connection. A row with no
    domain keeps its host. The host is named C(app) or C(app.slot). Where two would share that name, or the inventory
    has a server of that name, the resource group or project is added, then the platform, then the subscription.
  - A host that a later source gives an C(ansible_host) or another group may be a server. It gets no local
    connection, unless you set one.
  - Its variables are C(resource_group), C(app), C(domains) (in lower-case ASCII), C(other_apps) (the names of the
    other apps) and C(rows) (by domain, the cells of the other columns, under headings in lower case with C(_) between
    words). In version 2 it also has C(platform), C(subscription), C(project) and C(slot). Cells are never templated.
  - The group C(domains_csv_whole) has no hosts. Its variables keep the whole list for the slices of an AWX job.
  - The file is UTF-8, split by commas, semicolons, tabs or bars, with at most 100,000 rows and 2,000 apps. Title
    rows and empty rows are skipped. A repeated row counts once.
  - A file with a fault, such as a name that is listed for two apps, gives no hosts and a message with the row's
    number. It leaves the empty group C(domains_csv_faulty), which stops the playbook C(lastmile.cloud.reconcile).
requirements:
  - idna
options:
  plugin:
    description: Marks the file as this plugin's.
    type: str
    required: true
    choices: [lastmile.cloud.domains_csv]
  file:
    description: The CSV file. A relative path starts from the configuration file's folder.
    type: str
    required: true
  columns:
    description:
      - Our column names, each with the heading that your export has for it.
      - An empty heading says that the column of that name is your own.
    type: dict
    default: {}
    version_added: 2.0.0
extends_documentation_fragment:
  - ansible.builtin.constructed
"""

EXAMPLES = r"""
# customers.domains_csv.yml
plugin: lastmile.cloud.domains_csv
file: customers.csv
columns:
  domain: Custom domain
  app: Cluster
keyed_groups:
  - key: resource_group
    prefix: group
compose:
  containerapp_https_resource_group: resource_group
  containerapp_https_app: app
  containerapp_https_domains: domains
"""

from collections import Counter
from collections.abc import Collection, Sequence
from copy import copy
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.module_utils.basic import missing_required_lib
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable

from ..module_utils._errors import BadInput, missing_packages
from ..module_utils._https.places import Place
from ..module_utils._typed import to_json
from ..plugin_utils._domain_list import ListedApp, read_list
from ..plugin_utils._whole_list import ENDINGS, FAULTY, GROUP, WHOLE

as_template: Any
as_text: Any
try:
    from ansible.template import trust_as_template as as_template

    as_text = copy
except ImportError:  # before ansible-core 2.19 all text is a template, unless it is marked
    from ansible.utils.unsafe_proxy import wrap_var as as_text

    as_template = copy

# A source that is read after the list may have a server of the same name, and Ansible makes one host of the two.
_MAY_BE_A_SERVER = "(hostvars[inventory_hostname].ansible_host is defined or group_names != domains_csv_groups)"
_GROUP_TEMPLATES = {
    "ansible_connection": f"lookup('ansible.builtin.config', 'DEFAULT_TRANSPORT') if {_MAY_BE_A_SERVER} else 'local'",
    "ansible_python_interpreter": "ansible_playbook_python if ansible_connection == 'local' else 'auto'",
    # Worked out when it is used, since a copy for each host would grow with the square of the list.
    "other_apps": f"groups.{GROUP} | reject('eq', inventory_hostname) | map('extract', hostvars, 'app') | list",
}


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "lastmile.cloud.domains_csv"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(ENDINGS)

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        try:
            self._read_config_data(path)
            self._load(inventory, Path(path))
        except Exception as error:  # Ansible only warns, and keeps what a failed source has added
            inventory.add_group(FAULTY)
            inventory.set_variable(FAULTY, "fault", as_text(str(error)))
            raise

    def _load(self, inventory: Any, config: Path) -> None:
        file = config.parent / Path(self.get_option("file")).expanduser()
        apps = _read(file, self.get_option("columns"))
        earlier = inventory.groups[WHOLE].vars if WHOLE in inventory.groups else {"fronts": {}, "sources": []}
        servers = {name for name, host in inventory.hosts.items() if host.vars.get("ansible_connection") != "local"}
        names = _host_names([app.listed.place for app in apps], servers - earlier["fronts"].keys())
        if twice := earlier["fronts"].keys() & set(names):
            raise AnsibleParserError(f"{file}: another list has the app {min(twice)} too. Keep an app in one list.")
        hosts = dict(zip(names, apps, strict=True))

        inventory.add_group(GROUP)
        for name, expression in _GROUP_TEMPLATES.items():
            inventory.set_variable(GROUP, name, as_template(f"{{{{ {expression} }}}}"))
        for host, app in hosts.items():
            inventory.add_host(host, GROUP)
            for name, value in _variables(app).items():
                inventory.set_variable(host, name, value)
        self._construct(inventory, hosts)

        fronts = {host: to_json(app.listed) for host, app in hosts.items()}
        inventory.add_group(WHOLE)
        inventory.set_variable(WHOLE, "fronts", as_text({**earlier["fronts"], **fronts}))
        inventory.set_variable(WHOLE, "sources", as_text([*earlier["sources"], str(config.resolve())]))

    def _construct(self, inventory: Any, hosts: dict[str, ListedApp]) -> None:
        """Apply compose, groups and keyed_groups."""
        compose, groups, keyed_groups, strict = map(self.get_option, ("compose", "groups", "keyed_groups", "strict"))
        uses_other_apps = "other_apps" in str([compose, groups, keyed_groups])
        apps = [app.listed.place.name for app in hosts.values()]
        for index, name in enumerate(hosts):
            host = inventory.get_host(name)
            if uses_other_apps:
                inventory.set_variable(name, "other_apps", apps[:index] + apps[index + 1 :])
            self._set_composite_vars(compose, host.get_vars(), name, strict)
            self._add_host_to_composed_groups(groups, {}, name, strict)
            self._add_host_to_keyed_groups(keyed_groups, {}, name, strict)
        for name in hosts:
            own_groups = inventory.get_host(name).get_magic_vars()["group_names"]
            inventory.set_variable(name, "domains_csv_groups", [group for group in own_groups if group != "ungrouped"])


def _read(file: Path, columns: dict[str, object]) -> list[ListedApp]:
    if "idna" in missing_packages:
        raise AnsibleParserError(missing_required_lib("idna"))
    try:
        return read_list(file.read_bytes(), columns)
    except OSError as error:
        cause = f"Could not read it: {error.strerror}."
    except BadInput as error:
        cause = str(error)
    raise AnsibleParserError(f"{file}: {cause}")


def _host_names(places: Sequence[Place], servers: Collection[str]) -> list[str]:
    """For each place, the shortest of its names that nothing else has."""
    names = [".".join(filter(None, (place.name, place.slot))) for place in places]
    endings = [(place.group.lower() or place.scope, place.platform.value, place.scope) for place in places]
    for step in range(3):
        uses = Counter(names)
        for index, name in enumerate(names):
            if (uses[name] > 1 or name in servers) and endings[index][step]:
                names[index] = f"{name}.{endings[index][step].replace(':', '.')}"
    return names


def _variables(app: ListedApp) -> dict[str, object]:
    """Only `rows` has free text. The rest were checked to be names."""
    place = app.listed.place
    variables = {"resource_group": place.group, "app": place.name, "domains": app.listed.names}
    if app.listed.version > 1:
        subscription, project = (place.scope, "") if place.platform.is_azure else ("", place.scope)
        variables |= {"platform": place.platform.value, "subscription": subscription, "project": project}
        variables["slot"] = place.slot or "production"
    return {**variables, "rows": as_text(app.cells)}
