"""What was read of an app and the certificates that it can use, and where DNS leads one of its names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..._dns.records import Record
from ..._https.address import NameDns
from .model import App, Certificate, is_azures


@dataclass(frozen=True)
class Observed:
    app: App
    now: float
    certificates: Sequence[Certificate] = ()
    holders: Mapping[str, str] = field(default_factory=dict)  # the other app of the deployment unit that has a name
    chosen: Certificate | None = None  # the one that the user named

    @cached_property
    def managed(self) -> dict[str, list[Certificate]]:
        """By subject, whoever made them."""
        found: dict[str, list[Certificate]] = {}
        for certificate in self.certificates:
            if certificate.subject:
                found.setdefault(certificate.subject, []).append(certificate)
        return found

    @cached_property
    def _by_thumbprint(self) -> dict[str, Certificate]:
        return {certificate.thumbprint: certificate for certificate in self.certificates}

    def issued(self, name: str) -> Certificate | None:
        """The name's managed certificate, if it has one that can be bound."""
        usable = (found for found in self.managed.get(name, ()) if found.thumbprint and not found.expired(self.now))
        return next(usable, None)

    def with_thumbprint(self, thumbprint: str) -> Certificate | None:
        return self._by_thumbprint.get(thumbprint) if thumbprint else None

    def bound(self, name: str) -> Certificate | None:
        thumbprint = self.app.bindings[name].thumbprint if name in self.app.bindings else ""
        return self._by_thumbprint.get(thumbprint, Certificate.unlisted(thumbprint)) if thumbprint else None


@dataclass(frozen=True)
class Route:
    """How DNS leads one name to the app, if it does."""

    app: App
    name: str
    seen: NameDns

    @cached_property
    def addresses(self) -> tuple[str, ...]:
        """The app's, first the one for an A record. An IP-based binding has its own, and only DNS tells of IPv6."""
        binding = self.app.bindings.get(self.name)
        given = [binding.address if binding else "", self.app.address, *self.seen.default_addresses]
        return tuple(dict.fromkeys(filter(None, given)))

    @property
    def comes_to_its_address(self) -> bool:
        return self.seen.leads_to(self.addresses)

    @property
    def reaches(self) -> bool:
        """Apps share addresses, and the front ends route by name. So another app's default name leads to the holder."""
        if any(alias in self.seen.chain for alias in self.app.aliases):
            return True
        names_another_app = any(map(is_azures, self.seen.chain))
        return self.comes_to_its_address and (self.name in self.app.bindings or not names_another_app)

    @property
    def is_straight(self) -> bool:
        """What a managed certificate needs, at issuance and at every renewal."""
        if self.seen.chain:
            return self.seen.chain[0] in self.app.aliases
        return self.seen.apex and self.comes_to_its_address

    def record(self, managed: bool) -> Record:
        """A subdomain that has A records keeps that type where it may, since only then is the switch one write."""
        has_a_records = bool(self.seen.addresses) and not self.seen.chain
        may_keep_them = has_a_records and not managed and not self.app.cname_only
        if self.addresses and (self.seen.apex or may_keep_them):
            return Record(self.name, "A", self.addresses[0])
        if self.seen.chain and self.is_straight:
            return Record(self.name, "CNAME", self.seen.chain[0])
        return Record(self.name, "CNAME", self.app.cname_target(self.name))
