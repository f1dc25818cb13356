"""Whatever interrupts a run, the app keeps serving, and one rerun reaches the same end."""

import itertools
import random

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import Entra
from tests.support.function_apps import (
    APP,
    MODULE,
    MOVES,
    OTHER,
    PLAIN,
    PRINCIPAL,
    SKIP,
    STORAGE,
    SWITCHES,
    live_site,
    reference,
    scenario,
    serving,
    site,
)

HELD = {**PLAIN, "DB": reference("db")}
# Stores a secret, attaches and changes the identity under a live reference, grants, and marks names as sticky.
JOB = {**APP, "identity": "other", "grant": True, "settings": [{**move, "sticky": True} for move in MOVES]}
# The first use, on an app with no identity: the grant is awaited by trying the references again.
FIRST_USE = {**APP, "grant": True, "whole_vault": True, "settings": MOVES}
MOVED = {**dict.fromkeys(STORAGE, reference("storage")), SKIP: "1"}
FAULTS = [
    {"status": 429, "retry_after": 7},
    {"status": 500},
    {"status": 503, "times": 3},
    {"status": 502, "after_effect": True},
    {"status": 0, "after_effect": True},
]


def live_app(make_cloud, switches=(), **vault):
    return make_cloud(scenario(switches, vault, settings=HELD, sticky=["THEIRS"]))


def assert_finished(cloud, also=None):
    assert cloud.ok(MODULE, **JOB)["ready"]
    app, vault = site(cloud), cloud.state()["key_vault"]["vault"]
    assert app["settings"] == {**HELD, **MOVED, **(also or {})}
    assert (app["sticky"], len(app["identities"])) == (["THEIRS", *STORAGE], 2)
    assert app["reference_identity"].endswith("/other")
    assert [len(versions) for versions in vault["secrets"].values()] == [1, 1, 1]
    assert vault["assignments"] == [f"{PRINCIPAL} /", f"{OTHER} /secrets/db", f"{OTHER} /secrets/storage"]


@pytest.mark.parametrize("switches", [[], SWITCHES], ids=["off", "on"])
def test_killed_after_each_write(make_cloud, switches):
    for writes in itertools.count(1):
        cloud = live_app(make_cloud, switches)
        with serving(cloud):
            with cloud.killed_after(writes) as killed:
                cloud.ok(MODULE, **JOB)
            assert_finished(cloud)
        if not killed:
            break
    assert writes > 9


@pytest.mark.parametrize(("plan", "rbac"), [("consumption", True), ("container_apps", False)])
def test_a_first_use_killed_after_each_write(make_cloud, plan, rbac):
    for writes in itertools.count(1):
        cloud = make_cloud(scenario(["hosted_app_patch_accepted"], {"rbac": rbac}, plan=plan, principal_id=""))
        with serving(cloud):
            with cloud.killed_after(writes) as killed:
                cloud.ok(MODULE, **FIRST_USE)
            assert cloud.ok(MODULE, **FIRST_USE)["ready"]
        assert site(cloud)["settings"] == {**PLAIN, **MOVED}, writes
        assert len(cloud.state()["key_vault"]["vault"]["secrets"]["storage"]) == 1
        if not killed:
            break
    assert writes > 6


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: "-".join(map(str, fault.values())))
@pytest.mark.parametrize(
    ("method", "path", "most"),
    [
        ("PATCH", "sites", 2),
        ("PUT", "appsettings", 3),
        ("PUT", "slotConfigNames", 1),
        ("PUT", "roleAssignments", 2),
        ("PUT", "vault.azure.net", 1),
        ("POST", "appsettings/list", 7),
        ("GET", "vault.azure.net", 3),
        ("GET", "management.azure.com", 25),
    ],
)
def test_a_fault_slows_the_run_and_does_not_fail_it(make_cloud, fault, method, path, most):
    cloud = live_app(make_cloud)
    cloud.fault(method=method, path=path, skip=random.Random(f"{fault}{method}{path}").randrange(most), **fault)
    with serving(cloud):
        cloud.ok(MODULE, **JOB)
        assert cloud.world.faults[0].times < fault.get("times", 1)
        assert_finished(cloud)
    assert not cloud.writes


@pytest.mark.parametrize("moment", [300, 605, 615])
def test_a_token_that_expires_early(make_cloud, moment):
    cloud = live_app(make_cloud)
    cloud.world.later(moment, cloud.world.service(Entra).expire_tokens)
    with serving(cloud):
        cloud.run(MODULE, **JOB)
        assert any(entry["status"] == 401 and entry["host"] == "management.azure.com" for entry in cloud.requests)
        assert_finished(cloud)


@pytest.mark.parametrize("stale", [False, True], ids=["adds a setting", "writes back a stale list"])
@pytest.mark.parametrize("moment", [300, 605, 615])
def test_a_rival_writer(make_cloud, moment, stale):
    """The moments fall in the wait for the grant, in the proof, and after the swap."""
    cloud = live_app(make_cloud)
    app = live_site(cloud)

    def rival():
        app.settings = {**(HELD if stale else app.settings), "RIVAL": "1"}
        app.restart()

    cloud.world.later(moment, rival)
    with serving(cloud):
        cloud.ok(MODULE, **JOB)
        assert_finished(cloud, {"RIVAL": "1"})
    assert not cloud.writes
