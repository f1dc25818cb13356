"""Container Apps: new names against the floor and against az, names that are live, CORS and the audit."""

from __future__ import annotations

import json
from typing import Any

import yaml

from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID
from benchmarks.measure import Bench, Command, Cost, Targets, bench, median, rounds, show
from tests.support.container_apps import FQDN
from tests.support.peers import (
    AZCOLLECTION_PATH,
    AZCOLLECTION_VARS,
    az_client,
)
from tests.support.playbooks import ansible_environment

APP_WRITE, ISSUANCE, PROPAGATION = 13, 80, 5
SCENARIO = """
azure_dns: [{name: example.com, resource_group: dns}]
container_apps:
  environments: [{name: main, resource_group: prod, default_domain: calmsea.eastus.azurecontainerapps.io}]
  apps: [{name: shop, resource_group: prod, environment: main}]
"""


def scenario(count: int, time_scale: float) -> dict[str, Any]:
    """An app with no names, and right DNS at another provider for `count` of them."""
    lines = [line for n in range(count) for line in (f"n{n} CNAME {FQDN}", f"asuid.n{n} TXT {VERIFICATION_ID}")]
    return {**yaml.safe_load(SCENARIO), "time_scale": time_scale, "dns": {"example.org": lines}}


def https(at: Bench, count: int, dns: str = "external") -> Command:
    names = [f"n{n}.example.{'org' if dns == 'external' else 'com'}" for n in range(count)]
    options = {"resource_group": "prod", "app": "shop", "domains": names, "dns": dns}
    variables = {f"containerapp_https_{key}": value for key, value in options.items()}
    return at.playbook(roles=[{"role": "lastmile.cloud.containerapp_https", **variables}])


def go_live(label: str, count: int, time_scale: float, dns: str = "external") -> Cost:
    with bench(scenario(count, time_scale)) as at:
        cost = at.measure(https(at, count, dns))
    show(label, cost)
    return cost


def external() -> Targets:
    cost = go_live("200 new names, external DNS", 200, 1)
    yield "200 new names: time over the floor", cost.wall / (2 * APP_WRITE + ISSUANCE), 1.08
    yield "200 new names: app writes", cost.app_writes, 2
    yield "200 new names: certificate PUTs", cost.writes - cost.app_writes, 200
    yield "200 new names: other requests", cost.requests - 200, 120


def azure_dns() -> Targets:
    cost = go_live("200 new names, Azure DNS", 200, 1, "azure")
    # 400 records at 200 a minute; then ARM's bucket, refilled at 10 a second, is 2 s short of 200 certificate PUTs.
    floor = 60 + PROPAGATION + APP_WRITE + 2 + ISSUANCE + APP_WRITE
    yield f"With Azure DNS ({cost.throttled} requests throttled): time over the floor", cost.wall / floor, 1.25


def against_az() -> Targets:
    ours = go_live("20 new names, a tenth of the delays", 20, 0.1)
    with bench(scenario(20, 0.1)) as at:
        az = az_client(at.home, at.environment)
        commands = [
            [*az.program, *f"containerapp hostname {verb} -g prod -n shop --hostname n{n}.example.org".split()]
            for n in range(20)
            for verb in ("add", "bind --environment main --validation-method CNAME")
        ]
        theirs = at.measure(*commands, environment=az.environment)
        assert all(at.world.site(f"n{n}.example.org") for n in range(20))
    show("The same with `az`", theirs)
    yield "20 new names: our time over az's", ours.wall / theirs.wall, 1 / 12


def live() -> Targets:
    costs = {}
    for count in (1, 200):
        with bench(scenario(count, 0)) as at:
            at.measure(https(at, count))
            at.world.time_scale = 1
            costs[count] = median([at.measure(https(at, count)) for _round in rounds()])
        show(f"{count} already live", costs[count])
    yield "200 already live: writes", costs[200].writes, 0
    yield "200 already live: requests", costs[200].requests, 15
    yield "200 already live: time over that for one", costs[200].wall / costs[1].wall, 1.5


def growth() -> Targets:
    small, large = (go_live(f"{count} new names, no delays", count, 0) for count in (500, 2000))
    yield "2000 names over 500: CPU", large.cpu / small.cpu, 4
    yield "2000 names over 500: memory", large.mebibytes / small.mebibytes, 4
    yield "2000 names: MiB of the largest process", large.mebibytes, 200


def cors() -> Targets:
    for label, time_scale in (("recorded delays", 1), ("no delays", 0)):
        turns: dict[str, list[Cost]] = {"ours": [], "theirs": []}
        with bench(scenario(0, time_scale)) as at:
            environment = ansible_environment(at.home, at.environment)
            for index in range(3):
                where = {"resource_group": "prod"}
                task = {
                    "lastmile.cloud.containerapp_cors": {
                        **where,
                        "app": "shop",
                        "allowed_origins": [f"https://a{index}.test"],
                    }
                }
                turns["ours"].append(at.measure(at.playbook(tasks=[task])))
                ingress = {
                    "external": True,
                    "target_port": 80,
                    "cors_policy": {"allowed_origins": [f"https://b{index}.test"]},
                }
                task = {"azure.azcollection.azure_rm_containerapp": {**where, "name": "shop", "ingress": ingress}}
                command = at.playbook(tasks=[task], vars=AZCOLLECTION_VARS)
                turns["theirs"].append(at.measure(command, environment=environment | AZCOLLECTION_PATH))
        ours, theirs = median(turns["ours"]), median(turns["theirs"])
        assert ours.writes == theirs.writes == 1
        show(f"One CORS task, {label}", ours)
        show("The same with `azure_rm_containerapp`", theirs)
        yield f"CORS, {label}: our time over the peer's", ours.wall / theirs.wall, 0.6
        yield f"CORS, {label}: our memory over the peer's", ours.mebibytes / theirs.mebibytes, 0.4


def audit() -> Targets:
    with bench(scenario(200, 0)) as at:
        at.measure(https(at, 200))
        at.world.time_scale = 1
        variables = {"audit_resource_groups": ["prod"], "audit_fail_on": "never"}
        command = at.playbook(roles=[{"role": "lastmile.cloud.audit", **variables}])
        show("An audit of 200 healthy names", at.measure(command))
        # Every name leads to a host that drops packets.
        at.world.load({"servers": [{"address": "192.0.2.1", "names": ["x.test"], "silent": True}]})
        at.world.load(
            {"dns": {"example.org": ["dark A 192.0.2.1", *(f"n{n} CNAME dark.example.org" for n in range(200))]}}
        )
        worst = at.measure(command)
        assert json.loads((at.home / "audit-report" / "audit.json").read_text())["counts"]["unknown"] == 200
    show("The same when none of them answers", worst)
    yield "An audit of 200 unreachable names: seconds", worst.wall, 30


ROWS = (external, azure_dns, against_az, live, growth, cors, audit)
