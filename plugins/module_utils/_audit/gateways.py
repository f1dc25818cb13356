"""The audit of application gateways."""

from __future__ import annotations

from itertools import filterfalse

from .._azure.arm import Arm
from .._azure.gateway.api import Address, frontend_address, list_gateways
from .._azure.gateway.inventory import Listener, certificates, listeners
from .._azure.gateway.marks import MARK, is_proof
from .._azure.gateway.model import CERTIFICATES, FRONTENDS, Gateway
from .._azure.vault_access import by_vault, readable_secrets
from .._azure.vault_urls import parse_secret_url
from .._dns.resolver import Resolver
from .._https.address import look_up
from .._names import is_pattern
from .._wait import in_parallel
from .inventory import CRITICAL, DNS_WORKERS, INFO, UNKNOWN, WARNING, Front, Inventory, Site


def audit_gateways(inventory: Inventory, arm: Arm, group: str, resolver: Resolver) -> None:
    for gateway in list_gateways(arm, group):
        resource = f"gateway {group}/{gateway.name}"
        inventory.resources.append(resource)
        if gateway.failed:
            cure = "Its activity log has the cause. Most often it can't read a certificate's secret."
            inventory.add(CRITICAL, "gateway_failed", resource, gateway.name, "Its last update failed.", cure)
        _certificates(inventory, gateway, resource)
        _grants(inventory, arm, gateway, resource)
        if gateway.stopped:
            found = "It is stopped, so it serves nothing and its certificates can't be seen."
            inventory.add(WARNING, "gateway_stopped", resource, gateway.name, found, "Start it, or delete it.")
        if gateway.stopped and not inventory.followed:  # a name that is followed must find it
            continue
        with inventory.checking(resource, "its names"):
            _sites(inventory, arm, gateway, resource, resolver)


def _certificates(inventory: Inventory, gateway: Gateway, resource: str) -> None:
    linked = gateway.users()
    for certificate in certificates(gateway):
        name = certificate.name
        if (CERTIFICATES, name.lower()) in linked and not is_proof(name):
            if certificate.pinned:
                found = f"{name} is tied to one version of its secret, so it will not renew."
                cure = "Give its secret's URL without the version, with appgateway_kv_cert or appgateway_site."
                inventory.add(WARNING, "certificate_pinned", resource, name, found, cure)
        elif name.lower().startswith(MARK):
            found = f"{name} was put there to try a new secret, and no site has moved to it."
            inventory.add(WARNING, "rotation_unfinished", resource, name, found, "Rerun the task that was interrupted.")
        else:
            cure = "Remove it with appgateway_kv_cert: if its secret goes, the gateway's next update fails."
            inventory.add(INFO, "orphaned_certificate", resource, name, f"No listener uses {name}.", cure)


def _grants(inventory: Inventory, arm: Arm, gateway: Gateway, resource: str) -> None:
    """A gateway goes on serving for some hours after it has lost a secret, and then disables the listener."""
    secrets = (parse_secret_url(each.secret_id) for each in certificates(gateway) if each.listeners)
    for vault, names in by_vault(filter(None, secrets)).items():
        with inventory.checking(resource, vault):
            granted = {name for each in gateway.principal_ids for name in readable_secrets(arm, vault, each, names)}
            for name in sorted(set(names) - granted):
                found = f"The vault {vault} has no grant for the gateway's identity to read {name}."
                cure = "Unless a group or a custom role gives it access, grant it with key_vault_access."
                inventory.add(WARNING, "grant_missing", resource, name, found, cure)


def _sites(inventory: Inventory, arm: Arm, gateway: Gateway, resource: str, resolver: Resolver) -> None:
    """The gateway is asked at its own address, so that a CDN in front can't hide its certificate."""
    frontends = [child["name"].lower() for child in gateway.children(FRONTENDS)]
    addresses = {frontend: frontend_address(arm, gateway, frontend) for frontend in frontends}
    # A dual-stack gateway has a frontend for each IP version, and a name may lead to both.
    public = [address.ip for address in addresses.values() if address.public and address.ip]
    real = [listener for listener in listeners(gateway) if not is_proof(listener.name)]  # a proof is told elsewhere
    for frontend, address in addresses.items():
        here = [listener for listener in real if listener.frontend == frontend]
        if address.public:
            claims = [name for listener in here for name in _names_of(listener)]
            inventory.fronts.append(Front(resource, list(filter(None, (address.ip, address.fqdn))), claims))
            _dns(inventory, resource, list(filterfalse(is_pattern, dict.fromkeys(claims))), public, resolver)
        _listeners(inventory, gateway, resource, here, address)


def _listeners(inventory: Inventory, gateway: Gateway, resource: str, here: list[Listener], address: Address) -> None:
    """List the names to visit at one address."""
    renewing = {
        found.name.lower(): found.secret_id for found in certificates(gateway) if found.secret_id and not found.pinned
    }
    for listener in here:
        if not listener.certificate or listener.priority is None:
            continue
        if not address.ip:
            found = f"The listener {listener.name} has no IP address yet."
            inventory.add(UNKNOWN, "not_checked", resource, listener.name, found, "Run again.")
            continue
        secret = renewing.get(listener.certificate, "")
        for name in _names_of(listener):
            site = Site(
                name, resource, bool(secret), listener.port, address.ip, private=not address.public, secret=secret
            )
            inventory.sites.append(site)


def _names_of(listener: Listener) -> tuple[str, ...]:
    return listener.host_names or ("*",)


def _dns(inventory: Inventory, resource: str, names: list[str], addresses: list[str], resolver: Resolver) -> None:
    """Only for information: a certificate from Key Vault renews wherever the name points."""

    def check(name: str) -> None:
        seen = look_up(resolver, name)
        if seen.error:
            inventory.add(UNKNOWN, "not_checked", resource, name, seen.error.found, seen.error.cure or "Run again.")
        elif not seen.leads_to(addresses):
            found = f"{name} leads to {str(seen) or 'no address'}, not to the gateway ({', '.join(addresses)})."
            cure = "That is right behind a CDN. If not, fix the record or remove the site."
            inventory.add(INFO, "not_pointed_here", resource, name, found, cure)

    in_parallel(check, names, DNS_WORKERS)
