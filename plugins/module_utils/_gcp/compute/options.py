"""The options of a rotation, checked and normalised."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..._dns.resolver import DNS_SPEC
from ..._errors import BadInput
from ..._https.visit import VISIT_SPEC
from ..._names import PURGE_SPEC, host_names, split_list
from ..._task import STATE_SPEC, TIMEOUT_SPEC, UNREADY_SPEC, WAIT_SPEC, Json, Task
from ..auth import GCP_SPEC
from .model import HTTPS, SSL

_LIST: Json = {"type": "list", "elements": "str"}
_MOST_RESOURCES = 100

PROXIES_SPEC: Json = {"target_https_proxies": _LIST, "target_ssl_proxies": _LIST}
ROTATE_SPEC: Json = {
    "name": {"type": "str", "required": True},
    "domains": _LIST,
    "replaces": _LIST,
    "settle_time": {"type": "int", "default": 1800},
    "drain_time": {"type": "int", "default": 600},
    **PROXIES_SPEC,
    **STATE_SPEC,
    **WAIT_SPEC,
    **VISIT_SPEC,
    **PURGE_SPEC,
    **TIMEOUT_SPEC,
    **UNREADY_SPEC,
    **DNS_SPEC,
    **GCP_SPEC,
}


@dataclass(frozen=True)
class Wanted:
    name: str
    domains: tuple[str, ...] | None  # None: omitted, which with state absent means the whole certificate
    proxies: tuple[str, ...]  # keys
    replaces: tuple[str, ...] = ()
    present: bool = True
    purge: bool = False
    max_removals: int = 10

    @property
    def adding(self) -> tuple[str, ...]:
        return self.domains or () if self.present else ()

    @property
    def asks_nothing(self) -> bool:
        """An empty list to remove, which must not set an unfinished rotation going either."""
        return not self.present and self.domains == ()

    @classmethod
    def from_options(cls, task: Task, project: str) -> Wanted:
        params, domains = task.params, task.list_option("domains")
        for option in ("settle_time", "drain_time", "max_removals"):
            if params[option] < 0:
                raise BadInput(f"{option} is {params[option]}; give 0 or more.")
        present = params["state"] == "present"
        if params["purge"] and not present:
            raise BadInput("purge goes with state: present. With state: absent, list the domains to remove.")
        if params["purge"]:
            task.refuse_null_entries("domains")
        return cls(
            _resource_name(params["name"], "sslCertificates", project),
            None if domains is None else tuple(host_names(domains)),
            named_proxies(params, project),
            _resource_names(params["replaces"], "sslCertificates", project),
            present,
            params["purge"],
            params["max_removals"],
        )


def proxy_keys(kind: str, given: Iterable[object] | None, project: str) -> tuple[str, ...]:
    return tuple(f"{kind}/{name}" for name in _resource_names(given, kind, project))


def named_proxies(params: Json, project: str) -> tuple[str, ...]:
    options = {HTTPS: params["target_https_proxies"], SSL: params["target_ssl_proxies"]}
    return tuple(f"{kind}/{name}" for kind, given in options.items() for name in _resource_names(given, kind, project))


def _resource_names(items: Iterable[object] | None, collection: str, project: str) -> tuple[str, ...]:
    given = split_list(items)
    if len(given) > _MOST_RESOURCES:
        raise BadInput(f"{len(given)} {collection} were given; the limit is {_MOST_RESOURCES} for one task.")
    return tuple(dict.fromkeys(_resource_name(text, collection, project) for text in given))


def _resource_name(text: str, collection: str, project: str) -> str:
    link = rf"(?:https://[a-z.]+/compute/\w+/)?projects/{re.escape(project)}/global/{collection.lower()}/"
    if not (found := re.fullmatch(rf"(?:{link})?([a-z](?:[-a-z0-9]{{0,61}}[a-z0-9])?)", text.lower())):
        raise BadInput(
            f"{text[:200]!r} is not the name of, or a link to, one of the global {collection} of project {project}. "
            "A name has up to 63 letters, digits and hyphens, starts with a letter and does not end with a hyphen."
        )
    return found[1]
