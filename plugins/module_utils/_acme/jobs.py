"""One pass of an Azure HTTPS role, with or without `acme`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol

from .._azure.vault_urls import secret_url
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


@dataclass(frozen=True)
class _Named:
    certificate: str = ""  # a gateway has no such option


class MakeFrontEnd(Protocol):
    def __call__(self, task: Task, memory: Memory, *, supply: Supply | None = None) -> FrontEnd: ...


def role_pass(task: Task, make: MakeFrontEnd, unread: Report | None = None) -> None:
    """A removal leaves the certificates in the vault, so it has no use for `acme`."""
    is_absent, certificate = task.options(RunOptions).absent, task.options(_Named).certificate
    if "://" in certificate and not is_absent:
        from .given import GivenSecret

        jobs.role_pass(task, partial(make, supply=GivenSecret(secret_url(certificate, "certificate"))), unread)
        return
    if not task.typed.get("acme") or is_absent:
        jobs.role_pass(task, make, unread)
        return

    def target(task: Task, memory: Memory, dns: DnsQueue) -> Target:
        from .serving import Serving, open_issuer  # late, as most runs do without it

        issuer, supply = open_issuer(task, memory, dns)
        return Serving(task, make(task, memory, supply=supply), memory, dns, issuer, supply)

    https_pass(task, target, unread)
