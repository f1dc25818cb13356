"""The options of a certificate map, checked and normalised."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..._dns.resolver import DNS_SPEC
from ..._errors import BadInput
from ..._https.options import RunOptions
from ..._https.visit import VISIT_SPEC
from ..._names import PURGE_SPEC, PURGE_WAIT_SPEC, host_names
from ..._task import STATE_SPEC, TIMEOUT_SPEC, UNREADY_SPEC, WAIT_SPEC, Json, Task
from ..auth import GCP_SPEC
from ..compute.model import HTTPS
from ..compute.options import proxy_keys

_LIST: Json = {"type": "list", "elements": "str"}

CERTMAP_SPEC: Json = {
    "name": {"type": "str", "required": True},
    "domains": _LIST,
    "target_https_proxies": _LIST,
    "settle_time": {"type": "int", "default": 1800},
    "drain_time": {"type": "int", "default": 1800},
    "remove_map": {"type": "bool", "default": False},
    **STATE_SPEC,
    **PURGE_SPEC,
    **PURGE_WAIT_SPEC,
    **WAIT_SPEC,
    **TIMEOUT_SPEC,
    **UNREADY_SPEC,
    **DNS_SPEC,
    **VISIT_SPEC,
    **GCP_SPEC,
}


@dataclass(frozen=True)
class _Given:
    name: str
    target_https_proxies: tuple[str, ...] = ()
    remove_map: bool = False
    settle_time: int = 1800
    drain_time: int = 1800


@dataclass(frozen=True)
class Wanted:
    map: str
    domains: tuple[str, ...]
    proxies: tuple[str, ...] = ()  # keys
    present: bool = True
    purge: bool = False
    remove_map: bool = False
    settle_time: float = 1800
    drain_time: float = 1800

    @property
    def to_serve(self) -> tuple[str, ...]:
        return self.domains if self.present else ()

    @classmethod
    def from_task(cls, task: Task, project: str) -> Wanted:
        given, run, domains = task.options(_Given), task.options(RunOptions), task.list_option("domains")
        if given.remove_map and not run.absent:
            raise BadInput("remove_map goes with state: absent.")
        if domains is None and not run.absent:
            raise BadInput("Give the domains to add.")
        if domains is None and not given.remove_map:
            raise BadInput("Give the domains to remove, or remove_map: true for the whole map.")
        return cls(
            map=_map_name(given.name, project),
            domains=tuple(host_names(domains)),
            proxies=proxy_keys(HTTPS, given.target_https_proxies, project),
            present=not run.absent,
            purge=run.purges,
            remove_map=given.remove_map,
            settle_time=given.settle_time,
            drain_time=given.drain_time,
        )


def _map_name(text: str, project: str) -> str:
    link = (
        rf"(?:(?:https:)?//certificatemanager\.googleapis\.com/(?:v1/)?)?projects/{re.escape(project)}/locations/global"
    )
    if not (found := re.fullmatch(rf"(?:{link}/certificateMaps/)?([a-zA-Z][\w-]{{0,63}})", text, re.ASCII)):
        raise BadInput(
            f"{text[:200]!r} is not the name of, or a link to, a certificate map of project {project}. "
            "A name has up to 63 lower-case letters, digits and hyphens, and starts with a letter."
        )
    return found[1]
