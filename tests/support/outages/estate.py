"""A setting in the sandbox, and what the search may know about it that no user could."""

from __future__ import annotations

import contextlib
import random
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import trustme

from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service import AppService
from ansible_collections.lastmile.cloud.sandbox.services.azure.container_apps import ContainerApps
from ansible_collections.lastmile.cloud.sandbox.services.azure.function_apps import FunctionApps
from ansible_collections.lastmile.cloud.sandbox.services.azure.gateway import ApplicationGateways
from ansible_collections.lastmile.cloud.sandbox.services.azure.gateway_traffic import choose_rule
from ansible_collections.lastmile.cloud.sandbox.services.azure.key_vault import KeyVault
from ansible_collections.lastmile.cloud.sandbox.services.google.certificate_manager import CertificateManager
from ansible_collections.lastmile.cloud.sandbox.services.google.oauth import PROJECT
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.cloud import Cloud, in_process_cloud

from . import scenarios
from .places import BYSTANDERS, NAMES, PIN_LINK, PLACES, SECRETS, VAULTS, WILDCARD, ZONE, Kind, Place
from .story import Json, Setting

PEMS = ("good", "untrusted", "no chain", "root first", "for another name", "for some names", "expired")
_REFERENCE = re.compile(r"(?:VaultName=|https://)(\w+).*(?:SecretName=|/secrets/)(\w+)")


class Estate:
    def __init__(self, cloud: Cloud, setting: Setting) -> None:
        self.cloud, self.world, self.setting = cloud, cloud.world, setting
        self.dns = cloud.world.service(PublicDns)
        self.places = [PLACES[key] for key in setting.places]
        own_names = [place.host if place.kind is Kind.FUNCTION_APP else place.neighbour for place in self.places]
        self.has_zone = any(place.kind is not Kind.FUNCTION_APP for place in self.places)
        self.watched = [*NAMES, *BYSTANDERS, *own_names] if self.has_zone else own_names
        self.pages: dict[str, tuple[Place, str]] = {}  # by name, what its owner was last told, and for which place
        self.after_event: Callable[[], None] = lambda: None
        self._tell_of_events()
        for part in scenarios.parts(setting):
            cloud.load(part)
        self.has_vault = "certs" in self.world.service(KeyVault).vaults
        if self.has_vault:
            self._store_untrusted()

    def _tell_of_events(self) -> None:
        """The sandbox runs its delayed events in a row, and the state between two of them counts too."""
        schedule = self.world.later
        self.world.later = lambda delay, event: schedule(delay, lambda: (event(), self.after_event()))

    def _store_untrusted(self) -> None:
        vault = {"name": "certs", "resource_group": "prod", "certificates": {"untrusted": list(scenarios.COVERED)}}
        with mock.patch.object(self.world, "ca", trustme.CA()):
            self.cloud.load({"key_vault": [vault]})

    def pem(self, kind: str) -> str:
        """A certificate with its key, as one of PEMS describes it."""
        root = trustme.CA() if kind == "untrusted" else self.world.ca
        names = scenarios.STORED[{"for another name": "wrong", "for some names": "narrow"}.get(kind, "own")]
        issued = self.world.issue(*names, days=-1 if kind == "expired" else 90, authority=root.create_child_ca())
        chain = issued.cert_chain_pems[:1] if kind == "no chain" else issued.cert_chain_pems
        if kind == "root first":
            chain = [root.cert_pem, *reversed(chain)]
        return "".join(blob.bytes().decode() for blob in (*chain, issued.private_key_pem))

    def has_issued(self) -> bool:
        """Whether key_vault_acme has stored a certificate."""
        return self.has_vault and "issued" in self.world.service(KeyVault).vaults["certs"].secrets

    def held(self, place: Place) -> set[str]:
        """The names, wildcards too, that the place has been given. A classic certificate may have any exact one."""
        if place.kind is Kind.CONTAINER_APP:
            ingress = self.world.service(ContainerApps).state()["apps"][place.key]["configuration"]["ingress"]
            return {entry["name"] for entry in ingress.get("customDomains") or ()}
        if place.kind is Kind.WEB_APP:
            return set(self.world.service(AppService).state()["apps"]["/".join(place.selector.values())]["domains"])
        if place.kind is Kind.GATEWAY:
            return {name for names in self.listeners().values() for name in names}
        if place.kind is Kind.CERTIFICATE_MAP:
            entries = self.world.service(CertificateManager).state()[PROJECT]["certificateMapEntries"]
            return {entry["hostname"] for entry in entries.values() if "hostname" in entry}
        return {*NAMES, place.neighbour}

    def listeners(self) -> dict[str, list[str]]:
        """The gateway's listeners, with their host names."""
        found = self.world.service(ApplicationGateways).state()["prod/edge"]["properties"]["httpListeners"]
        fields = {listener["name"]: listener["properties"] for listener in found}
        return {name: each.get("hostNames") or [each.get("hostName") or "*"] for name, each in fields.items()}

    def sites(self) -> dict[str, list[str]]:
        """The gateway's sites, with their host names, by the stored format of their listeners' names."""
        return {name[4:-6]: hosts for name, hosts in self.listeners().items() if name.endswith(".https")}

    def first_listener(self) -> str:
        """The gateway's listener whose certificate a client gets if it sends no name."""
        document = self.world.service(ApplicationGateways).state()["prod/edge"]
        rule = choose_rule(document, f"{document['id']}/frontendIPConfigurations/public", 443, None)
        return rule["httpListener"]["id"].rpartition("/")[2] if rule else ""

    def has_private_site(self) -> bool:
        gateways = self.world.service(ApplicationGateways).state().values()
        return any("/inside" in str(gateway["properties"]["httpListeners"]) for gateway in gateways)

    def function_site(self, place: Place) -> Any:
        return next(site for site in self.world.service(FunctionApps).all_sites() if site.host == place.host)

    def references(self, place: Place) -> dict[str, tuple[str, str]]:
        """By setting or connection string, the vault and the secret that it names."""
        site = self.function_site(place)
        found = {name: _REFERENCE.search(value) for name, value in (site.settings | site.connection_strings).items()}
        return {name: (match[1], match[2]) for name, match in found.items() if match}

    def has_address(self, name: str) -> bool:
        """Whether the name has an address record of its own, which is no pin."""
        own = [line for line in self.dns.state().get(ZONE, ()) if line.startswith((f"{name} A ", f"{name} CNAME "))]
        wildcard = [
            line.partition(" ")[2] for line in self.dns.state().get(ZONE, ()) if line.startswith(f"{WILDCARD} ")
        ]
        return any(PIN_LINK not in line and line.partition(" ")[2] not in wildcard for line in own)

    def readers(self) -> set[tuple[str, str, str]]:
        """Each principal, vault and secret that the grants allow, whether or not they act yet."""
        vaults = self.world.service(KeyVault).vaults
        return {
            (principal, name, secret)
            for name in VAULTS.keys() & vaults.keys()
            for principal, scope in vaults[name].grants()
            for secret in SECRETS
            if scope.endswith((f"/vaults/{name}", f"/secrets/{secret}"))
        }

    def writes_since(self, first: int) -> list[Json]:
        return [entry for entry in self.world.log[first:] if entry["write"]]


def _at_once(_pool: ThreadPoolExecutor, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
    done: Future[Any] = Future()
    try:
        done.set_result(work(*arguments))
    except Exception as error:
        done.set_exception(error)
    return done


@contextlib.contextmanager
def built(setting: Setting) -> Iterator[Estate]:
    """Work that the plugins do side by side is done in turn, and their jitter is seeded, so that a story repeats."""
    random.seed(0)
    with (
        tempfile.TemporaryDirectory() as directory,
        mock.patch.object(ThreadPoolExecutor, "submit", _at_once),
        in_process_cloud(Path(directory), {}) as cloud,
    ):
        yield Estate(cloud, setting)
