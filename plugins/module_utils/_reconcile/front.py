"""What the list needs of a front end: the names that it has, and how to ask its role for others."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from .._https.places import Place
from .._problems import Problem
from .._task import Json, Task
from .model import ACME, BLANK, MANAGED, ROLES, Listed, Row

_ACME_LINK = re.compile(r"(lm1-acme-.*|.*-acme)-[0-9a-f]{8}")  # the name of an app's link to one of ours in Key Vault


@dataclass(frozen=True)
class Job:
    """What a module does, with its options."""

    spec: Json
    run: Callable[[Task], None]


@dataclass(frozen=True)
class Held:
    """A name as the cloud has it."""

    row: Row = BLANK  # the cells that put it back
    may_be_proxied: bool = False  # it has a certificate that renews wherever the name leads
    lost: str = ""  # what it has that no row can put back


@dataclass(frozen=True)
class Batch:
    """One run of a role."""

    names: Sequence[str]
    options: Json
    bystanders: Sequence[str] = ()  # the role sees them too, as they share a site, but they are on their way out


@dataclass
class Batches:
    to_run: list[Batch] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)  # these count as served
    refused: dict[str, Problem] = field(default_factory=dict)


@dataclass
class Found:
    """What there is in a resource group or a project."""

    fronts: list[Front] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what a list can't hold


class Front(ABC):
    """It only reads. Whatever costs another request is read when it is first asked for."""

    role: ClassVar[Job]
    place: Place  # with its subscription or project
    names: Collection[str]  # those that the list may change or remove
    foreign: Collection[str] = ()  # those that someone else keeps on it

    @classmethod
    @abstractmethod
    def reader(cls, task: Task, places: Sequence[Place]) -> Callable[[Place], Front]:
        """Prepare to read these places, which share a resource group or a project."""

    @classmethod
    @abstractmethod
    def find(cls, task: Task, where: str) -> Found:
        """Look through a resource group or a project."""

    def has(self, name: str) -> bool:
        return name in self.names or name in self.foreign

    def leftovers(self) -> Collection[str]:
        """Names that it does not hold, for which it still has something of ours."""
        return ()

    @abstractmethod
    def held(self, name: str, settings: Json) -> Held:
        """`settings` has the user's options for the role."""

    @abstractmethod
    def stored_for(self, name: str) -> str:
        """A valid certificate that it stores, and that covers the name. Empty if there is none."""

    def has_certificate(self, name: str, certificate: str) -> bool:
        """Whether the name is bound to the certificate that a row names."""
        return False

    def has_managed_certificate(self, name: str) -> bool:
        """Whether Azure has issued one for the name, bound or not."""
        return False

    def must_use_acme(self, listed: Listed, name: str, settings: Json) -> bool:
        """Whether the role must be told so, as it might choose another certificate."""
        return listed.row(name).certificate == ACME

    def has_backend(self, name: str, backend: str) -> bool:
        return True

    @abstractmethod
    def batches(self, listed: Listed, settings: Json, going: Collection[str] = ()) -> Batches:
        """The runs of its role that serve the listed names. Those of `going` are removed afterwards."""

    @abstractmethod
    def removal(self, names: Sequence[str]) -> Json:
        """The role's options that select these names."""


def as_cell(certificate: str, alias: str) -> str:
    """A stored certificate's name, unless a row would take that for a word of its own."""
    return alias if certificate.lower() in (ACME, MANAGED) else certificate


class AzureApp(Front):
    """A container app or a web app. Its role binds one certificate in a run, so names are batched by certificate."""

    @abstractmethod
    def selectors(self) -> Json:
        """The role's options that name the app."""

    @abstractmethod
    def is_bound_to(self, name: str, certificate: str) -> bool:
        """`certificate` is a stored one's name or id, or its secret's URL."""

    def has_certificate(self, name: str, certificate: str) -> bool:
        if certificate == MANAGED:
            return not self.held(name, {}).row.certificate
        return self.is_bound_to(name, certificate)

    def batches(self, listed: Listed, settings: Json, going: Collection[str] = ()) -> Batches:
        by_certificate: dict[str, list[str]] = {}
        refused = {name: problem for name in listed.rows if (problem := self._lacks_managed(listed, name))}
        for name in (name for name in listed.names if name not in refused):
            certificate = self._certificate_to_ask_for(listed, name, settings)
            by_certificate.setdefault("" if certificate == ACME else certificate, []).append(name)
        return Batches(
            [
                Batch(names, self.selectors() | {"domains": names, "certificate": certificate})
                for certificate, names in by_certificate.items()
            ],
            refused=refused,
        )

    def must_use_acme(self, listed: Listed, name: str, settings: Json) -> bool:
        return self._certificate_to_ask_for(listed, name, settings) == ACME

    def removal(self, names: Sequence[str]) -> Json:
        return self.selectors() | {"domains": list(names), "certificate": ""}

    def _lacks_managed(self, listed: Listed, name: str) -> Problem | None:
        """The role leaves an own certificate only for a managed one that is issued."""
        is_to_change = listed.row(name).certificate == MANAGED and name in self.names
        if not is_to_change or self.has_certificate(name, MANAGED) or self.has_managed_certificate(name):
            return None
        module = ROLES[self.place.platform].replace("_https", "_managed_cert")
        found = f"{name} has a certificate of your own, and no managed one to change to."
        return Problem("no_certificate", found, f"Request one with {module}, or empty the row's certificate.")

    def _certificate_to_ask_for(self, listed: Listed, name: str, settings: Json) -> str:
        """Empty where the role would choose the same by itself, so that most names share one run."""
        wanted = listed.row(name).certificate or str(settings.get("certificate", ""))
        if wanted == MANAGED:
            return ""
        if wanted == ACME or name not in self.names or listed.version == 1:
            return wanted
        if wanted and not self.has_certificate(name, wanted):
            return wanted
        own = self.held(name, settings).row.certificate
        if not (own and self.has_managed_certificate(name)):
            return ""
        # Given no certificate, the role would change to the managed one. Given a link's name, it would not renew it.
        return ACME if _ACME_LINK.fullmatch(own) and settings.get("acme") else own
