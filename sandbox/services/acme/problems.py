"""ACME's errors: the problem documents of RFC 8555, section 6.7, with the statuses that Let's Encrypt gives them."""

from __future__ import annotations

from ...web import Json, Refusal

_STATUSES = {"unauthorized": 403, "caa": 403, "orderNotReady": 403, "externalAccountRequired": 403}
_STATUSES |= {"alreadyReplaced": 409, "rateLimited": 429}


class Problem(Refusal):
    def __init__(self, kind: str, detail: str, status: int = 0, headers: dict[str, str] | None = None) -> None:
        status = status or _STATUSES.get(kind, 400)
        self.document: Json = {"type": f"urn:ietf:params:acme:error:{kind}", "detail": detail, "status": status}
        super().__init__(status, self.document, {"Content-Type": "application/problem+json", **(headers or {})})


def not_found(detail: str) -> Problem:
    return Problem("malformed", detail, 404)
