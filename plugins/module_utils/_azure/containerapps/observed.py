"""What was read of an app, its environment and its neighbours."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ..._dns.records import Record
from ..._https.address import NameDns
from ..._names import wildcard_over
from ..arm import same_id
from .model import App, Certificate, Environment, Holder, Route, Source, binding_of, certificate_key, is_managed
from .options import AppOptions


@dataclass(frozen=True)
class Observed:
    app: App
    environment: Environment
    now: datetime
    managed: Mapping[str, Sequence[Certificate]] = field(default_factory=dict)  # by subject
    own: Mapping[str, Certificate] = field(default_factory=dict)  # by lower-case id
    neighbours: Sequence[App] = ()
    routes: Sequence[Route] = ()
    sources: Sequence[Source] = ()
    chosen: Certificate | None = None  # the one that the user named

    @property
    def holders(self) -> list[Holder]:
        return [*self.neighbours, *self.routes]

    def is_local(self, source: Source) -> bool:
        return same_id(source.environment.id, self.environment.id)

    def all_managed(self, name: str) -> list[Certificate]:
        """Found by subject, whoever made them."""
        return [certificate for certificate in self.managed.get(name, ()) if certificate.state != "Deleting"]

    def managed_for(self, name: str) -> Certificate | None:
        """Issued comes before pending, that before dead, and the one in use before its like."""
        in_use = certificate_key(self.app.domains.get(name))

        def rank(certificate: Certificate) -> tuple[bool, bool, bool]:
            return not certificate.issued, certificate.dead, certificate.id.lower() != in_use

        return min(self.all_managed(name), key=rank, default=None)

    def bound_own(self, name: str, app: App | None = None) -> Certificate | None:
        """The user's own certificate that the name is bound to: on this app, or on another of its environment."""
        entry = (app or self.app).domains.get(name)
        key = certificate_key(entry)
        if not key or is_managed(key) or binding_of(entry) != "SniEnabled":
            return None
        return self.own.get(key) or Certificate({"id": key, "name": key.rpartition("/")[2]})

    def is_bound(self, name: str, certificate: Certificate) -> bool:
        """Disabled with a certificateId is not bound. Auto takes the name's managed certificate by itself."""
        entry = self.app.domains.get(name)
        if binding_of(entry) == "Auto":
            return certificate.managed
        return binding_of(entry) == "SniEnabled" and certificate_key(entry) == certificate.id.lower()

    def is_under_anothers_wildcard(self, name: str) -> bool:
        wildcard = wildcard_over(name)
        local = (holder for holder in self.holders if same_id(holder.environment_id, self.environment.id))
        return any(wildcard in holder.domains for holder in local)

    def address_record(self, name: str, seen: NameDns, needs_cname: bool) -> Record:
        """A managed certificate `needs_cname`. Else a subdomain keeps its A records' type, so the switch is atomic."""
        has_a_records = bool(seen.addresses) and not seen.chain
        if seen.apex or (has_a_records and not needs_cname):
            return Record(name, "A", self.environment.static_ip)
        return Record(name, "CNAME", self.app.fqdn)

    def leads_by(self, address: Record, seen: NameDns) -> bool:
        """Whether this record, and no other, is what leads the name here."""
        return seen.shows(address) if address.type == "CNAME" else seen.leads_to([address.value]) and not seen.chain


def token_record(name: str, certificate: Certificate | None, options: AppOptions) -> Record | None:
    """The record of a TXT validation, once Azure has given its token."""
    token = certificate.text("validationToken") if certificate and certificate.method == "TXT" else ""
    return Record(options.token_name(name), "TXT", token) if token else None
