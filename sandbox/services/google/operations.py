"""Compute's writes: each answers with an operation, and takes effect or fails when that ends."""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Callable
from http import HTTPStatus

from ...service import Surroundings
from ...web import Json, Refusal, Request, Response
from .oauth import ACCOUNT
from .resources import LINKS, Project, Resource, new_id, timestamp


def start(
    world: Surroundings,
    project: Project,
    request: Request,
    kind: str,
    target: Resource,
    check: Callable[[], None],
    effect: Callable[[], None],
) -> Response:
    """`check` raises a Refusal for a conflict with the state: in the reply or the operation, as the switch says."""
    request_id = request.query.get("requestId")
    for earlier in project.operations.values() if request_id else ():
        if earlier.get("clientOperationId") == request_id:
            return Response(200, earlier)
    if not world.switches["google_errors_in_operation"]:
        check()
    name = "-".join(("operation", str(int(world.now() * 1000)), *(secrets.token_hex(size) for size in (6, 4, 4))))
    operation = project.operations[name] = {
        "kind": "compute#operation",
        "id": new_id(),
        "name": name,
        **({"clientOperationId": request_id} if request_id else {}),
        "operationType": kind,
        "targetLink": LINKS + target.path,
        "targetId": target.id,
        "status": "RUNNING",
        "user": ACCOUNT,
        "progress": 0,
        "insertTime": timestamp(world.now()),
        "startTime": timestamp(world.now()),
        "selfLink": LINKS + project.path("operations", name),
    }

    def end() -> None:
        try:
            check()
            effect()
        except Refusal as refusal:
            operation.update(_failure(refusal.response))
            if world.switches["google_failed_operation_keeps_running"]:
                return
        operation.update(status="DONE", progress=100, endTime=timestamp(world.now()))

    world.later("google_operation", end)
    return Response(200, operation)


def _failure(response: Response) -> Json:
    error = json.loads(response.body)["error"]["errors"][0]
    code = re.sub("(?=[A-Z])", "_", error["reason"]).upper()
    return {
        "error": {"errors": [{"code": code, "message": error["message"]}]},
        "httpErrorStatusCode": response.status,
        "httpErrorMessage": HTTPStatus(response.status).phrase.upper(),
    }
