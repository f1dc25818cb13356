"""The role key_vault_acme."""

import itertools
import json
from datetime import datetime

import josepy
import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._acme.marks import read_mark
from ansible_collections.lastmile.cloud.plugins.module_utils._acme.options import Settings, certificate_name
from ansible_collections.lastmile.cloud.plugins.module_utils._acme.places import delegation
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.acme import SCENARIO, at_authority, delegate, obtain, obtained, versions, zone
from tests.support.certificates import DAY, HOUR, STAGING, Subscriber, Vault, set_records

WWW, SHOP, THEIRS = "www.example.com", "shop.example.com", "shop.example.org"
SITE = {"name": "site", "domains": [WWW]}
CUSTOMERS = {"challenge_domain": "acme.example.com", "wait": False}
MAC_KEY = josepy.encode_b64jose(b"0123456789abcdef0123456789abcdef")


@pytest.fixture
def cloud(make_cloud):
    return make_cloud(SCENARIO)


def days_pass(cloud, days):
    cloud.clock.sleep(days * DAY)


def reasons(result):
    return [entry["reason"] for entry in result["certificates"]]


def vault_with(cloud, **keys):
    cloud.load({"key_vault": [{"name": "certs", "resource_group": "prod", **keys}]})


def switch_on(cloud, *names):
    cloud.load({"switches": dict.fromkeys(names, True)})


def test_one_run_stores_each_certificate_and_the_next_writes_nothing(cloud):
    wanted = (SITE, "Example.com. *.example.com blog.example.com")
    foreseen = obtained(cloud, *wanted, check=True)
    assert (foreseen["changed"], cloud.writes, len(foreseen.diffs)) == (True, [], 1)

    result = obtained(cloud, *wanted)
    site, apex = result["certificates"]
    assert (site["status"], site["reason"], site["secret_id"]) == (
        "live",
        "ok",
        "https://certs.vault.azure.net/secrets/site",
    )
    assert [entry["secret_id"] for entry in foreseen["certificates"]] == [site["secret_id"], apex["secret_id"]]
    assert [version["names"] for version in versions(cloud, apex["name"])] == [["*.example.com", "example.com"]]
    ends, renews = (datetime.fromisoformat(site[key][:-1]) for key in ("not_after", "renew_at"))
    assert 29 <= (ends - renews).days <= 31
    assert [step["state"] for step in result.steps if not step["dry_run"]] == ["present", "absent"]
    assert (zone(cloud), result["records"]) == (set(), [])
    assert result.lines[-1] == f"Issued: site, {apex['name']}."

    again = obtained(cloud, *wanted, terms_agreed=False)
    assert (again["changed"], again["certificates"], len(again.passes)) == (False, result["certificates"], 1)
    assert [entry for entry in cloud.requests if entry["method"] != "GET" or "/secrets/" in entry["path"]] == []


def test_the_account_key_is_kept_in_its_vault_and_never_shown(cloud):
    cloud.load({"key_vault": [{"name": "keys", "resource_group": "prod"}]})
    first = obtained(cloud, SITE, account_vault="https://KEYS.vault.azure.net/")
    (path,) = [entry["path"] for entry in cloud.writes if "/secrets/" in entry["path"]]
    key = Vault("keys").get(path.strip("/"))["value"]
    assert key.splitlines()[1] not in json.dumps(first.passes)
    obtained(cloud, SHOP, account_vault="keys")
    assert [account["contact"] for account in at_authority(cloud, "accounts")] == [["mailto:ops@example.com"]]


def test_cloud_dns_makes_the_proofs(make_cloud):
    cloud = make_cloud({"key_vault": SCENARIO["key_vault"], "google_dns": [{"name": "example.com"}]})
    obtained(cloud, SITE, dns="gcp")
    assert (len(versions(cloud, "site")), zone(cloud)) == (1, set())


def test_a_tasks_file_makes_the_proofs_of_our_names_and_of_customers(make_cloud):
    cloud = make_cloud({"key_vault": SCENARIO["key_vault"], "dns": {"example.com": [], "example.org": []}})
    written = []

    def tasks(records, state):
        for record in records:
            written.append(record["name"])
            set_records(cloud, record["name"], "TXT", *([f'"{record["value"]}"'] if state == "present" else []))

    options = {"dns": "tasks", "dns_tasks": tasks, **CUSTOMERS}
    delegate(cloud, obtained(cloud, SITE, THEIRS, **options))
    assert reasons(obtained(cloud, SITE, THEIRS, **options)) == ["ok", "ok"]
    assert all(name.endswith(".example.com") for name in written)
    assert zone(cloud) == set()


@pytest.mark.parametrize("wildcard", ["* A 203.0.113.9", "* CNAME app.example.net."])
def test_a_proof_never_takes_a_wildcards_answer(cloud, wildcard):
    cloud.load({"dns": {"example.net": ["app A 203.0.113.9"]}})
    cloud.load({"azure_dns": [{"name": "example.com", "resource_group": "dns", "records": [wildcard]}]})
    cloud.load({"servers": [{"address": "203.0.113.9", "names": ["*.example.com"]}]})
    before = zone(cloud)
    delegate(cloud, obtained(cloud, THEIRS, **CUSTOMERS))

    def still_served():
        assert all(map(cloud.serves, [SHOP, "acme.example.com"]))

    with cloud.watching(still_served):
        assert reasons(obtained(cloud, SHOP, THEIRS, **CUSTOMERS)) == ["ok", "ok"]
    assert zone(cloud) == before


def test_a_customer_delegates_once(cloud):
    first = obtained(cloud, SITE, f"{THEIRS} *.{THEIRS}", **CUSTOMERS)
    (record,) = first["records"]
    assert (record["name"], record["type"]) == (f"_acme-challenge.{THEIRS}", "CNAME")
    assert record["value"].endswith(".acme.example.com")
    waiting = first["certificates"][1]
    assert (waiting["status"], waiting["secret_id"], len(at_authority(cloud, "orders"))) == ("waiting_for_dns", None, 1)
    page = first["domains"][1]["instructions"]
    assert record["value"] in page
    assert "Keep the _acme-challenge record" in page

    delegate(cloud, first)
    for days in (0, 65):
        days_pass(cloud, days)
        result = obtained(cloud, f"{THEIRS} *.{THEIRS}", **CUSTOMERS)
        assert (reasons(result), result["changed"], result["records"]) == (["ok"], True, [])
    assert zone(cloud) == set()

    cloud.load({"dns": {"example.org": [f"_acme-challenge.shop CNAME {WWW}."]}})
    days_pass(cloud, 65)
    lost = obtain(cloud, f"{THEIRS} *.{THEIRS}", **CUSTOMERS)
    assert (lost["failed"], lost["reason"], lost["records"], cloud.writes) == (True, "record_wrong", [record], [])


def test_the_run_waits_for_a_late_owner_after_the_others_are_done(cloud):
    asked = obtained(cloud, THEIRS, check=True, **CUSTOMERS)

    def late_owner():
        if versions(cloud, "site"):
            cloud.clock.watchers.clear()
            delegate(cloud, asked)

    cloud.clock.watchers.append(late_owner)
    assert reasons(obtained(cloud, THEIRS, SITE, challenge_domain="acme.example.com")) == ["ok", "ok"]


@pytest.mark.parametrize(
    ("scenario", "reason"),
    [
        ({"records": ['shop CAA 0 issue "digicert.com"']}, "caa_forbids"),
        ({"records": ['shop CAA 0 issue "letsencrypt.org; validationmethods=http-01"']}, "caa_forbids"),
        ({"records": ['shop CAA 0 issue "letsencrypt.org; accounturi=https://example.net/1"']}, "caa_forbids"),
        ({"records": ["_acme-challenge.shop CNAME other.example.org."]}, "record_conflict"),
        ({"certificates": {"shop": [SHOP]}}, "secret_conflict"),
        ({"certificates": {"shop": [SHOP]}, "tags": {"shop": {"lastmile-acme": "v=2"}}}, "unknown_mark"),
        ({"certificates": {"shop": [SHOP]}, "deleted": ["shop"]}, "secret_deleted"),
    ],
)
def test_an_obstacle_is_told_before_ordering_and_fails_its_certificate_alone(cloud, scenario, reason):
    if "records" in scenario:
        cloud.load({"azure_dns": [{"name": "example.com", "resource_group": "dns", **scenario}]})
    else:
        vault_with(cloud, **scenario)
    days_pass(cloud, 1)
    result = obtain(cloud, {"name": "shop", "domains": [SHOP]}, SITE)
    assert (result["failed"], result["reason"], reasons(result)) == (True, reason, [reason, "ok"])
    assert [order["names"] for order in at_authority(cloud, "orders")] == [[WWW]]


def test_a_name_in_no_zone_of_ours_needs_challenge_domain(cloud):
    result = obtain(cloud, THEIRS)
    assert (result["reason"], "set challenge_domain" in result["msg"], cloud.writes) == ("zone_not_found", True, [])
    assert obtain(cloud, THEIRS, challenge_domain="acme.example.org")["reason"] == "zone_not_found"


def test_a_name_that_the_authority_refuses_fails_alone(cloud):
    cloud.load({"acme": {"forbidden_names": [SHOP]}})
    assert reasons(obtain(cloud, SHOP, SITE)) == ["authority_refused", "ok"]


def test_a_plain_secret_of_that_name_stays_and_costs_no_certificate(cloud):
    vault_with(cloud, secrets={"site": "a PFX"})
    assert obtain(cloud, SITE)["reason"] == "secret_conflict"
    assert (Vault().get("secrets/site")["value"], at_authority(cloud, "certificates")) == ("a PFX", [])


@pytest.mark.parametrize(
    "rights", [{"certificates": ["get", "list"], "secrets": ["get", "set"]}, {"certificates": ["all"], "secrets": []}]
)
def test_a_missing_right_is_told_before_ordering(make_cloud, rights):
    vault = {"name": "certs", "resource_group": "prod", "rbac": False, "caller_policy": rights}
    cloud = make_cloud({**SCENARIO, "key_vault": [vault]})
    result = obtain(cloud, SITE)
    assert (result["reason"], "Officer" in result["msg"], at_authority(cloud, "accounts")) == ("forbidden", True, [])


@pytest.mark.parametrize(
    "options",
    [
        {"terms_agreed": False, "on_unready": "report"},
        {"profile": "longlived"},
        {"dns": "external"},
        {"vault": "certs/../x"},
        {"directory": "http://acme-v02.api.letsencrypt.org/directory"},
        {"email": "a@example.com, b@example.com"},
        {"eab_kid": "one"},
        {"challenge_domain": "*.example.com"},
        {"certificates": [{"name": "a.b", "domains": [WWW]}]},
        {"certificates": [{"name": "site", "domains": []}]},
        {"certificates": [SITE, {"name": "SITE", "domains": [SHOP]}]},
        {"certificates": [], "state": "absent"},
    ],
    ids=str,
)
def test_bad_input_is_refused_before_any_write(cloud, options):
    assert (obtain(cloud, SITE, **options)["reason"], cloud.writes) == ("invalid_input", [])


def test_renewal_follows_the_authoritys_window_and_keeps_the_users_tags(cloud):
    obtained(cloud, SITE)
    Vault().call("PATCH", "certificates/site", {"tags": {**versions(cloud, "site")[0]["tags"], "team": "web"}})
    days_pass(cloud, 5)
    assert not obtained(cloud, SITE)["changed"]
    cloud.load({"acme": {"renewal_windows": {WWW: {"start_days": -1, "end_days": 1}}, "limits": {"per_name_set": 0}}})
    assert obtained(cloud, SITE, check=True).lines[-1] == "Would renew: site."
    assert obtained(cloud, SITE).lines[-1] == "Renewed: site."
    assert at_authority(cloud, "orders")[-1]["replaces"] == at_authority(cloud, "certificates")[0]["ari_id"]
    assert versions(cloud, "site")[1]["tags"]["team"] == "web"
    assert not obtained(cloud, SITE)["changed"]


@pytest.mark.parametrize("is_down", [False, True])
def test_without_a_window_renewal_is_with_a_third_left(cloud, is_down):
    cloud.load({"acme": {"certificate_days": 30}})
    obtained(cloud, SITE)
    if is_down:
        cloud.fault(path="renewal-info", status=503, times=10_000)
    else:
        switch_on(cloud, "acme_no_renewal_info")
    days_pass(cloud, 19.9)
    early = obtained(cloud, SITE)
    assert (early["changed"], bool(early.warnings)) == (False, is_down)
    days_pass(cloud, 0.2)
    assert obtained(cloud, SITE)["changed"]


def test_a_renewal_by_another_account_goes_without_replaces(cloud):
    obtained(cloud, SITE)
    cloud.load({"key_vault": [{"name": "keys", "resource_group": "prod"}]})
    days_pass(cloud, 70)
    obtained(cloud, SITE, account_vault="keys")
    assert len(versions(cloud, "site")) == 2


def test_new_names_give_a_new_version_and_a_new_order_of_names_gives_none(cloud):
    obtained(cloud, WWW)
    result = obtained(cloud, f"{SHOP} {WWW}")
    assert result["certificates"][0]["name"] == certificate_name(WWW)
    assert not obtained(cloud, f"{WWW} {SHOP}")["changed"]
    obtained(cloud, WWW)
    assert [version["names"] for version in versions(cloud, certificate_name(WWW))] == [[WWW], [SHOP, WWW], [WWW]]


def test_a_name_that_may_still_use_the_certificate_is_dropped_only_by_purge(cloud):
    obtained(cloud, {"name": "site", "domains": [WWW, SHOP]})
    cloud.load({"servers": [{"address": "203.0.113.9", "names": [WWW, SHOP]}]})
    set_records(cloud, SHOP, "A", "203.0.113.9")
    assert (obtain(cloud, SITE)["reason"], cloud.writes) == ("certificate_in_use", [])
    assert obtain(cloud, SITE, state="absent")["reason"] == "certificate_in_use"
    obtained(cloud, SITE, purge=True)
    assert versions(cloud, "site")[-1]["names"] == [WWW]


@pytest.mark.parametrize("is_renewal", [False, True])
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"defect": "wrong_key"}, "certificate_unusable"),
        ({"defect": "leaf_only"}, "certificate_unusable"),
        ({"defect": "missing_intermediate"}, "certificate_untrusted"),
        ({"defect": "untrusted"}, "certificate_untrusted"),
        ({"defect": "missing_name"}, "certificate_mismatch"),
        ({"certificate_age_days": 91}, "certificate_expired"),
        ({"certificate_age_days": -1}, "certificate_unusable"),
    ],
    ids=str,
)
def test_an_unfit_certificate_is_never_merged(cloud, fault, reason, is_renewal):
    if is_renewal:
        obtained(cloud, SITE)
        days_pass(cloud, 70)
    cloud.load({"acme": fault})
    assert (obtain(cloud, SITE)["reason"], len(versions(cloud, "site"))) == (reason, is_renewal)
    cloud.load({"acme": {"defect": "none", "certificate_age_days": 0}})
    obtained(cloud, SITE)
    assert len(versions(cloud, "site")) == is_renewal + 1


@pytest.mark.parametrize("profile", ["classic", "tlsserver"])
@pytest.mark.parametrize("fault", ["defect", "merge"])
def test_a_fault_that_repeats_does_not_use_up_the_limits(cloud, fault, profile):
    if fault == "defect":
        cloud.load({"acme": {"defect": "leaf_only"}})
    else:
        cloud.fault(path="pending/merge", status=400, times=10_000)
    for _run in range(12):
        assert obtain(cloud, SITE, profile=profile)["reason"] not in ("rate_limited", "internal_error")
        cloud.clock.sleep(9 * HOUR)
    assert len(at_authority(cloud, "certificates")) <= 4


def test_staging_serves_for_a_trial_and_never_replaces_a_trusted_certificate(cloud):
    assert "may not trust" in obtained(cloud, SITE, directory=STAGING).warnings[0]
    assert obtained(cloud, SITE).lines[-1] == "Renewed: site."
    assert (obtain(cloud, SITE, directory=STAGING)["reason"], len(versions(cloud, "site"))) == (
        "certificate_untrusted",
        2,
    )
    assert not obtained(cloud, SITE)["changed"]
    obtained(cloud, SITE, directory=STAGING, allow_untrusted=True)
    assert (len(versions(cloud, "site")), len(at_authority(cloud, "certificates", "staging"))) == (3, 2)


def test_a_rate_limit_says_when_to_try_again(cloud):
    cloud.load({"acme": {"limits": {"per_domain": 1}}})
    obtained(cloud, SITE)
    result = obtain(cloud, SHOP)
    assert result["reason"] == "rate_limited"
    when = datetime.strptime(result["msg"].partition("Run again after ")[2][:16] + "Z", "%Y-%m-%d %H:%M%z")
    cloud.clock.sleep(when.timestamp() - cloud.clock.now)
    obtained(cloud, SHOP)


def test_external_account_binding_and_a_profile(cloud):
    cloud.load({"acme": {"eab_keys": {"kid-1": MAC_KEY}}})
    assert "Set eab_kid" in obtain(cloud, SITE)["msg"]
    result = obtained(cloud, SITE, eab_kid="kid-1", eab_hmac_key=f"{MAC_KEY}=\n", profile="tlsserver")
    assert MAC_KEY not in json.dumps(result.passes)
    assert (at_authority(cloud, "accounts")[0]["eab_kid"], at_authority(cloud, "orders")[0]["profile"]) == (
        "kid-1",
        "tlsserver",
    )


def test_someone_elses_request_or_version_is_left_alone(cloud):
    switch_on(cloud, "vault_tags_inherited")
    obtained(cloud, SITE)
    days_pass(cloud, 70)
    request = Vault().request("site", WWW)
    assert (obtain(cloud, SITE)["reason"], cloud.writes) == ("secret_conflict", [])
    Vault().merge("site", Subscriber(cloud).register().issue(WWW, request=request))
    for state in ("present", "absent"):
        assert (obtain(cloud, SITE, state=state)["reason"], cloud.writes) == ("secret_conflict", [])


UNKNOWNS = {
    "one way": ("vault_pending_version_current", "vault_pending_version_fixed", "acme_finalizes_at_once"),
    "the other way": ("vault_pending_version_hidden", "vault_merge_drops_tags", "vault_policy_needs_subject"),
}


@pytest.mark.parametrize(("switches", "is_renewal"), [("one way", False), ("one way", True), ("the other way", True)])
def test_a_kill_at_any_write_is_finished_by_the_next_run(make_cloud, switches, is_renewal):
    for writes in itertools.count(1):
        cloud = make_cloud(SCENARIO)
        switch_on(cloud, *UNKNOWNS[switches], "acme_proofs_not_reused")
        if is_renewal:
            obtained(cloud, SITE)
            days_pass(cloud, 61)
        with cloud.killed_after(writes) as killed:
            obtained(cloud, SITE)
        if not killed:
            break
        obtained(cloud, SITE)
        counts = len(versions(cloud, "site")), len(at_authority(cloud, "certificates"))
        assert (counts, zone(cloud), len(at_authority(cloud, "accounts"))) == ((is_renewal + 1,) * 2, set(), 1), writes
    assert writes > 9


@pytest.mark.parametrize("moment", ["present", "absent"])
def test_two_runs_at_one_certificate_get_it_once(cloud, moment):
    rivals = []

    def tasks(records, state):
        values = [f'"{record["value"]}"' for record in records if state == "present"]
        set_records(cloud, records[0]["name"], "TXT", *values)
        if state == moment and not rivals:
            rivals.append(True)
            obtained(cloud, SITE, dns="tasks", dns_tasks=tasks)

    assert reasons(obtained(cloud, SITE, dns="tasks", dns_tasks=tasks)) == ["ok"]
    assert (len(versions(cloud, "site")), len(at_authority(cloud, "certificates"))) == (1, 1)


def test_a_certificate_that_someone_disabled_is_not_enabled_by_a_renewal(cloud):
    obtained(cloud, SITE)
    Vault().call("PATCH", "certificates/site", {"attributes": {"enabled": False}})
    days_pass(cloud, 70)
    assert (obtain(cloud, SITE)["reason"], cloud.writes) == ("certificate_unusable", [])


def test_what_a_killed_run_left_beneath_challenge_domain_goes(cloud):
    first = obtained(cloud, THEIRS, **CUSTOMERS)
    delegate(cloud, first)
    stale = {"name": first["records"][0]["value"], "type": "TXT", "value": "x" * 43}
    cloud.ok("azure_dns_records", records=[stale])
    days_pass(cloud, 1)
    obtained(cloud, THEIRS, **CUSTOMERS)
    assert zone(cloud) == set()


@pytest.mark.parametrize(
    "path", ["new-acct", "new-order", "/chall/", "/finalize/", "/create", "pending/merge", "/secrets/"]
)
def test_a_lost_reply_costs_nothing(cloud, path):
    cloud.fault(path=path, after_effect=True, times=2)
    cloud.load({"acme": {"bad_nonces": 5}})
    obtained(cloud, SITE)
    assert (len(versions(cloud, "site")), len(at_authority(cloud, "certificates"))) == (1, 1)


def test_a_proof_that_never_shows_is_removed_and_holds_nobody_back(cloud):
    cloud.load({"azure_dns": [{"name": "example.net", "resource_group": "dns", "delegated": False}]})
    cloud.load({"dns": {"example.net": []}})
    result = obtain(cloud, "www.example.net", SITE)
    assert reasons(result) == ["record_missing", "ok"]
    assert [step["state"] for step in result.steps if not step["dry_run"]] == ["present", "absent", "absent"]
    assert {proof["status"] for proof in at_authority(cloud, "proofs")} == {"pending", "valid"}


def test_a_look_up_that_failed_before_slow_writes_is_tried_again_after_them(cloud):
    broken = cloud.world.service(PublicDns).broken
    broken.add(SHOP)

    def write_slowly(request):
        if request["write"] and not request["host"].startswith("login."):
            broken.clear()
            cloud.clock.now += 20

    cloud.world.observers.append(write_slowly)
    assert reasons(obtain(cloud, SITE, SHOP)) == ["ok", "ok"]


def test_a_look_up_that_keeps_failing_is_given_up_after_a_minute(cloud):
    cloud.world.service(PublicDns).broken.add(SHOP)
    began = cloud.clock.now
    assert reasons(obtain(cloud, SITE, SHOP)) == ["ok", "dns_lookup_failed"]
    assert 60 <= cloud.clock.now - began < 90


def test_with_dns_unchecked_the_authority_judges(cloud):
    result = obtain(cloud, SITE, THEIRS, dns_check=False, **CUSTOMERS)
    assert (reasons(result), zone(cloud)) == (["ok", "certificate_failed"], set())
    assert f"Its owner must keep CNAME _acme-challenge.{THEIRS}" in result["msg"]


def test_many_certificates_share_their_dns_changes_and_ride_out_the_vaults_quota(cloud):
    result = obtained(cloud, *(f"t{number}.example.com" for number in range(24)), f"{WWW} t1.example.com")
    assert reasons(result) == ["ok"] * 25
    assert ([step["dry_run"] for step in result.steps], zone(cloud)) == ([True, False, False], set())


def test_what_version_1_of_the_mark_stored_is_still_read():
    """Names and tags that users' vaults and owners' zones have."""
    tags = {
        "lastmile-acme": "v=1 authority=5e76d315 serial=4fa trusted=no",
        "lastmile-acme-dns": "challenge_domain=acme.example.com caa=letsencrypt.org",
        "lastmile-acme-delegated": "eba1c8",
    }
    mark = read_mark(tags)
    assert (mark.as_tags(), mark.trusted, mark.is_delegated(f"*.{THEIRS}")) == (tags, False, True)
    assert (mark.authority, certificate_name(THEIRS)) == (Settings().authority, "shop-example-org-eba1c86c")
    assert delegation(THEIRS, "acme.example.com").value == "_eba1c86c726b19347c48.acme.example.com"


def test_absent_deletes_and_never_purges(cloud):
    obtained(cloud, SITE)
    assert (obtained(cloud, SITE, SHOP, state="absent", check=True)["changed"], cloud.writes) == (True, [])
    result = obtained(cloud, SITE, SHOP, state="absent")
    assert (result["removed"], reasons(result), result.lines[-1]) == ([WWW], ["removed"] * 2, "Deleted: site.")
    assert cloud.state()["vault_certificates"]["certs"]["site"]["deleted"]
    assert not obtained(cloud, SITE, state="absent")["changed"]
