"""The audit's look at Azure. It sends only GETs, unless it is told to list function apps' settings."""

from __future__ import annotations

from .._azure.arm import Arm, segment
from .._azure.dns_zones import AzureDns
from .._dns.resolver import Resolver
from .._dns.zone_plan import Zone
from .._errors import Failure
from .._names import host_names
from .._task import Task
from .._wait import in_parallel
from .acme import audit_acme
from .app_service import audit_app_service
from .container_apps import audit_container_apps
from .function_apps import audit_function_apps
from .gateways import audit_gateways
from .inventory import ALL, Inventory, scopes

_GROUPS_API = "2021-04-01"
_GROUP_WORKERS = 4


def audit_azure(task: Task) -> None:
    given, resolver = scopes(task.params["resource_groups"], "resource_groups"), Resolver.for_task(task)
    inventory, arm = Inventory(followed=host_names(task.params["domains"])), Arm(task)
    groups = _groups(inventory, arm, given)
    audit_container_apps(inventory, arm, groups, resolver)

    def look(group: str) -> None:
        with inventory.checking(f"resource group {group}", "gateways"):
            audit_gateways(inventory, arm, group, resolver)
        with inventory.checking(f"resource group {group}", "App Service names"):
            audit_app_service(inventory, arm, group, resolver)
        if not inventory.followed:
            with inventory.checking(f"resource group {group}", "function apps"):
                audit_function_apps(inventory, arm, group, task.params["read_values"])

    in_parallel(look, groups, _GROUP_WORKERS)
    audit_acme(inventory, arm, resolver)
    if not inventory.followed:
        _zones(inventory, AzureDns(task, arm), groups)
    task.result |= inventory.result()


def _zones(inventory: Inventory, dns: AzureDns, groups: list[str]) -> None:
    def read(zone: Zone) -> None:
        with inventory.checking(f"DNS zone {zone.name}", "its records"):
            inventory.add_zone(zone.name, dns.read_all(zone), audited=zone.id.split("/")[4].lower() in groups)

    with inventory.checking(dns.scope, "DNS zones"):
        in_parallel(read, dns.zones())


def _groups(inventory: Inventory, arm: Arm, given: list[str]) -> list[str]:
    """Those that exist, so that a wrong name is one finding, and not one for each kind of resource."""
    groups: list[str] = []
    if ALL in given:
        resource, path = f"subscription {arm.subscription}", f"/subscriptions/{segment(arm.subscription)}"
        with inventory.checking(resource, "resource groups"):
            listed = arm.request_list("list the resource groups", f"{path}/resourcegroups", _GROUPS_API)
            groups += sorted(each["name"].lower() for each in listed)
            if not groups:  # Azure lists only what the caller may read
                raise Failure("forbidden", "This identity sees no resource group in the subscription.")
    for group in [each for each in given if each not in (ALL, *groups)]:
        with inventory.checking(f"resource group {group}", group):
            arm.request(f"read resource group {group}", "GET", arm.group_path(group), _GROUPS_API)
            groups.append(group)
    return groups
