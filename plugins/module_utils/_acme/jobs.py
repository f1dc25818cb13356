"""One pass of an Azure HTTPS role, with or without `acme`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from .._https import jobs
from .._https.dns_queue import DnsQueue
from .._https.front_end import FrontEnd
from .._https.memory import Memory
from .._https.options import RunOptions
from .._https.runner import https_pass
from .._https.target import Report, Target
from .._task import Task

if TYPE_CHECKING:
    from .supply import Supply


class MakeFrontEnd(Protocol):
    def __call__(self, task: Task, memory: Memory, *, supply: Supply | None = None) -> FrontEnd: ...


def role_pass(task: Task, make: MakeFrontEnd, unread: Report | None = None) -> None:
    """A removal leaves the certificates in the vault, so it has no use for `acme`."""
    if not task.typed.get("acme") or task.options(RunOptions).absent:
        jobs.role_pass(task, make, unread)
        return

    def target(task: Task, memory: Memory, dns: DnsQueue) -> Target:
        from .serving import Serving, open_issuer  # late, as most runs do without it

        issuer, supply = open_issuer(task, memory, dns)
        return Serving(task, make(task, memory, supply=supply), memory, dns, issuer, supply)

    https_pass(task, target, unread)
