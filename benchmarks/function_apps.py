"""The function app job, with nothing to do and with one change, beside az and azure.azcollection."""

from __future__ import annotations

from collections.abc import Callable

from benchmarks.measure import Bench, Cost, Targets, bench, median, rounds, show
from tests.support.function_apps import reference, scenario
from tests.support.peers import AZCOLLECTION_PATH, AZCOLLECTION_VARS, az_client
from tests.support.playbooks import ansible_environment

_STATUSES = "config/configreferences/appsettings"

# Points the setting DB at a secret, or with `change` false finds that it is there and resolves.
Client = Callable[[str, bool], Cost]


def _ours(at: Bench) -> Client:
    def run(secret: str, _change: bool) -> Cost:
        settings = [{"name": "DB", "vault": "vault", "secret_name": secret}]
        options = {"resource_group": "prod", "app": "orders", "settings": settings}
        return at.measure(at.playbook(tasks=[{"lastmile.cloud.functionapp_kv_settings": options}]))

    return run


def _az(at: Bench) -> Client:
    """The same steps as ours: read, and for a change write a trial setting, ask, swap, drop it and ask again."""
    az = az_client(at.home, at.environment)
    url = f"/subscriptions/{at.environment['AZURE_SUBSCRIPTION_ID']}/resourceGroups/prod/providers/Microsoft.Web/sites"
    ask = [*az.program, "rest", "--url", f"{url}/orders/{_STATUSES}?api-version=2022-03-01"]

    def settings(verb: str, *words: str) -> list[str]:
        return [*az.program, *f"functionapp config appsettings {verb} -g prod -n orders".split(), *words]

    def run(secret: str, change: bool) -> Cost:
        trial, swap = (settings("set", "--settings", f"{name}={reference(secret)}") for name in ("TRIAL", "DB"))
        steps = [trial, ask, swap, settings("delete", "--setting-names", "TRIAL")] if change else [settings("list")]
        return at.measure(*steps, ask, environment=az.environment)

    return run


def _azcollection(at: Bench) -> Client:
    """Its generic modules: azure_rm_functionapp replaces every setting, and can't ask for a reference's status."""

    def call(method: str, path: str, **more: object) -> dict[str, object]:
        url = f"/subscriptions/{at.environment['AZURE_SUBSCRIPTION_ID']}/resourceGroups/prod/providers/Microsoft.Web"
        options = {"url": f"{url}/sites/orders/{path}", "api_version": "2022-03-01", "method": method, **more}
        return {"azure.azcollection.azure_rm_resource": options}

    def put(name: str, secret: str) -> dict[str, object]:
        added = {name: reference(secret)}
        merged = f"{{{{ held.response.properties | combine({added}) }}}}"
        return call("PUT", "config/appsettings", body={"properties": merged})

    def run(secret: str, change: bool) -> Cost:
        ask = call("GET", _STATUSES)
        tasks = [{**call("POST", "config/appsettings/list"), "register": "held"}]
        tasks += [put("TRIAL", secret), ask, put("DB", secret), ask] if change else [ask]
        environment = ansible_environment(at.home, at.environment) | AZCOLLECTION_PATH
        return at.measure(at.playbook(tasks=tasks, vars=AZCOLLECTION_VARS), environment=environment)

    return run


def function_apps() -> Targets:
    """With no delays: the wait for Azure's status is the same for every client."""
    with bench({**scenario(settings={"DB": reference("db")}), "time_scale": 0}) as at:
        clients = {"ours": _ours(at), "`az`": _az(at), "azure.azcollection": _azcollection(at)}
        clients["ours"]("db", False)  # leaves the bytecode
        for work, change in (("nothing to do", False), ("one change", True)):
            costs: dict[str, list[Cost]] = {name: [] for name in clients}
            for _round in rounds():
                for name, client in clients.items():
                    at.world.load({"function_apps": scenario(settings={"DB": reference("db")})["function_apps"]})
                    costs[name].append(client("sql" if change else "db", change))
                    held = at.world.state()["function_apps"]["prod/orders"]["settings"]
                    assert held == {"DB": reference("sql" if change else "db")}, (name, held)
            ours, az, _azcollection_cost = medians = [median(each) for each in costs.values()]
            for name, cost in zip(clients, medians, strict=True):
                show(f"A function app, {work}" if name == "ours" else f"The same with {name}", cost)
            yield f"Function app, {work}: our time over az's", ours.wall / az.wall, 0.7 if change else 0.85


ROWS = (function_apps,)
