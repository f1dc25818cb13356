"""The findings of an earlier audit, so that a nightly job fails only on what is new."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from .._errors import BadInput
from .._task import Json

FORMAT = 1  # of audit.json

_IDENTITY = ("severity", "code", "resource", "subject")
_ALERT_DAYS = (14, 7, 3, 1)  # an expiry is news again with this few days left
# Reports are stored, and this is the only place where an AWX artifact has the day.
_EXPIRY_DAY = re.compile(r"expires on (\d{4}-\d\d-\d\d)")
# By the code of a Google proxy's finding, those that release 1.1 gave it.
_FORMER_CODES = {
    "certificate_failed": ("provisioning_failed",),
    "validation_failed": ("not_visible", "caa_lookup_failed"),
}


def codes_of(finding: Json) -> tuple[str, ...]:
    """Its code, and those under which a stored baseline or list of findings to ignore may have it."""
    former = _FORMER_CODES.get(finding["code"], ()) if finding["resource"].startswith("proxy ") else ()
    return (finding["code"], *former)


class Baseline:
    """What was already reported, and how urgent it was then."""

    def __init__(self, reports: list[Json]) -> None:
        self._urgency: dict[tuple[str, ...], int] = {}
        for report in reports:
            for finding in report["findings"]:
                key = _identity(finding)
                self._urgency[key] = max(self._urgency.get(key, 0), _urgency(finding, report.get("checked_at")))

    def is_new(self, finding: Json, checked_at: str) -> bool:
        known = (self._urgency.get(_identity(finding | {"code": code})) for code in codes_of(finding))
        before = next((urgency for urgency in known if urgency is not None), None)
        return before is None or _urgency(finding, checked_at) > before


def _identity(finding: Json) -> tuple[str, ...]:
    """The wording is left out, as it holds dates and addresses that change."""
    return tuple(str(finding[key]) for key in _IDENTITY)


def _urgency(finding: Json, checked_at: str | None) -> int:
    """How many of the alert days an expiring certificate has reached. For any other finding, none."""
    expiry = _EXPIRY_DAY.search(finding.get("found", ""))
    if finding["code"] != "certificate_expiring" or not expiry or not checked_at:
        return 0
    days_left = (date.fromisoformat(expiry[1]) - date.fromisoformat(checked_at[:10])).days
    return sum(days_left <= days for days in _ALERT_DAYS)


def read_baseline(baseline: object, directory: str) -> Baseline:
    """`baseline` is a path from `directory`, or a report or an AWX artifact, as data or as JSON text."""
    what = "audit_baseline"
    try:
        if isinstance(baseline, str):
            text: str | bytes = baseline.strip()
            if baseline.strip()[:1] not in ("", "{"):
                path = Path(directory, Path(baseline.strip()).expanduser())
                what, text = f"The baseline {path}", path.read_bytes()
            baseline = json.loads(text) if text.strip() else None
        return Baseline(list(_reports(baseline or {}, what)))
    except FileNotFoundError:
        return Baseline([])
    except OSError as error:
        raise BadInput(f"{what} can't be read: {error.strerror}.") from None
    except (ValueError, TypeError, KeyError, AttributeError, RuntimeError):
        raise BadInput(f"{what} is neither an audit.json nor the AWX artifact of an audit.") from None


def _reports(document: Any, what: str) -> Iterator[Json]:
    """An artifact holds one report for each scope, and a job's artifacts hold those under `audit`."""
    if isinstance(document.get("findings"), list):
        if document.get("format", FORMAT) != FORMAT:
            raise BadInput(f"{what} has format {document['format']}; this release reads {FORMAT}.")
        yield document
        return
    parts = [document["audit"]] if "audit" in document else document.values()
    for part in parts:
        yield from _reports(part, what)
