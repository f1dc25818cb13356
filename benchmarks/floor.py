"""Each job with nothing to do, as a role and as a module, beside a playbook of one `ping`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from benchmarks import appservice, certmap, containerapps
from benchmarks.measure import Cost, Targets, bench, median, rounds, show
from tests.support import function_apps, gateways
from tests.support.playbooks import ROOT

MOST_FOR_A_ROLE, MOST_FOR_A_MODULE = 1.5, 1.2


@dataclass(frozen=True)
class Job:
    role: str
    module: str
    scenario: Any
    options: dict[str, Any]
    role_options: dict[str, Any]


def jobs() -> Iterator[Job]:
    names = {"domains": ["n0.example.org"]}
    shop, portal = {"resource_group": "prod", "app": "shop"}, {"resource_group": "web", "app": "portal"}
    yield Job("containerapp_https", "containerapp_custom_domain", containerapps.scenario(1, 0), shop | names, {})
    yield Job("appservice_https", "appservice_custom_domain", appservice.scenario(1, 0), portal | names, {})
    sites = {**gateways.EDGE, "sites": [gateways.site()]}
    yield Job("appgateway_https", "appgateway_site", {**gateways.scenario(customers=[]), "time_scale": 0}, sites, {})
    settings = {
        "resource_group": "prod",
        "app": "orders",
        "settings": [{"name": "DB", "vault": "vault", "secret_name": "db"}],
    }
    orders = {**function_apps.scenario(settings={"DB": function_apps.reference("db")}), "time_scale": 0}
    yield Job("functionapp_secrets", "functionapp_kv_settings", orders, settings, {})
    classic = {"name": "shop", "domains": ["shop.example.dev"], "target_https_proxies": ["shop-proxy"]}
    yield Job("gcp_https", "gcp_managed_cert_rotate", ROOT / "sandbox" / "scenarios" / "demo", classic, {})
    entries = {"name": "sites", "domains": ["n0.example.com"], "settle_time": 0}
    yield Job("gcp_certmap_https", "gcp_certmap", certmap.scenario(0), entries, {"dns": "gcp"})


def compare(job: Job) -> Targets:
    with bench(job.scenario) as at:
        variables = {f"{job.role}_{key}": value for key, value in (job.options | job.role_options).items()}
        commands = {
            "ping": at.playbook(tasks=[{"ansible.builtin.ping": {}}]),
            job.role: at.playbook(roles=[{"role": f"lastmile.cloud.{job.role}", **variables}]),
            job.module: at.playbook(tasks=[{f"lastmile.cloud.{job.module}": job.options}]),
        }
        at.measure(commands[job.role], commands[job.module])  # does the work, and leaves the bytecode
        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        for _round in rounds():
            for name, command in commands.items():
                costs[name].append(at.measure(command))
    for name, runs in costs.items():
        show("A playbook of one `ping`" if name == "ping" else f"`{name}` with nothing to do", median(runs))
        assert not median(runs).writes
    ping = median(costs["ping"]).cpu
    yield f"The role `{job.role}`: CPU over a ping's", median(costs[job.role]).cpu / ping, MOST_FOR_A_ROLE
    yield f"The module `{job.module}`: CPU over a ping's", median(costs[job.module]).cpu / ping, MOST_FOR_A_MODULE


def floor() -> Targets:
    for job in jobs():
        yield from compare(job)


ROWS = (floor,)
