"""A scenario's gateway, as the body that would create it."""

from __future__ import annotations

from typing import Any

from ...service import Spec
from ...web import Json
from .arm import InGroup, resource_id
from .gateway_document import KIND
from .identities import KIND as IDENTITY

PUBLIC_IP = "Microsoft.Network/publicIPAddresses"


class CustomerSpec(Spec):
    """A site that someone else made: `<name>-listener`, `-cert`, `-rule`, `-pool` and `-settings`."""

    name: str
    host_names: list[str] = []  # none: the listener takes every name
    secret_id: str = ""  # none: an uploaded certificate
    https: bool = True
    port: int = 0  # by default 443, or 80
    priority: int = 0  # by default 100, 110, ...
    backend: str = "10.0.1.4"


class GatewaySpec(InGroup):
    """A gateway that is named again keeps its configuration, and takes only the last four keys."""

    name: str
    address: str = "203.0.113.10"
    ipv6_address: str = ""  # of a second public frontend, `public-v6`
    dns_label: str = ""
    identity: str = ""  # the name of one in the section `identities`, in the same group
    tier: str = "Standard_v2"
    tags: dict[str, str] = {}
    customers: list[CustomerSpec] = []
    properties: dict[str, Any] = {}  # wire JSON, in which $id is the gateway's id; a list adds to its collection
    stopped: bool | None = None
    failed: bool | None = None
    backends_down: list[str] | None = None
    probe_answers: dict[str, int] | None = None  # by backend, the status that a health probe gets; by default 200


def public_ips(spec: GatewaySpec) -> list[Json]:
    addresses = {f"{spec.name}-ip": spec.address, f"{spec.name}-ipv6": spec.ipv6_address}
    return [_public_ip(spec, name, address) for name, address in addresses.items() if address]


def _public_ip(spec: GatewaySpec, name: str, address: str) -> Json:
    properties: Json = {
        "provisioningState": "Succeeded",
        "ipAddress": address,
        "publicIPAddressVersion": "IPv6" if ":" in address else "IPv4",
        "publicIPAllocationMethod": "Static",
    }
    if label := spec.dns_label:
        properties["dnsSettings"] = {"domainNameLabel": label, "fqdn": f"{label}.eastus.cloudapp.azure.com"}
    names = {"id": resource_id(spec.group, PUBLIC_IP, name), "name": name, "type": PUBLIC_IP}
    return {**names, "location": "eastus", "sku": {"name": "Standard"}, "properties": properties}


def first_body(spec: GatewaySpec) -> Json:
    gateway_id = resource_id(spec.group, KIND, spec.name)
    properties: Json = {"sku": {"name": spec.tier, "tier": spec.tier, "family": "Generation_2", "capacity": 2}}

    def add(collection: str, name: str, **fields: Any) -> Json:
        if all(child["name"] != name for child in properties.setdefault(collection, [])):
            properties[collection].append({"name": name, "properties": fields})
        return {"id": f"{gateway_id}/{collection}/{name}"}

    network = resource_id(spec.group, "Microsoft.Network/virtualNetworks", f"{spec.name}-network")
    add("gatewayIPConfigurations", "subnet", subnet={"id": f"{network}/subnets/gateway"})
    frontend, *_others = [
        add("frontendIPConfigurations", name, privateIPAllocationMethod="Dynamic", publicIPAddress={"id": ip["id"]})
        for name, ip in zip(("public", "public-v6"), public_ips(spec), strict=False)
    ]
    for index, customer in enumerate(spec.customers):
        name, port = customer.name, customer.port or (443 if customer.https else 80)
        material = {"keyVaultSecretId": customer.secret_id} if customer.secret_id else {"data": "UEZY"}
        listener = add(
            "httpListeners",
            f"{name}-listener",
            frontendIPConfiguration=frontend,
            frontendPort=add("frontendPorts", f"port_{port}", port=port),
            protocol="Https" if customer.https else "Http",
            sslCertificate=add("sslCertificates", f"{name}-cert", **material) if customer.https else None,
            hostNames=customer.host_names,
        )
        settings = {"port": 80, "protocol": "Http", "cookieBasedAffinity": "Disabled"}
        add(
            "requestRoutingRules",
            f"{name}-rule",
            ruleType="Basic",
            priority=customer.priority or 100 + 10 * index,
            httpListener=listener,
            backendAddressPool=add(
                "backendAddressPools", f"{name}-pool", backendAddresses=[{"ipAddress": customer.backend}]
            ),
            backendHttpSettings=add("backendHttpSettingsCollection", f"{name}-settings", **settings),
        )
    for key, value in _with_id(spec.properties, gateway_id).items():
        properties[key] = [*properties.get(key, ()), *value] if isinstance(value, list) else value
    body: Json = {"location": "eastus", "tags": spec.tags, "properties": properties}
    if spec.identity:
        identities: Json = {resource_id(spec.group, IDENTITY, spec.identity): {}}
        body["identity"] = {"type": "UserAssigned", "userAssignedIdentities": identities}
    return body


def _with_id(value: Any, gateway_id: str) -> Any:
    if isinstance(value, dict):
        return {key: _with_id(item, gateway_id) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_id(item, gateway_id) for item in value]
    return value.replace("$id", gateway_id) if isinstance(value, str) else value
