"""The playbook reconcile on a customer list: at scale, and in the usual case."""

from __future__ import annotations

import math

from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID
from benchmarks.measure import Targets, bench, median, show
from tests.support.playbooks import BIN

APP_WRITE, ISSUANCE = 13, 80
WRITE_BUCKET, WRITES_A_SECOND = 200, 10  # the subscription's, shared by every fork
FORKS = 25


def floor(apps: int, names: int) -> float:
    """Seconds. Each app is written, its certificates are issued, and it is written again; it holds a fork meanwhile.

    The last certificate can't be asked for until the quota has paid for every name and for each app's first write.
    """
    one_app = APP_WRITE + ISSUANCE + APP_WRITE
    return max(one_app * math.ceil(apps / FORKS), one_app + max(names + apps - WRITE_BUCKET, 0) / WRITES_A_SECOND)


def reconcile(label: str, apps: int, environments: int, names: int, time_scale: float = 1) -> dict[str, float]:
    """Every customer has made its records. The list goes live, and is then run again."""
    homes = [f"env{app % environments}" for app in range(apps)]
    listed = [(f"n{n}", n % apps) for n in range(names)]
    records = [f"{name} CNAME app{app}.{homes[app]}.eastus.azurecontainerapps.io" for name, app in listed]
    records += [f"asuid.{name} TXT {VERIFICATION_ID}" for name, _app in listed]
    resources = {
        "environments": [
            {"name": home, "resource_group": "prod", "default_domain": f"{home}.eastus.azurecontainerapps.io"}
            for home in homes[:environments]
        ],
        "apps": [{"name": f"app{n}", "resource_group": "prod", "environment": home} for n, home in enumerate(homes)],
    }
    with bench({"time_scale": time_scale, "dns": {"example.org": records}, "container_apps": resources}) as at:
        rows = ["domain,resource_group,app", *(f"{name}.example.org,prod,app{app}" for name, app in listed)]
        (at.home / "list.csv").write_text("\n".join(rows))
        (at.home / "domains_csv.yml").write_text("{plugin: lastmile.cloud.domains_csv, file: list.csv}")
        command = [BIN / "ansible-playbook", "lastmile.cloud.reconcile", "-i", "domains_csv.yml", "--forks", FORKS]
        first = at.measure(command)
        down = sum(not at.world.site(f"{name}.example.org") for name, _app in listed)
        show(f"{label} ({first.throttled} requests throttled)", first)
        again = at.measure(command)
        show("The same with nothing to do", again)
        ping = at.playbook(tasks=[{"ansible.builtin.ping": {}}])
        show("A playbook of one `ping`", floor_cost := median([at.measure(ping) for _round in range(3)]))
    return {
        "time": first.wall / floor(apps, names),
        "down": down,
        "import": first.requests / names,
        "writes": again.writes,
        "cpu": again.cpu / floor_cost.cpu,
        "requests": again.requests / apps,
    }


def saas_large() -> Targets:
    found = reconcile("10,000 new names on 50 apps in 50 environments", 50, 50, 10_000)
    yield f"10,000 names: time over the floor of {floor(50, 10_000):.0f} s", found["time"], 1.25
    yield "10,000 names: requests for each", found["import"], 1.6
    yield "10,000 names: not served at the end", found["down"], 0
    yield "10,000 names, nothing to do: writes", found["writes"], 0
    yield "10,000 names, nothing to do: requests for each app", found["requests"], 5
    yield "10,000 names, nothing to do: CPU over a ping's", found["cpu"], 30


def saas_usual() -> Targets:
    found = reconcile("300 new names on 3 apps in one environment", 3, 1, 300)
    yield f"300 names: time over the floor of {floor(3, 300):.0f} s", found["time"], 1.25
    yield "300 names: not served at the end", found["down"], 0
    yield "300 names, nothing to do: writes", found["writes"], 0


def saas_loading() -> Targets:
    """A list at the limits, and one of a quarter of that size."""
    cpu = []
    with bench({}) as at:
        (at.home / "domains_csv.yml").write_text("{plugin: lastmile.cloud.domains_csv, file: list.csv}")
        for apps in (500, 2000):
            rows = (f"n{n}.example.org,prod,app{n % apps}" for n in range(apps * 50))
            (at.home / "list.csv").write_text("\n".join(["domain,resource_group,app", *rows]))
            cost = at.measure([BIN / "ansible-inventory", "-i", "domains_csv.yml", "--graph"])
            show(f"Loading {apps * 50:,} rows for {apps:,} apps", cost)
            cpu.append(cost.cpu)
    yield "Loading four times the list: CPU over the smaller one's", cpu[1] / cpu[0], 4.4


ROWS = (saas_large, saas_usual, saas_loading)
