"""The options that every HTTPS role shares, and that the public modules have a part of."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

from ansible.module_utils.parsing.convert_bool import BOOLEANS, boolean

from .._dns.resolver import DNS_SPEC
from .._names import host_names
from .._task import STATE_SPEC, TIMEOUT_SPEC, UNREADY_SPEC, WAIT_SPEC, Json
from .visit import VISIT_SPEC

_TEXT: Json = {"type": "str"}
PROXY_SPEC: Json = {"behind_proxy": {"type": "raw", "default": False}}
MOVE_SPEC: Json = {"take_from": {"type": "list", "elements": "str"}}
HTTPS_SPEC: Json = {
    "dns": {"type": "str", "choices": ["external", "azure", "gcp", "tasks"], "default": "external"},
    "dns_takeover": {"type": "str", "choices": ["never", "after_certificate", "now"], "default": "never"},
    "dns_fallback": {"type": "str", "choices": ["fail", "external"], "default": "fail"},
    **dict.fromkeys(("dns_subscription_id", "dns_resource_group", "dns_project", "dns_tasks_file"), _TEXT),
    "instructions_dir": _TEXT,
    "wait_for_owners": {"type": "bool", "default": True},
    "names_elsewhere": {"type": "list", "elements": "str"},
    "wildcards_in_use": {"type": "list", "elements": "str"},
    "memory": {"type": "dict"},
    "dns_outcome": {"type": "dict"},
    **PROXY_SPEC,
    **STATE_SPEC,
    **WAIT_SPEC,
    **TIMEOUT_SPEC,
    **UNREADY_SPEC,
    **DNS_SPEC,
    **VISIT_SPEC,
}


class State(Enum):
    PRESENT = "present"
    BOUND = "bound"
    ABSENT = "absent"


class Takeover(Enum):
    """When the record of a name that leads to another host may be replaced."""

    NEVER = "never"
    AFTER_CERTIFICATE = "after_certificate"
    NOW = "now"


class DnsWriter(Enum):
    """Who makes the records."""

    EXTERNAL = "external"
    AZURE = "azure"
    GCP = "gcp"
    TASKS = "tasks"

    @property
    def is_module(self) -> bool:
        """One of our DNS modules, which sees the whole zone."""
        return self in (DnsWriter.AZURE, DnsWriter.GCP)


class DnsFallback(Enum):
    """What becomes of a name that is in none of our zones."""

    FAIL = "fail"
    EXTERNAL = "external"


@dataclass(frozen=True)
class RunOptions:
    """A module that lacks one of these options runs with its default."""

    state: State = State.PRESENT
    purge: bool = False
    purge_wait: bool = True
    max_removals: int = 10
    wait: bool = True
    wait_for_owners: bool = True  # for records that someone else makes
    names_elsewhere: tuple[str, ...] = ()  # other front ends serve them, perhaps by a record that goes
    wildcards_in_use: tuple[str, ...] = ()  # their old hosts must keep them, for such names
    visit: bool = True
    allow_untrusted: bool = False
    behind_proxy: Any = False
    take_from: list[str] = field(default_factory=list)
    dns: DnsWriter = DnsWriter.EXTERNAL
    dns_check: bool = True
    dns_takeover: Takeover = Takeover.NEVER
    dns_fallback: DnsFallback = DnsFallback.FAIL
    dns_subscription_id: str = ""
    dns_resource_group: str = ""
    dns_project: str = ""
    dns_tasks_file: str = ""

    @property
    def absent(self) -> bool:
        return self.state is State.ABSENT

    @property
    def purges(self) -> bool:
        """With state: absent the listed names go, so purge has nothing to say."""
        return self.purge and not self.absent

    def is_behind_proxy(self, name: str) -> bool:
        proxied = self._proxied
        return proxied if isinstance(proxied, bool) else name in proxied

    @cached_property
    def _proxied(self) -> bool | frozenset[str]:
        """behind_proxy is true, false or some names. A survey gives any of them as text."""
        given = self.behind_proxy
        if isinstance(given, list):
            return frozenset(host_names(given))
        text = str(given).strip().lower()
        if text in BOOLEANS:
            return bool(boolean(text))
        return frozenset(host_names([text]))
