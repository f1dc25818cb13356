"""Names a front end on any platform, as take_from does. Pure."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from .._errors import BadInput
from .._names import split_list

MOST_PLACES = 1000


class Platform(Enum):
    CONTAINER_APPS = "container_apps"
    APP_SERVICE = "app_service"
    APPLICATION_GATEWAY = "application_gateway"
    CERTIFICATE_MANAGER = "certificate_manager"

    @property
    def is_azure(self) -> bool:
        return self is not Platform.CERTIFICATE_MANAGER


_AZURE_TYPES = {
    Platform.CONTAINER_APPS: "Microsoft.App/containerApps",
    Platform.APP_SERVICE: "Microsoft.Web/sites",
    Platform.APPLICATION_GATEWAY: "Microsoft.Network/applicationGateways",
}
_NOUNS = {
    Platform.CONTAINER_APPS: "container app",
    Platform.APP_SERVICE: "app",
    Platform.APPLICATION_GATEWAY: "gateway",
    Platform.CERTIFICATE_MANAGER: "certificate map",
}


@dataclass(frozen=True)
class Place:
    """A front end. An empty `scope` is the subscription or project of the credentials."""

    platform: Platform
    scope: str  # the subscription or project
    group: str  # empty on Google, and where the user gave only a name
    name: str
    slot: str = ""  # empty for production

    def __str__(self) -> str:
        path = "/".join(filter(None, (self.group if self.platform.is_azure else self.scope, self.name, self.slot)))
        return f"{_NOUNS[self.platform]} {path}"

    @property
    def id(self) -> str:
        """The cloud's own id where all its parts are known, else a short form. take_from reads both."""
        if not self.platform.is_azure and self.scope:
            return f"projects/{self.scope}/locations/global/certificateMaps/{self.name}"
        if not (self.scope and self.group):
            return f"{self.platform.value}:{'/'.join(filter(None, (self.group, self.name, self.slot)))}"
        group, slot = f"/subscriptions/{self.scope}/resourceGroups/{self.group}", self.slot and f"/slots/{self.slot}"
        return f"{group}/providers/{_AZURE_TYPES[self.platform]}/{self.name}{slot}"

    def is_same(self, other: Place) -> bool:
        return self.id.lower() == other.id.lower()


_PART = r"(?!\.+(?:/|$))[\w().:-]+"  # never dots alone. A project's id may have a colon


def _form(template: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\{(\w+)\}", lambda field: f"(?P<{field[1]}>{_PART})", template), re.IGNORECASE)


_IN_GROUP = "/?subscriptions/{scope}/resourceGroups/{group}/providers/"
_IDS = {platform: _form(f"{_IN_GROUP}{kind}/{{name}}") for platform, kind in _AZURE_TYPES.items()} | {
    Platform.APP_SERVICE: _form(_IN_GROUP + "Microsoft.Web/sites/{name}(?:/slots/{slot})?"),
    Platform.CERTIFICATE_MANAGER: _form(
        "(?://certificatemanager.googleapis.com)?/?projects/{scope}/locations/global/certificateMaps/{name}"
    ),
}
_SHORT_FORMS = dict.fromkeys(_AZURE_TYPES, _form("/?(?:{group}/)?{name}")) | {
    Platform.APP_SERVICE: _form("/?(?:{group}/)?{name}(?:/{slot})?"),
    Platform.CERTIFICATE_MANAGER: _form("/?(?:{scope}/)?{name}"),
}


def parse_places(given: Sequence[str], own: Platform) -> list[Place]:
    """The entries of take_from, each once. One that names no platform is on the role's `own`."""
    texts = split_list(given)
    if len(texts) > MOST_PLACES:
        raise BadInput(f"take_from has {len(texts)} entries; the limit is {MOST_PLACES}.")
    return list(dict.fromkeys(_parse(text, own) for text in texts))


def _parse(text: str, own: Platform) -> Place:
    tidy = text.lower().rstrip("/")
    prefix, _colon, rest = tidy.partition(":")
    named = next((platform for platform in Platform if platform.value == prefix), None)
    forms = [(named, _SHORT_FORMS[named])] if named else [*_IDS.items(), (own, _SHORT_FORMS[own])]
    for platform, form in forms:
        found = form.fullmatch(rest if named else tidy)
        parts = found.groupdict("") if found else {}
        if parts and not any(":" in part for key, part in parts.items() if key != "scope"):
            slot = "" if parts.get("slot") == "production" else parts.get("slot", "")
            return Place(platform, parts.get("scope", ""), parts.get("group", ""), parts["name"], slot)
    raise BadInput(
        f"take_from has {text[:200]!r}. Give the id of a container app, a web app or slot, a gateway or a certificate "
        f"map; or group/name, perhaps after one of {', '.join(f'{platform.value}:' for platform in Platform)}"
    )
