"""A subscription's list of resource groups. A group exists while it holds a resource."""

from __future__ import annotations

from ...web import Request, Response, route
from .arm import SUB, ArmService, Group, page_in_scope


class ResourceGroups(ArmService):
    section = "resource_groups"

    @route("GET", SUB + "/resourcegroups")
    def list_groups(self, request: Request) -> Response:
        ids = (resource["id"] for service in self.world.services(ArmService) for resource in service.resources())
        groups = {group.id.lower(): group for group in map(Group.of, ids)}
        common = {"location": "eastus", "properties": {"provisioningState": "Succeeded"}}
        return page_in_scope(request, ({"id": group.id, "name": group.name, **common} for group in groups.values()))
