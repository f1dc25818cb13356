"""The App Service calls that the collection makes, for one function app or one of its slots.

They go through ARM's pipeline. azure-mgmt-web takes a third of a run to import, has no refresh, raises on the 202 of an
app on Container Apps, and reads one shape of the statuses as empty.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import quote

from ..._errors import BadInput, CloudError, Failure
from ..._task import Json
from ..._wait import wait_for
from ..arm import SEND_ONCE, Arm, dig, same_id, segment
from ..ids import ResourceId
from .model import Site
from .references import Kind, label_of, parse_reference

APP_SPEC: Json = {
    "resource_group": {"type": "str", "required": True},
    "app": {"type": "str", "required": True},
    "slot": {"type": "str"},
}

_KIND = "Microsoft.Web/sites"
_STICKY = "/config/slotConfigNames"
_SITE_API = "2023-12-01"
_IDENTITY_API = "2023-01-31"
_STATUS_API = "2022-03-01"
_STATUSES = "/config/configreferences"
_SHORTEST_SECRET = 6
_NO_RIGHT = ("AuthorizationFailed", "Forbidden")


class FunctionApp:
    """One app or slot. `kinds` are the lists that `settings` covers; `refetched` is set once we cause a new fetch."""

    def __init__(
        self, arm: Arm, group: str, name: str, slot: str | None = None, kinds: Sequence[Kind] = tuple(Kind)
    ) -> None:
        if any("/" in part or not part.strip(".") for part in (group, name, slot or "production")):
            raise BadInput("resource_group, app and slot take names, such as prod and orders, not ids or paths.")
        self.arm, self.group, self.name, self.kinds = arm, group, name, kinds
        self.slot = None if same_id(slot, "production") else slot
        self.suffix = arm.cloud.vault_suffix
        self._production = arm.path(group, _KIND, name)
        self.id = self._production + (f"/slots/{segment(self.slot)}" if self.slot else "")
        self.label = f"function app {name}" + (f" (slot {self.slot})" if self.slot else "")
        self.refetched = False

    def production(self) -> FunctionApp:
        return FunctionApp(self.arm, self.group, self.name, None, self.kinds)

    def site(self) -> Site:
        return Site(self.arm.request(f"read {self.label}", "GET", self.id, _SITE_API).body)

    def principal_of(self, identity: str) -> str | None:
        """The principal id of a user-assigned identity, attached or not. None if Azure does not show it to us."""
        try:
            reply = self.arm.request(f"read the identity {identity}", "GET", quote(identity), _IDENTITY_API)
        except CloudError:
            return None
        principal: str | None = dig(reply.body, "properties", "principalId")
        return principal

    def patch(self, body: Json) -> bool:
        """Change the app's identities, which restarts it. False if the change was only accepted."""
        action, self.refetched = f"change the identity of {self.label}", True
        return self.arm.request(action, "PATCH", self.id, _SITE_API, body, **SEND_ONCE).status != 202

    def family(self) -> list[FunctionApp]:
        """The production app and all its slots."""
        slots = self.arm.request_list(f"list the slots of {self.name}", f"{self._production}/slots", _SITE_API)
        names = [None, *(ResourceId.parse(slot["id"]).child for slot in slots)]
        return [FunctionApp(self.arm, self.group, self.name, slot, self.kinds) for slot in names]

    def config(self, kind: Kind) -> Json:
        """One list as Azure has it, with every value in clear. This is a POST, and Reader may not make it."""
        action = f"list {self.describe(kind)}"
        held = self.arm.request(action, "POST", f"{self.id}/config/{kind.value}/list", _SITE_API).body.get("properties")
        if not isinstance(held, dict):  # written back, "no settings" would erase them all
            raise Failure("cloud_refused", f"Could not {action}: Azure's answer held no list. Run again.")
        return held

    def settings(self) -> dict[str, str]:
        """Every value, by label."""
        return {label: text for kind in self.kinds for label, text in values_in(kind, self.config(kind)).items()}

    def replace_config(self, kind: Kind, held: Json, timeout: float) -> None:
        """Replaces the whole list, and restarts the app."""
        what, url, self.refetched = self.describe(kind), f"{self.id}/config/{kind.value}", True
        with hiding(values_in(kind, held).values()):
            reply = self.arm.request(f"write {what}", "PUT", url, _SITE_API, {"properties": held}, **SEND_ONCE)
        if reply.status == 202:  # how an app hosted on Container Apps says yes
            wait_for(lambda: self.config(kind) == held or None, f"the write to {what}", timeout)

    def describe(self, kind: Kind) -> str:
        return f"the {'settings' if kind is Kind.SETTINGS else 'connection strings'} of {self.label}"

    def sticky(self) -> Json:
        """The three lists of names that stay with their slot. They are kept on the production app."""
        reply = self.arm.request(f"read the sticky names of {self.name}", "GET", self._production + _STICKY, _SITE_API)
        return reply.body.get("properties") or {}

    def replace_sticky(self, lists: Json) -> None:
        action = f"write the sticky names of {self.name}"
        self.arm.request(action, "PUT", self._production + _STICKY, _SITE_API, {"properties": lists}, **SEND_ONCE)

    def reference_entries(self, kind: Kind) -> dict[str, Json]:
        """Azure's word on each reference, by name."""
        action = f"read the status of the references of {self.label}"
        try:
            pages = [self.arm.request(action, "GET", f"{self.id}{_STATUSES}/{kind.value}", _STATUS_API).body]
        except CloudError as error:
            if error.status == 404 and kind is Kind.CONNECTIONS:
                return {}
            raise
        while link := pages[-1].get("nextLink"):
            pages.append(self.arm.request(action, "GET", link).body)
        return _entries_in(pages)

    def refresh(self) -> None:
        action, self.refetched = f"refresh the references of {self.label}", True
        self.arm.request(action, "POST", f"{self.id}{_STATUSES}/appsettings/refresh", _STATUS_API)


def _entries_in(pages: list[Json]) -> dict[str, Json]:
    """The statuses come as a list, or as a map that has each a second time with a prefix."""
    entries = {item["name"]: item.get("properties") or {} for page in pages for item in page.get("value") or ()}
    entries.update(dig(pages[0], "properties", "keyToReferenceStatuses") or {})
    repeats = {f"APPSETTING_{name}" for name in entries}
    return {name: entry for name, entry in entries.items() if name not in repeats}


def values_in(kind: Kind, held: Json) -> dict[str, str]:
    """The values of one list, by label."""
    if kind is Kind.SETTINGS:
        return held
    return {label_of(kind, name): dig(entry, "value") or "" for name, entry in held.items()}


def types_in(connections: Json) -> dict[str, str]:
    """The types in the list of connection strings, by label."""
    return {label_of(Kind.CONNECTIONS, name): entry["type"] for name, entry in connections.items()}


def function_apps(arm: Arm, group: str) -> list[FunctionApp]:
    """Every function app in a resource group, and every slot of each. Only GETs."""
    path = f"{arm.group_path(group)}/providers/{_KIND}"
    found: list[FunctionApp] = []
    for site in arm.request_list(f"list the function apps in {group}", path, _SITE_API):
        if "functionapp" in (site.get("kind") or "").lower():
            app = FunctionApp(arm, group, site["name"])
            found += [app] if Site(site).slotless else app.family()
    return found


@contextmanager
def hiding(values: Iterable[str]) -> Iterator[None]:
    """Take `values`, and their parts, out of the answer that an error quotes.

    Not `Task.conceal`: that would also blank harmless values, such as the app's name, all over the result.
    """
    try:
        yield
    except Failure as error:
        if isinstance(error, CloudError) and error.code in _NO_RIGHT:  # it names a scope, and quotes no body
            raise
        action, colon, answer = str(error).partition(": ")
        for piece in _secret_pieces(values):
            answer = answer.replace(piece, "********")
        error.args = (action + colon + answer,)
        raise


def _secret_pieces(values: Iterable[str]) -> list[str]:
    """Each plain value, its `key=value` parts and their values, longest first."""
    pieces: set[str] = set()
    for value in values:
        if not value or parse_reference(value, ""):
            continue
        pieces.add(" ".join(value.split()))
        for part in re.split(r"[;&\s\"]+", value):
            pieces.update((part, part.partition("=")[2]))
    return sorted((piece for piece in pieces if len(piece) >= _SHORTEST_SECRET), key=len, reverse=True)
