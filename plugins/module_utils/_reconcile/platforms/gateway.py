"""An application gateway in a customer list. A new name gets a site of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from ..._azure.arm import Arm
from ..._azure.gateway.acme import certificate_name
from ..._azure.gateway.api import GatewayApi, list_gateways
from ..._azure.gateway.front_end import ROLE_SPEC, gateway_pass
from ..._azure.gateway.inventory import listeners
from ..._azure.gateway.marks import is_proof
from ..._azure.gateway.model import CERTIFICATES, Gateway
from ..._azure.gateway.site_plan import site_listeners
from ..._azure.ids import ResourceId
from ..._azure.vault_urls import same_secret
from ..._credentials import BOTH_CLOUDS_SPEC
from ..._https.places import Place, Platform
from ..._problems import Problem, name_list
from ..._task import Json, Task
from ..backend import Servers
from ..front import Batch, Batches, Found, Front, Held, Job
from ..model import ACME, Listed, Row
from ..sheet import is_listable
from .gateway_sites import Site, as_backend, site_name


class ListedGateway(Front):
    role = Job(ROLE_SPEC | BOTH_CLOUDS_SPEC, gateway_pass)

    def __init__(self, gateway: Gateway) -> None:
        where = ResourceId.parse(gateway.id)
        self._gateway, self._listeners = gateway, site_listeners(gateway)
        self._site_of = {name: site for site, listener in self._listeners.items() for name in listener.host_names}
        self._site_counts = Counter(name for listener in self._listeners.values() for name in listener.host_names)
        every = (name for listener in listeners(gateway) if not is_proof(listener.name) for name in listener.host_names)
        self._others = [name for name in dict.fromkeys(every) if name not in self._site_of]
        self.place = Place(Platform.APPLICATION_GATEWAY, where.subscription, where.group, where.name)
        self.names, self.foreign = self._site_of, list(filter(is_listable, self._others))

    @classmethod
    def reader(cls, task: Task, places: Sequence[Place]) -> Callable[[Place], Front]:
        return lambda place: cls(GatewayApi(task.elsewhere(resource_group=place.group, gateway=place.name)).read())

    @classmethod
    def find(cls, task: Task, where: str) -> Found:
        found = Found()
        for front in map(cls, list_gateways(Arm(task), where)):
            found.fronts.append(front)
            if patterns := [name for name in front._others if name not in front.foreign]:
                cure = "A list can't hold such a name, and leaves its listener alone."
                found.notes.append(f"The {front.place} listens for {name_list(patterns)}. {cure}")
        return found

    def held(self, name: str, settings: Json) -> Held:
        if name not in self._site_of:
            return Held()
        site, secret = Site(self._gateway, self._site_of[name]), self._secret_of(name)
        lost = site.beyond(settings.get("site", {})) + ([] if secret else ["its uploaded certificate"])
        lost += ["its second site"] if self._site_counts[name] > 1 else []
        return Held(Row(secret, str(site.servers)), may_be_proxied=True, lost=" and ".join(lost))

    def stored_for(self, name: str) -> str:
        return self._listeners[self._site_of[name]].certificate if name in self._site_of else ""

    def has_certificate(self, name: str, certificate: str) -> bool:
        return name in self.foreign or same_secret(self._secret_of(name), self._as_url(certificate))

    def has_backend(self, name: str, backend: str) -> bool:
        if name in self.foreign:
            return True
        return Servers.parse(backend).is_met_by(Site(self._gateway, self._site_of[name]).servers)

    def batches(self, listed: Listed, settings: Json, going: Collection[str] = ()) -> Batches:
        batches, by_site = Batches(), dict[str, list[str]]()
        for name in listed.names:
            if name in self.foreign:
                batches.left_alone.append(name)
            else:
                by_site.setdefault(self._site_of.get(name) or site_name(name, self._listeners), []).append(name)
        sites, served, bystanders = [], [], []
        for site, names in by_site.items():
            rows = [listed.row(name) for name in names]
            if problem := self._obstacle(site, names, rows):
                batches.refused |= dict.fromkeys(names, problem)
            elif site not in self._listeners:
                sites.append(self._new_site(site, names[0], rows[0], settings.get("site", {})))
                served += names
            elif (changes := self._changes(site, names[0], rows)) or not self._is_about_to_shrink(site, going):
                others = [name for name in self._listeners[site].host_names if name not in names]
                # With its host names, a run would give the site back a name that another host has just taken.
                sites.append({"name": site, **({} if others else {"host_names": names}), **changes})
                served += names
                bystanders += others
            else:  # so that nothing about the name that goes can hold up its removal
                batches.left_alone += names
        if sites:
            batches.to_run.append(Batch(served, self._selectors() | {"sites": sites}, bystanders))
        return batches

    def removal(self, names: Sequence[str]) -> Json:
        going = {site: [name for name in held.host_names if name in names] for site, held in self._listeners.items()}
        return self._selectors() | {"sites": [{"name": site, "host_names": own} for site, own in going.items() if own]}

    def _selectors(self) -> Json:
        return {"resource_group": self.place.group, "gateway": self.place.name}

    def _secret_of(self, name: str) -> str:
        return self._as_url(self.stored_for(name))

    def _as_url(self, certificate: str) -> str:
        """A row may name one of the gateway's certificates. Empty if that has no secret."""
        if "://" in certificate:
            return certificate
        return self._gateway.properties(CERTIFICATES, certificate).get("keyVaultSecretId") or ""

    def _is_about_to_shrink(self, site: str, going: Collection[str]) -> bool:
        return any(name in going for name in self._listeners[site].host_names)

    def _is_shared_on_another_secret(self, site: str) -> bool:
        """Whether it has several names, and not the certificate that the role orders for a whole site."""
        hosts = self._listeners[site].host_names if site in self._listeners else ()
        return len(hosts) > 1 and not self._secret_of(hosts[0]).endswith(f"/{certificate_name(self._gateway, site)}")

    def _obstacle(self, site: str, names: Sequence[str], rows: Sequence[Row]) -> Problem | None:
        certificates, backends = {row.certificate for row in rows} - {""}, {row.backend for row in rows} - {""}
        if len(certificates) > 1 or len(backends) > 1:
            found = f"{name_list(names)} share the site {site}, but their rows differ."
            return Problem("invalid_input", found, "Give them one backend and one certificate.")
        if ACME in certificates and self._is_shared_on_another_secret(site):
            found = f"{name_list(names)} share the certificate of the site {site}, but acme is for one name."
            return Problem("invalid_input", found, "Empty that cell, and list the names in reconcile_acme.")
        if unknown := [given for given in certificates - {ACME} if not self._as_url(given)]:
            found = f"The {self.place} has no certificate {unknown[0]} that comes from Key Vault."
            return Problem("certificate_not_found", found, "Give the URL of its secret.")
        return None

    def _new_site(self, site: str, name: str, row: Row, template: Json) -> Json:
        made = {**template, "name": site, "host_names": [name]}
        if row.backend:
            made["backend"] = (template.get("backend") or {}) | as_backend(Servers.parse(row.backend))
        elif not (template.get("backend") or {}).get("addresses"):
            made.pop("backend", None)  # the role then says that this one site lacks a backend
        if row.certificate == ACME:
            made.pop("key_vault_secret_id", None)
        elif row.certificate:
            made["key_vault_secret_id"] = self._as_url(row.certificate)
        return made

    def _changes(self, site: str, name: str, rows: Sequence[Row]) -> Json:
        """Only what the rows change, since the role leaves the rest of a site as it is."""
        certificate, backend = max(row.certificate for row in rows), max(row.backend for row in rows)
        changes: Json = {}
        if certificate not in ("", ACME) and not self.has_certificate(name, certificate):
            changes["key_vault_secret_id"] = self._as_url(certificate)
        if backend and not self.has_backend(name, backend):
            changes["backend"] = Site(self._gateway, site).backend_with(Servers.parse(backend))
        return changes
