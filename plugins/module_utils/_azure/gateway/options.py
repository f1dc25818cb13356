"""The `sites` option: its spec, and its checked and normalised form."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ..._errors import BadInput
from ..._names import host_name, host_names, split_list
from ..._task import Json, Task
from ..vault_urls import secret_url
from .marks import PATH_NAME, SITE_NAME

MAX_SITES = 200
MAX_PRIORITY = 20000
MAX_HOST_NAMES = 5
_MAX_PATHS = 100
_MAX_ADDRESSES = 1200
_DAY = 86400
_URL = re.compile(r"(?:(https?)://)?([^/?#]*)(.*)", re.IGNORECASE)

_TEXT: Json = {"type": "str"}
_NUMBER: Json = {"type": "int"}
_TEXTS: Json = {"type": "list", "elements": "str"}
_BACKEND: Json = {
    "type": "dict",
    "options": {
        "addresses": {**_TEXTS, "required": True},
        "port": _NUMBER,
        "protocol": _TEXT,
        "host_name": _TEXT,
        "override_path": _TEXT,
        "timeout": {"type": "int", "default": 30},
        "probe": {
            "type": "dict",
            "options": {
                "path": {"type": "str", "default": "/"},
                "host": _TEXT,
                "interval": {"type": "int", "default": 30},
                "timeout": _NUMBER,
                "threshold": {"type": "int", "default": 3},
                "status_codes": _TEXTS,
            },
        },
    },
}
SITES_SPEC: Json = {
    "type": "list",
    "elements": "dict",
    "required": True,
    "options": {
        "name": {"type": "str", "required": True},
        "host_names": _TEXTS,
        "key_vault_secret_id": {"type": "str", "no_log": False},
        "backend": _BACKEND,
        "paths": {
            "type": "list",
            "elements": "dict",
            "options": {
                "name": {"type": "str", "required": True},
                "paths": {**_TEXTS, "required": True},
                "backend": {**_BACKEND, "required": True},
            },
        },
        "priority": _NUMBER,
        "redirect_http": {"type": "bool"},
        "frontend": _TEXT,
    },
}


@dataclass(frozen=True)
class Probe:
    path: str
    host: str | None
    interval: int
    timeout: int
    threshold: int
    status_codes: tuple[str, ...] | None = None  # None leaves them as they are


@dataclass(frozen=True)
class Backend:
    addresses: tuple[str, ...]
    port: int = 443
    protocol: str = "Https"
    host_name: str | None = None
    override_path: str | None = None
    timeout: int = 30
    probe: Probe | None = None


@dataclass(frozen=True)
class Route:
    name: str
    paths: tuple[str, ...]
    backend: Backend


@dataclass(frozen=True)
class Site:
    """None leaves that side of the site as it is."""

    name: str
    host_names: tuple[str, ...] | None = None
    secret_id: str | None = None
    backend: Backend | None = None
    routes: tuple[Route, ...] | None = None
    priority: int | None = None
    redirect_http: bool | None = None
    frontends: tuple[str, ...] | None = None


def parse_sites(task: Task) -> list[Site]:
    items, present = task.params["sites"], task.params["state"] == "present"
    if len(items) > MAX_SITES:
        raise BadInput(f"{len(items)} sites were given; the limit is {MAX_SITES}, and a gateway serves at most 100.")
    sites: dict[str, Site] = {}
    for item, typed in zip(items, _as_typed(task.typed.get("sites"), len(items)), strict=True):
        name = item["name"].lower()
        with about(f"Site {name[:60]!r}"):
            if not SITE_NAME.fullmatch(name):
                raise BadInput("a name is up to 40 letters, digits, dots, hyphens or underscores.")
            _refuse_null_entries(typed)
            site = _site(name, item) if present else _leaving(name, item, typed)
            if sites.setdefault(name, site) != site:
                raise BadInput("it is given twice, with different settings.")
    return list(sites.values())


@contextmanager
def about(item: str) -> Iterator[None]:
    """Say which item of a list is at fault."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{item}: {error}") from None


def _as_typed(raw: object, count: int) -> list[Json]:
    typed = raw if isinstance(raw, list) and len(raw) == count else [{}] * count
    return [item if isinstance(item, dict) else {} for item in typed]


def _refuse_null_entries(typed: Json) -> None:
    """Each list of a site is the whole set, and a null is a look-up that found nothing."""
    for option, value in typed.items():
        for entry in value if isinstance(value, list) else [value or ""]:
            if entry is None:
                raise BadInput(f"{option} has a null entry, so what it stood for would go. Check its variable.")
            if isinstance(entry, dict):
                _refuse_null_entries(entry)


def _leaving(name: str, item: Json, typed: Json) -> Site:
    """With `host_names`, only those go."""
    if hosts := tuple(host_names(item["host_names"])):
        return Site(name, hosts)
    if "host_names" in typed or item["host_names"] is not None:
        raise BadInput("host_names is empty. Give the names to remove, or leave it out to remove the whole site.")
    if "paths" in typed or item["paths"] is not None:
        raise BadInput(
            "state: absent does not remove single paths. For that, use state: present with the paths that stay. "
            "To remove the whole site, leave paths out or give all its host_names."
        )
    return Site(name)


def _site(name: str, item: Json) -> Site:
    hosts = None if item["host_names"] is None else tuple(host_names(item["host_names"]))
    if hosts is not None and not 1 <= len(hosts) <= MAX_HOST_NAMES:
        raise BadInput(f"host_names has {len(hosts)} names, but a listener takes 1 to {MAX_HOST_NAMES}.")
    if len(frontends := tuple(dict.fromkeys(each.lower() for each in split_list([item["frontend"]])))) > 2:
        raise BadInput(f"frontend has {len(frontends)} names; give one or two.")
    return Site(
        name,
        hosts,
        item["key_vault_secret_id"] and secret_url(item["key_vault_secret_id"], "key_vault_secret_id").url,
        item["backend"] and _backend(item["backend"]),
        None if item["paths"] is None else _routes(item["paths"]),
        None if item["priority"] is None else _within("priority", item["priority"], MAX_PRIORITY),
        item["redirect_http"],
        frontends or None,
    )


def _routes(items: Sequence[Json]) -> tuple[Route, ...]:
    if len(items) > _MAX_PATHS:
        raise BadInput(f"paths has {len(items)} entries; Azure's limit is {_MAX_PATHS}.")
    routes: dict[str, Route] = {}
    for item in items:
        name = item["name"].lower()
        with about(f"path {name[:60]!r}"):
            if not PATH_NAME.fullmatch(name):
                raise BadInput("a name is up to 30 letters and digits, with hyphens or underscores between them.")
            if name in routes:
                raise BadInput("it is given twice.")
            routes[name] = Route(name, _patterns(item["paths"], list(routes.values())), _backend(item["backend"]))
    return tuple(routes.values())


def _patterns(texts: Sequence[str], earlier: Sequence[Route]) -> tuple[str, ...]:
    patterns = tuple({pattern.lower(): pattern for pattern in split_list(texts)}.values())
    if not 1 <= len(patterns) <= _MAX_PATHS:
        raise BadInput(f"paths has {len(patterns)} patterns; give 1 to {_MAX_PATHS}, such as /shop/*.")
    taken = [(route.name, pattern.lower()) for route in earlier for pattern in route.paths]
    for pattern in patterns:
        if not re.fullmatch(r"/[^*?#]*\*?", pattern):
            raise BadInput(f"{pattern[:100]!r} must start with /, hold no ? or #, and have a * only at its end.")
        for name, other in taken:
            if other == pattern.lower() or (other.endswith("*") and pattern.lower().startswith(other[:-1])):
                raise BadInput(
                    f"{pattern} would get no traffic, since {other} of the path {name} comes first. "
                    "List the more specific path first."
                )
    return patterns


def _backend(item: Json) -> Backend:
    texts = split_list(item["addresses"])
    if not 1 <= len(texts) <= _MAX_ADDRESSES:
        raise BadInput(f"the backend has {len(texts)} addresses; give 1 to {_MAX_ADDRESSES}.")
    if (item["protocol"] or "http").lower() not in ("http", "https"):
        raise BadInput(f"the backend's protocol is {item['protocol'][:20]!r}; give http or https.")
    said = {each.lower() for each in (item["protocol"], *(_split_url(text)[0] for text in texts)) if each}
    if len(said) > 1:
        raise BadInput("the backend's addresses and protocol ask for both http and https; a backend has one.")
    protocol = next(iter(said), "https" if item["port"] in (None, 443, 8443) else "http").capitalize()
    default_port = 443 if protocol == "Https" else 80
    return Backend(
        tuple(dict.fromkeys(map(_address, texts))),
        default_port if item["port"] is None else _within("the backend's port", item["port"], 65535),
        protocol,
        item["host_name"] and _address(item["host_name"]),
        item["override_path"] and _path("override_path", item["override_path"]),
        _within("the backend's timeout", item["timeout"], _DAY),
        item["probe"] and _probe(item["probe"]),
    )


def _probe(item: Json) -> Probe:
    interval = _within("the probe's interval", item["interval"], _DAY)
    timeout = min(interval, 30) if item["timeout"] is None else item["timeout"]
    return Probe(
        _path("the probe's path", item["path"] or "/"),
        item["host"] and _address(item["host"]),
        interval,
        _within("the probe's timeout, which can't be longer than its interval,", timeout, interval),
        _within("the probe's threshold", item["threshold"], 20),
        None if item["status_codes"] is None else _status_codes(item["status_codes"]),
    )


def _status_codes(items: Sequence[str]) -> tuple[str, ...]:
    texts = split_list(re.sub(r"\s*[-\u2013]\s*", "-", item) for item in items)
    for text in texts:
        if not re.fullmatch(r"[1-5][0-9]{2}(-[1-5][0-9]{2})?", text) or text[:3] > text[-3:]:
            raise BadInput(f"the probe's status_codes has {text[:20]!r}; give codes or ranges, such as 200-399, 401.")
    return tuple(dict.fromkeys(texts)) or ("200-399",)


def _split_url(text: str) -> tuple[str, ...]:
    """The scheme, the host and the rest, each perhaps empty."""
    found = _URL.match(text)
    return found.groups("") if found else ("", text, "")


def _address(text: str) -> str:
    _scheme, host, rest = _split_url(text)
    if "*" in host or ":" in host or rest not in ("", "/"):
        raise BadInput(f"{text[:100]!r} must be one host name or IPv4 address, with no port or path.")
    try:
        return str(ipaddress.IPv4Address(host))
    except ValueError:
        return host_name(text)


def _path(what: str, text: str) -> str:
    if not re.fullmatch(r"/\S*", text):
        raise BadInput(f"{what} is {text[:100]!r}; it must start with / and hold no space.")
    return text


def _within(what: str, value: int | None, most: int) -> int:
    if value is None or not 1 <= value <= most:
        raise BadInput(f"{what} is {value}; give a number from 1 to {most}.")
    return value
