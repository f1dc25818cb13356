"""Runs the playbook reconcile in process: its plan, each host's runs of its role, and its summary.

tests/integration/test_saas.py runs the YAML itself.
"""

from ansible_collections.lastmile.cloud.plugins.module_utils._reconcile.result import Host, conclude, last_line
from ansible_collections.lastmile.cloud.plugins.module_utils._typed import to_json
from ansible_collections.lastmile.cloud.plugins.plugin_utils._domain_list import read_list
from tests.support.roles import run_role

_NOT_THE_ROLES = ("site",)


def reconcile(cloud, text, /, check=False, limit=None, settings=None, **options):
    """The playbook's result, with `lines`. A host is named as its app and slot. `settings` go to every role."""
    places = {app.listed.place: app.listed for app in read_list(text.encode())}
    fronts = {".".join(filter(None, (place.name, place.slot))): to_json(front) for place, front in places.items()}
    given = {host: settings or {} for host in limit or fronts}
    with cloud.measuring():
        plan = cloud.run("_reconcile_plan", check=check, fronts=fronts, settings=given, **options)
        assert not cloud.writes
        if plan["failed"]:
            return {"failure": {"reason": plan["reason"], "msg": plan["msg"]}, "lines": plan.get("lines", [])}
        runs = {host: list(known["runs"]) for host, known in plan["known"].items()}
        for phase in ("adding", "removing"):
            for host, work in plan["work"].items():
                if not any(run["failed"] for run in runs[host]):
                    runs[host] += [_run(cloud, work["role"], given[host], batch) for batch in work[phase]]
    hosts = {
        host: Host(runs[host], known["stored"], known["asked"], known["waits"]) for host, known in plan["known"].items()
    }
    result = conclude(hosts, plan["is_whole"])
    return result | {"lines": [*plan["lines"], last_line(hosts, result, check)], "ran": list(plan["work"])}


def _run(cloud, role, settings, batch):
    options = {option: value for option, value in settings.items() if option not in _NOT_THE_ROLES}
    if acme := options.pop("acme", None):
        batch = batch | ({} if role == "gcp_certmap_https" else {"acme": acme | batch.get("acme", {})})
    outcome = run_role(cloud, role, **options | batch)
    return outcome | {"elsewhere": outcome.passes[-1].get("elsewhere", [])}
