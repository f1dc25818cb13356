"""Views of App Service's wire JSON: an app or slot with its host names, and a certificate."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ..._https import places
from ..._names import a_labels, covers, fold
from ..._task import Json
from ..arm import dig, same_id
from ..ids import ResourceId
from ..vault_urls import SecretUrl

# Names that Azure gives an app, in every cloud, and those that Traffic Manager adds by itself.
_AZURES = (
    *(".azurewebsites.net", ".azurewebsites.us", ".chinacloudsites.cn"),
    *(".appserviceenvironment.net", ".appserviceenvironment.us", ".appserviceenvironment.cn"),
    *(".trafficmanager.net", ".usgovtrafficmanager.net", ".trafficmanager.cn"),
)


def is_azures(name: str) -> bool:
    return name.endswith(_AZURES)


def short_hash(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).lower().encode()).hexdigest()[:8]


def _ascii(name: str) -> str:
    """Azure returns international names in Unicode."""
    return fold(name) if name.isascii() else a_labels(name, name)


@dataclass(frozen=True)
class Place:
    group: str
    app: str
    slot: str | None = None

    def __str__(self) -> str:
        return f"app {self.app}" + (f" (slot {self.slot})" if self.slot else "")

    @property
    def key(self) -> str:
        return "/".join(filter(None, (self.group, self.app, self.slot)))


@dataclass(frozen=True)
class Binding:
    wire: Json  # an entry of hostNameSslStates

    @property
    def thumbprint(self) -> str:
        """Empty while the name has no certificate."""
        return "" if self.wire.get("sslState") in (None, "Disabled") else (self.wire.get("thumbprint") or "").upper()

    @property
    def is_ip_based(self) -> bool:
        return self.wire.get("sslState") == "IpBasedEnabled"

    @property
    def address(self) -> str:
        """An IP-based binding has one of its own."""
        return str(self.wire.get("virtualIP") or "")

    def with_thumbprint(self, thumbprint: str) -> Json:
        """An IP-based binding stays one, since the app's address would change with it."""
        kept = self.wire["sslState"] if self.thumbprint else "SniEnabled"
        state = kept if thumbprint else "Disabled"
        return {**self.wire, "sslState": state, "thumbprint": thumbprint or None, "toUpdate": True}


@dataclass(frozen=True)
class _Resource:
    wire: Json

    @property
    def id(self) -> str:
        return str(self.wire.get("id") or "")

    def text(self, *keys: str) -> str:
        return str(dig(self.wire, "properties", *keys) or "")


@dataclass(frozen=True)
class App(_Resource):
    @cached_property
    def place(self) -> Place:
        parts = ResourceId.parse(self.id)
        return Place(parts.group, parts.name, parts.child or None)

    @property
    def as_place(self) -> places.Place:
        """As take_from names it."""
        parts = ResourceId.parse(self.id)
        return places.Place(places.Platform.APP_SERVICE, parts.subscription, parts.group, parts.name, parts.child)

    @property
    def tags(self) -> dict[str, str]:
        return dict(self.wire.get("tags") or {})

    @property
    def address(self) -> str:
        return self.text("inboundIpAddress")

    @property
    def plan_id(self) -> str:
        return self.text("serverFarmId")

    @property
    def fqdn(self) -> str:
        return fold(self.text("defaultHostName"))

    @property
    def verification_id(self) -> str:
        return self.text("customDomainVerificationId")

    @property
    def tier(self) -> str:
        return self.text("sku").lower()

    @property
    def flex(self) -> bool:
        return self.tier == "flexconsumption"

    @property
    def refuses_certificates(self) -> bool:
        """A Flex Consumption app that is older than its certificates' feature can't be given one."""
        return self.flex and dig(self.wire, "properties", "siteScopedCertificatesEnabled") is False

    @property
    def stopped(self) -> bool:
        return self.text("state") == "Stopped"

    @property
    def cname_only(self) -> bool:
        return self.flex or self.tier == "dynamic"

    @property
    def has_slots(self) -> bool:
        return not (self.flex or self.text("managedEnvironmentId"))

    @property
    def certificate_groups(self) -> list[str]:
        """Certificates belong in the plan's resource group, but az puts them in the app's."""
        groups = filter(None, [ResourceId.parse(self.plan_id).group, self.place.group])
        return list({group.lower(): group for group in groups}.values())

    @property
    def states(self) -> list[Json]:
        return dig(self.wire, "properties", "hostNameSslStates") or []

    @cached_property
    def bindings(self) -> dict[str, Binding]:
        """The custom names alone."""
        named = {_ascii(state["name"]): state for state in self.states if state.get("hostType") != "Repository"}
        return {name: Binding(state) for name, state in named.items() if name != self.fqdn and not is_azures(name)}

    @cached_property
    def aliases(self) -> list[str]:
        """The targets of a CNAME that Azure counts as leading straight here."""
        return [self.fqdn, f"sni.{self.fqdn}", *self.traffic_managers]

    @property
    def traffic_managers(self) -> list[str]:
        return [fold(name) for name in dig(self.wire, "properties", "trafficManagerHostNames") or ()]

    @cached_property
    def _ip_based(self) -> set[str]:
        return {name for name, binding in self.bindings.items() if binding.is_ip_based}

    def cname_target(self, name: str) -> str:
        """With an IP-based binding the default name leads to that one's address, and other names must go by sni."""
        return f"sni.{self.fqdn}" if self._ip_based and name not in self._ip_based else self.fqdn

    def shares_certificates(self, other: App) -> bool:
        if self.flex or other.flex:
            return same_id(self.id, other.id)
        return same_id(self.text("webSpace"), other.text("webSpace"))

    def sees(self, certificate: Certificate) -> bool:
        """A resource group may hold the certificates of several webspaces."""
        spaces = self.text("webSpace"), certificate.text("webSpace")
        return self.flex or not all(spaces) or same_id(*spaces)

    def certificate_name(self, name: str) -> str:
        """Azure drops a managed certificate's tags, so its name is the mark that this app asked for it."""
        return f"{name}-lastmile-{short_hash(self.id)}"


@dataclass(frozen=True)
class Certificate(_Resource):
    @classmethod
    def unlisted(cls, thumbprint: str, name: str = "") -> Certificate:
        """One of which nothing else is known."""
        return cls({"name": name, "properties": {"thumbprint": thumbprint}})

    @property
    def name(self) -> str:
        return str(self.wire.get("name") or "").rpartition("/")[2]

    @property
    def thumbprint(self) -> str:
        """Empty until it is issued."""
        return self.text("thumbprint").upper()

    @cached_property
    def subject(self) -> str:
        """Only a managed certificate has one."""
        return _ascii(self.text("canonicalName"))

    @cached_property
    def names(self) -> list[str]:
        """Empty where Azure does not say. `subjectName` may be the common name alone, so it is no guide."""
        listed = dig(self.wire, "properties", "hostNames") or filter(None, [self.subject])
        return [_ascii(name) for name in listed]

    @property
    def expires(self) -> datetime | None:
        return self.date("expirationDate")

    def date(self, key: str) -> datetime | None:
        """Python 3.10 reads neither a Z nor seven digits of a second."""
        text = self.text(key).replace("Z", "+00:00")
        offset = text[-6:] if text[-6:-5] in ("+", "-") else "+00:00"
        return datetime.fromisoformat(text[:19] + offset) if text else None

    def expired(self, now: float) -> bool:
        return bool(self.expires and self.expires.timestamp() <= now)

    def secret(self, vault_suffix: str) -> SecretUrl | None:
        """The one in Key Vault that it is linked to."""
        vault, name = self.text("keyVaultId").rpartition("/")[2], self.text("keyVaultSecretName")
        return SecretUrl(vault, vault_suffix, name) if vault and name else None

    def may_cover(self, name: str) -> bool:
        return not self.names or any(covers(listed, name) for listed in self.names)
