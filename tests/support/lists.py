"""Runs the playbook reconcile in process: its plan, each host's runs of its role, and its summary.

tests/integration/test_saas.py runs the YAML itself.
"""

from ansible_collections.lastmile.cloud.plugins.inventory.domains_csv import _host_names
from ansible_collections.lastmile.cloud.plugins.module_utils._https.places import Platform
from ansible_collections.lastmile.cloud.plugins.module_utils._reconcile.model import ROLES
from ansible_collections.lastmile.cloud.plugins.module_utils._reconcile.result import Host, conclude, last_line
from ansible_collections.lastmile.cloud.plugins.module_utils._typed import to_json
from ansible_collections.lastmile.cloud.plugins.plugin_utils._domain_list import read_list
from ansible_collections.lastmile.cloud.plugins.plugin_utils._list_variables import role_options
from tests.support.roles import run_role


def reconcile(cloud, text, /, check=False, limit=None, is_slice=False, variables=None, run=run_role, **options):
    """The playbook's result, with `lines`. `run` takes the place of `run_role`."""
    listed = [app.listed for app in read_list(text.encode())]
    fronts = dict(zip(_host_names([front.place for front in listed], ()), map(to_json, listed), strict=True))
    given = {host: _settings(fronts[host], variables or {}) for host in limit or fronts}
    options = {"left_out": [] if is_slice else [host for host in fronts if host not in given]} | options
    with cloud.measuring():
        plan = cloud.run("_reconcile_plan", check=check, fronts=fronts, settings=given, **options)
        assert not cloud.writes
        if plan["failed"]:
            return {"failure": {"reason": plan["reason"], "msg": plan["msg"]}, "lines": plan.get("lines", [])}
        runs = {host: [] for host in plan["known"]}
        for phase in ("adding", "removing"):
            for host, work in plan["work"].items():
                if not any(earlier["failed"] for earlier in runs[host]):
                    runs[host] += [_run(run, cloud, work["role"], given[host], batch) for batch in work[phase]]
    hosts = {host: Host.of(known, runs[host]) for host, known in plan["known"].items()}
    result = conclude(hosts, plan["is_whole"])
    return result | {"lines": [*plan["lines"], last_line(hosts, result, check)], "ran": list(plan["work"])}


def _settings(front, variables):
    role = ROLES[Platform(front["place"]["platform"])]
    return role_options(role, variables, lambda value: value) | {"site": variables.get("reconcile_site", {})}


def _run(run, cloud, role, settings, batch):
    options = {option: value for option, value in settings.items() if option != "site"}
    if "acme" in batch:
        batch = batch | {"acme": options["acme"] | batch["acme"]}
    outcome = run(cloud, role, **options | batch)
    return outcome | outcome.passes[-1].get("for_the_list", {})
