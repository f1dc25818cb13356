"""The options of a rotation, checked and normalised."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..._dns.resolver import DNS_SPEC
from ..._errors import BadInput
from ..._https.options import RunOptions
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
    "remove_certificate": {"type": "bool", "default": False},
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
class _Proxies:
    target_https_proxies: tuple[str, ...] = ()
    target_ssl_proxies: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Given:
    name: str
    replaces: tuple[str, ...] = ()
    remove_certificate: bool = False
    settle_time: int = 1800
    drain_time: int = 600


@dataclass(frozen=True)
class Wanted:
    name: str
    domains: tuple[str, ...]
    proxies: tuple[str, ...]  # keys
    replaces: tuple[str, ...] = ()
    present: bool = True
    purge: bool = False
    max_removals: int = 10
    remove_certificate: bool = False
    settle_time: int = 1800
    drain_time: int = 600

    @property
    def adding(self) -> tuple[str, ...]:
        return self.domains if self.present else ()

    @property
    def asks_nothing(self) -> bool:
        """An empty list to remove, which must not set an unfinished rotation going either."""
        return not (self.present or self.domains or self.remove_certificate)

    @property
    def removes_names(self) -> bool:
        return self.purge if self.present else not self.asks_nothing

    @classmethod
    def from_task(cls, task: Task, project: str) -> Wanted:
        given, run, listed = task.options(_Given), task.options(RunOptions), task.list_option("domains")
        domains = tuple(host_names(listed))
        if given.remove_certificate and not run.absent:
            raise BadInput("remove_certificate goes with state: absent.")
        if given.remove_certificate and domains:
            raise BadInput("remove_certificate removes every name. Give either that or the domains to remove.")
        if run.absent and listed is None and not given.remove_certificate:
            raise BadInput("Give the domains to remove, or remove_certificate: true for the whole certificate.")
        if run.purges:
            task.refuse_null_entries("domains")
        return cls(
            name=_resource_name(given.name, "sslCertificates", project),
            domains=domains,
            proxies=named_proxies(task, project),
            replaces=_resource_names(given.replaces, "sslCertificates", project),
            present=not run.absent,
            purge=run.purges,
            max_removals=run.max_removals,
            remove_certificate=given.remove_certificate,
            settle_time=given.settle_time,
            drain_time=given.drain_time,
        )


def proxy_keys(kind: str, given: Iterable[object] | None, project: str) -> tuple[str, ...]:
    return tuple(f"{kind}/{name}" for name in _resource_names(given, kind, project))


def named_proxies(task: Task, project: str) -> tuple[str, ...]:
    given = task.options(_Proxies)
    return proxy_keys(HTTPS, given.target_https_proxies, project) + proxy_keys(SSL, given.target_ssl_proxies, project)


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
