"""Resource Manager's own API for the tags of a resource."""

from __future__ import annotations

from urllib.parse import unquote

from ...web import Request, Response, route
from .arm import SUB, ArmService, arm_error

_TAGS = "/providers/Microsoft.Resources/tags/default"
_MOST_TAGS = 50


class Tags(ArmService):
    section = "tags"

    @route("PATCH", f"{SUB}/resourceGroups/.+{_TAGS}")
    def patch(self, request: Request) -> Response:
        resource, body = unquote(request.path[: -len(_TAGS)]), request.json() or {}
        given, operation = (body.get("properties") or {}).get("tags") or {}, body.get("operation")
        found = (service.tags_of(resource.lower()) for service in self.world.services(ArmService))
        tags = next((each for each in found if each is not None), None)
        if tags is None:
            raise arm_error(404, "ResourceNotFound", f"The resource '{resource}' was not found.")
        outcomes = {
            "Replace": given,
            "Merge": tags | given,
            "Delete": {name: value for name, value in tags.items() if given.get(name) != value},
        }
        if operation not in outcomes:
            raise arm_error(400, "InvalidRequestContent", f"The operation '{operation}' is not valid.")
        if len(outcomes[operation]) > _MOST_TAGS:
            raise arm_error(400, "InvalidTag", f"A resource can have at most {_MOST_TAGS} tags.")
        tags.clear()
        tags.update(outcomes[operation])
        names = {"id": request.path, "name": "default", "type": "Microsoft.Resources/tags"}
        return Response(200, {**names, "properties": {"tags": tags}})
