"""After any fault, what was served is still served, neighbours are whole, and one rerun reaches the same end."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from ansible_collections.lastmile.cloud.plugins.modules import appgateway_site
from tests.support.gateways import (
    CONTOSO,
    EDGE,
    access,
    children,
    edge,
    rival_pool,
    rival_write,
    scenario,
    secret,
    serving,
    site,
    two_products,
)

LOCKED = secret("two", "locked")
VAULTED = {"name": "vaulted", "host_names": ["vaulted.example.com"], "secret_id": secret("one")}
EXPIRED = {"error": {"code": "ExpiredAuthenticationToken", "message": "The access token has expired."}}


def certificates(name, secret_id, *listeners):
    return {"certificates": [{"name": name, "key_vault_secret_id": secret_id, "listeners": list(listeners)}]}


# Each job: its module, its options, its writes and its reason for failing when nothing else goes wrong.
JOBS = {
    "add": ("appgateway_site", {"sites": [two_products(redirect_http=True), site("b")]}, 1, None),
    "new secret": ("appgateway_site", {"sites": [site("live", key_vault_secret_id=secret("two"))]}, 2, None),
    "bad secret": (
        "appgateway_site",
        {"sites": [site("live", key_vault_secret_id=LOCKED), site("b")]},
        3,
        "secret_unreadable",
    ),
    "wrong secret": (
        "appgateway_site",
        {"sites": [site("live", key_vault_secret_id=secret("wrong")), site("b")]},
        2,
        "certificate_mismatch",
    ),
    "remove": ("appgateway_site", {"sites": [{"name": "leaving"}], "state": "absent"}, 1, None),
    "repoint": ("appgateway_kv_cert", certificates("vaulted-cert", secret("two")), 2, None),
    "bad repoint": ("appgateway_kv_cert", certificates("vaulted-cert", LOCKED), 2, "secret_unreadable"),
    "wrong repoint": ("appgateway_kv_cert", certificates("vaulted-cert", secret("wrong")), 2, "certificate_mismatch"),
    "attach": ("appgateway_kv_cert", certificates("new", secret("two"), "contoso-listener"), 2, None),
    "bad attach": ("appgateway_kv_cert", certificates("new", LOCKED, "contoso-listener"), 2, "secret_unreadable"),
}
FAULTS = {
    "429": {"method": "PUT", "status": 429, "retry_after": 7},
    "503": {"method": "PUT", "status": 503},
    "500 after the effect": {"method": "PUT", "status": 500, "after_effect": True},
    "lost reply": {"method": "PUT", "after_effect": True},
    "failing polls": {"method": "GET", "path": "/operations/", "status": 500, "times": 3},
}


def start(make_cloud, switches=()):
    random.seed(5)
    cloud = make_cloud(scenario(["gateway_serves_failed_write", *switches], customers=[CONTOSO, VAULTED]))
    cloud.load({"delays": {"gateway_write": 3}})
    cloud.ok("appgateway_site", **EDGE, sites=[site("live"), site("leaving", redirect_http=True)])
    return cloud


def finish(cloud, job):
    module, options, _writes, reason = JOBS[job]
    result = cloud.run(module, **EDGE, **options)
    assert result.get("reason") == reason, result.get("msg")
    assert edge(cloud)["provisioningState"] == "Succeeded"
    return {key: value for key, value in children(cloud).items() if "publicCertData" not in value}


def undisturbed(make_cloud, job):
    cloud = start(make_cloud)
    end = finish(cloud, job)
    assert len(cloud.writes) == JOBS[job][2]
    return end


def all_up(cloud):
    return serving(cloud, "contoso", "vaulted", "live")


def before_write(cloud, number, action):
    """Run `action` between the read and the n-th write."""
    handle, seen = cloud.world.handle, []

    def intercept(request):
        if request.method == "PUT":
            seen.append(request)
            if len(seen) == number:
                action()
        return handle(request)

    cloud.world.handle = intercept


def together(cloud, monkeypatch, *lists):
    """Run the module's job for each list of sites in a thread. No write is sent until all have one ready."""
    tasks = []
    with monkeypatch.context() as patch:
        job = appgateway_site.manage_sites
        patch.setattr(appgateway_site, "manage_sites", tasks.append)
        for sites in lists:
            cloud.run("appgateway_site", **EDGE, sites=sites)
        send, met = requests.adapters.HTTPAdapter.send, set()
        barrier = threading.Barrier(len(lists), timeout=30)

        def in_step(adapter, prepared, **options):
            if prepared.method != "PUT" or threading.get_ident() in met:
                return send(adapter, prepared, **options)
            met.add(threading.get_ident())
            barrier.wait()
            response = send(adapter, prepared, **options)
            barrier.wait()
            return response

        patch.setattr(requests.adapters.HTTPAdapter, "send", in_step)
        with ThreadPoolExecutor(len(lists)) as pool:
            list(pool.map(job, tasks))
    return [task.result for task in tasks]


@pytest.mark.parametrize("job", JOBS)
def test_killed_after_each_write(make_cloud, job):
    end = undisturbed(make_cloud, job)
    for writes in range(1, JOBS[job][2] + 1):
        cloud = start(make_cloud)
        with all_up(cloud):
            with cloud.killed_after(writes) as killed:
                finish(cloud, job)
            assert killed
            assert finish(cloud, job) == end


@pytest.mark.parametrize("job", JOBS)
def test_a_fault_at_each_write_needs_no_rerun(make_cloud, job):
    end = undisturbed(make_cloud, job)
    for fault in FAULTS.values():
        for skip in range(JOBS[job][2]):
            cloud = start(make_cloud)
            cloud.fault(**fault, skip=skip)
            with all_up(cloud):
                assert finish(cloud, job) == end, (fault, skip)
            assert cloud.world.faults[0].times == 0


@pytest.mark.parametrize("job", JOBS)
def test_a_token_refused_at_each_write(make_cloud, job):
    end = undisturbed(make_cloud, job)
    module, options, writes, _reason = JOBS[job]
    for skip in range(writes):
        cloud = start(make_cloud)
        cloud.fault(method="PUT", status=401, body=EXPIRED, skip=skip)
        with all_up(cloud):
            assert cloud.run(module, **EDGE, **options)["reason"] in ("bad_credentials", "undo_failed")
            assert finish(cloud, job) == end


def test_a_token_that_runs_out_during_a_write_is_renewed(make_cloud):
    cloud = start(make_cloud)

    def a_day_passes():
        cloud.clock.watchers.clear()
        cloud.clock.now += 86400

    cloud.clock.watchers.append(a_day_passes)
    since = len(cloud.world.log)
    cloud.ok("appgateway_site", **EDGE, sites=[site()], wait_timeout=100000)
    assert sum(entry["path"].endswith("/token") for entry in cloud.world.log[since:]) == 2


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("when", ["before", "during"])
def test_a_rival_at_each_write(make_cloud, job, when):
    end = {**undisturbed(make_cloud, job), "backendAddressPools/rival": {"backendAddresses": []}}
    for number in range(1, JOBS[job][2] + 1):
        cloud = start(make_cloud)
        rival = {
            "before": lambda c=cloud: rival_pool(c),
            "during": lambda c=cloud: c.world.later(1, lambda: rival_pool(c)),
        }
        before_write(cloud, number, rival[when])
        with all_up(cloud):
            assert finish(cloud, job) == end


@pytest.mark.parametrize(
    "switches", [(), ("gateway_ignores_if_match",), ("gateway_ignores_if_match", "gateway_refuses_overlap")]
)
def test_two_jobs_add_different_customers_at_once(make_cloud, monkeypatch, switches):
    """Both read before either writes."""
    cloud = make_cloud(scenario(switches))
    first = children(cloud)
    with serving(cloud, "contoso"):
        results = together(cloud, monkeypatch, [site("a")], [site("b")])
    assert [result["sites"][0]["status"] for result in results] == ["live", "live"]
    assert cloud.serves("a.example.com")
    assert cloud.serves("b.example.com")
    assert first.items() <= children(cloud).items()
    statuses = [entry["status"] for entry in cloud.world.log if entry["method"] == "PUT"]
    assert statuses == [200, {0: 412, 1: 200, 2: 409}[len(switches)], 200]


def test_a_rival_that_keeps_erasing_our_site_is_reported(make_cloud):
    cloud = make_cloud(scenario())
    original = edge(cloud)["properties"]

    def erase(entry):
        if "/operations/" in entry["path"] and edge(cloud)["provisioningState"] == "Succeeded":
            rival_write(cloud, lambda properties, _id: properties.update(original))

    cloud.world.observers.append(erase)
    cloud.fails("appgateway_site", "not_read_back", **EDGE, sites=[site()])


def test_a_throttled_write_is_not_resent_but_planned_again(make_cloud):
    cloud = make_cloud(scenario(["gateway_ignores_if_match"]))
    cloud.fault(method="PUT", status=429, retry_after=1)
    before_write(cloud, 1, lambda: rival_pool(cloud))
    cloud.ok("appgateway_site", **EDGE, sites=[site()])
    assert "backendAddressPools/rival" in children(cloud)


def killed_before_the_undo(cloud):
    wanted = site(key_vault_secret_id=LOCKED)
    with cloud.killed_after(1):
        cloud.run("appgateway_site", **EDGE, sites=[wanted])
    return wanted


@pytest.mark.parametrize(
    ("switches", "reason"), [((), "secret_unreadable"), (("azure_operations_forbidden",), "gateway_failed")]
)
def test_the_next_run_takes_back_a_site_that_never_served(make_cloud, switches, reason):
    cloud = make_cloud(scenario(switches))
    cloud.ok("appgateway_site", **EDGE, sites=[site("live")])
    before = edge(cloud)
    with serving(cloud, "contoso", "live"):
        cloud.fails("appgateway_site", reason, **EDGE, sites=[killed_before_the_undo(cloud), site("live")])
    assert edge(cloud) == before


@pytest.mark.parametrize("hours", [0, 5], ids=["from the gateway's cache", "its listener disabled"])
def test_a_site_that_once_served_is_never_taken_back(make_cloud, hours):
    cloud, wanted = make_cloud(scenario(["gateway_rechecks_secrets"])), site(key_vault_secret_id=LOCKED)
    access(cloud, "locked", True)
    cloud.ok("appgateway_site", **EDGE, sites=[wanted])
    access(cloud, "locked", False)
    rival_pool(cloud)
    cloud.clock.sleep(30)
    before = children(cloud)
    cloud.clock.sleep(hours * 3600)
    assert cloud.serves("fabrikam.example.com") == (not hours)
    cloud.fails("appgateway_site", "gateway_failed", **EDGE, sites=[wanted])
    assert children(cloud) == before


@pytest.mark.parametrize("cure", ["grant", "other secret", "remove"])
def test_a_failed_write_that_reached_visitors_is_kept_until_it_is_cured(make_cloud, cure):
    """Its disabled listener can't be told from one that served until its grant was lost."""
    cloud = start(make_cloud)
    with all_up(cloud):
        wanted = killed_before_the_undo(cloud)
        assert LOCKED in cloud.fails("appgateway_site", "gateway_failed", **EDGE, sites=[wanted])["msg"]
        access(cloud, "locked", cure == "grant")
        sites = [site(key_vault_secret_id=secret("two")) if cure == "other secret" else wanted]
        cloud.ok("appgateway_site", **EDGE, sites=sites, state="absent" if cure == "remove" else "present")
    assert edge(cloud)["provisioningState"] == "Succeeded"
    assert cloud.serves("fabrikam.example.com") == (cure != "remove")


@pytest.mark.parametrize("hosts", [[], ["*.example.com"]])
def test_the_next_run_heals_the_gateway_where_a_neighbours_certificate_covers_the_site(make_cloud, hosts):
    cloud = make_cloud(scenario(customers=[{"name": "all", "host_names": hosts, "secret_id": secret("one")}]))
    wanted = site(key_vault_secret_id=LOCKED)
    with serving(cloud, "fabrikam"):
        with cloud.killed_after(1):
            cloud.run("appgateway_site", **EDGE, sites=[wanted], visit=False)
        cloud.clock.sleep(600)
        cloud.fails("appgateway_site", "gateway_failed", **EDGE, sites=[wanted], check=True)
        cloud.fails("appgateway_site", "secret_unreadable", **EDGE, sites=[wanted])
        assert edge(cloud)["provisioningState"] == "Succeeded"
        access(cloud, "locked", True)
        assert cloud.ok("appgateway_site", **EDGE, sites=[wanted])["sites"][0]["key_vault_secret_id"] == LOCKED
