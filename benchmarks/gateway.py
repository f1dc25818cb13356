"""A site on a gateway, already right and with one change, beside `az` and azure.azcollection doing the same."""

from __future__ import annotations

from typing import Any

from benchmarks.measure import Cost, Targets, bench, median, rounds, show
from tests.support.gateways import EDGE, scenario, secret, site
from tests.support.peers import AZCOLLECTION_PATH, AZCOLLECTION_VARS, az_client
from tests.support.playbooks import ansible_environment

PART, LISTENER = "lm1.fabrikam.default", "lm1.fabrikam.https"


def whole_gateway(held: dict[str, Any], server: str) -> dict[str, Any]:
    """azure_rm_appgateway has no way to name one site, so its task is the whole gateway, which has only ours."""
    first = {kind: value[0] for kind, value in held["properties"].items() if isinstance(value, list) and value}
    certificate, port = first["sslCertificates"]["name"], first["frontendPorts"]["name"]
    listener = {"frontend_ip_configuration": "public", "frontend_port": port, "ssl_certificate": certificate}
    rule = {"http_listener": LISTENER, "backend_address_pool": PART, "backend_http_settings": PART}
    address = first["frontendIPConfigurations"]["properties"]["publicIPAddress"]["id"]
    return {
        "resource_group": "prod",
        "name": "edge",
        "location": held["location"],
        "sku": {"name": "standard_v2", "tier": "standard_v2", "capacity": 2},
        "identity": {
            "type": "UserAssigned",
            "user_assigned_identities": {"id": list(held["identity"]["userAssignedIdentities"])},
        },
        "gateway_ip_configurations": [{"name": "subnet", **first["gatewayIPConfigurations"]["properties"]}],
        "frontend_ip_configurations": [{"name": "public", "public_ip_address": address}],
        "frontend_ports": [{"name": port, "port": 443}],
        "ssl_certificates": [{"name": certificate, "key_vault_secret_id": secret("one")}],
        "backend_address_pools": [{"name": PART, "backend_addresses": [{"ip_address": server}]}],
        "backend_http_settings_collection": [
            {"name": PART, "port": 8080, "protocol": "http", "cookie_based_affinity": "disabled", "request_timeout": 30}
        ],
        "http_listeners": [{"name": LISTENER, "protocol": "https", "host_name": "fabrikam.example.com", **listener}],
        "request_routing_rules": [{"name": LISTENER, "rule_type": "basic", "priority": 1000, **rule}],
    }


def gateway() -> Targets:
    """With no delays, so that only the clients' own time counts. The one change is the backend's address."""
    with bench({**scenario(customers=[]), "time_scale": 0}) as at:
        az = az_client(at.home, at.environment)
        peer_environment = ansible_environment(at.home, at.environment) | AZCOLLECTION_PATH

        def options(server: str) -> dict[str, Any]:
            return {**EDGE, "sites": [site(backend={"addresses": [server], "port": 8080})]}

        def module(server: str) -> Cost:
            return at.measure(at.playbook(tasks=[{"lastmile.cloud.appgateway_site": options(server)}]))

        def role(server: str) -> Cost:
            variables = {f"appgateway_https_{key}": value for key, value in options(server).items()}
            return at.measure(at.playbook(roles=[{"role": "lastmile.cloud.appgateway_https", **variables}]))

        def cli(server: str) -> Cost:
            """`az` writes whatever it finds, so a script reads first, and writes only where that differs."""
            commands = ["show -g prod -n edge"]
            if server != "10.0.2.4":
                commands.append(f"address-pool update -g prod --gateway-name edge -n {PART} --servers {server}")
            calls = ([*az.program, "network", "application-gateway", *command.split()] for command in commands)
            return at.measure(*calls, environment=az.environment)

        def azcollection(server: str) -> Cost:
            held = at.world.state()["application_gateways"]["prod/edge"]
            task = {"azure.azcollection.azure_rm_appgateway": whole_gateway(held, server)}
            return at.measure(at.playbook(tasks=[task], vars=AZCOLLECTION_VARS), environment=peer_environment)

        module("10.0.2.4")
        clients = {"`appgateway_site`": module, "the role": role, "`az`": cli, "`azure_rm_appgateway`": azcollection}
        for label, server, most in (("already right", "10.0.2.4", 1.0), ("one change", "10.0.2.5", 0.7)):
            turns: dict[str, list[Cost]] = {name: [] for name in clients}
            for _round in rounds():
                for name, client in clients.items():
                    (azcollection if client is azcollection else module)("10.0.2.4")  # each spells it its own way
                    turns[name].append(client(server))
            ours, _role, theirs, _peer = costs = [median(each) for each in turns.values()]
            for name, cost in zip(clients, costs, strict=True):
                show(f"A gateway site, {label}: {name}", cost)
            yield f"Gateway, {label}: our time over az's", ours.wall / theirs.wall, most
            yield f"Gateway, {label}: writes", ours.writes, int(label == "one change")


ROWS = (gateway,)
