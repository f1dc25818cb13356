"""`acme` in the HTTPS roles."""

import itertools

import pytest

from tests.support.acme import (
    BACKEND,
    OLD_HOST,
    SHOP,
    THEIRS,
    WILDCARD,
    WWW,
    asking_for,
    at_authority,
    delegate,
    front_ends,
    obtained,
    serve,
    versions,
    zone,
)
from tests.support.certificates import DAY, set_records, shown

CUSTOMERS = {"dns_fallback": "external", "wait": False}
APPS = ("containerapp_https", "appservice_https")
ROLES = (*APPS, "appgateway_https")


@pytest.fixture
def cloud(make_cloud):
    return make_cloud(front_ends())


def passed(cloud, role, *names, **options):
    result = serve(cloud, role, *names, **options)
    assert not result["failed"], result["msg"]
    return result


def is_from_acme(cloud, name):
    """Whether a visitor who verifies the chain gets the newest certificate that the authority issued for the name."""
    leaf = shown(cloud, name.replace("*", "any"))
    serials = [issued["serial"] for issued in at_authority(cloud, "certificates") if name in issued["names"]]
    return leaf is not None and serials[-1:] == [f"{leaf.serial_number:x}"]


@pytest.mark.parametrize("role", ROLES)
def test_from_nothing_to_https_in_one_run_and_renewed_by_later_ones(cloud, role):
    foreseen = passed(cloud, role, WILDCARD, check=True)
    assert (foreseen["changed"], foreseen["added"], cloud.writes) == (True, [WILDCARD], [])

    result = passed(cloud, role, WILDCARD)
    assert (result["added"], result["obsolete_records"], is_from_acme(cloud, WILDCARD)) == ([WILDCARD], [], True)
    assert "must run every day" in result["domains"][0]["message"]
    assert "Run this role every day" in result.text
    assert not any("_acme-challenge" in line for line in zone(cloud))
    assert (passed(cloud, role, WILDCARD)["changed"], cloud.writes) == (False, [])

    cloud.clock.sleep(65 * DAY)
    assert (passed(cloud, role, WILDCARD, check=True)["changed"], cloud.writes) == (True, [])
    renewed = passed(cloud, role, WILDCARD)
    assert (renewed["changed"], renewed["added"], renewed["ready"]) == (True, [], [WILDCARD])
    cloud.clock.sleep(DAY / 4)
    assert (len(at_authority(cloud, "certificates")), is_from_acme(cloud, WILDCARD)) == (2, True)
    assert not passed(cloud, role, WILDCARD)["changed"]

    assert passed(cloud, role, WILDCARD, state="absent")["removed"] == [WILDCARD]
    assert len(versions(cloud, result["certificates"][0]["name"])) == 2
    assert not cloud.state()["vault_certificates"]["certs"][result["certificates"][0]["name"]]["deleted"]


@pytest.mark.parametrize("role", APPS)
def test_an_app_keeps_managed_certificates_where_they_do(cloud, role):
    result = passed(cloud, role, WWW, SHOP, acme=asking_for(SHOP, "unlisted.example.com"))
    assert [order["names"] for order in at_authority(cloud, "orders")] == [[SHOP]]
    assert (result["ready"], is_from_acme(cloud, SHOP), cloud.serves(WWW)) == ([WWW, SHOP], True, True)

    cloud.clock.sleep(65 * DAY)  # the name keeps it, and has it renewed, without being asked for again
    passed(cloud, role, WWW, SHOP)
    assert (len(at_authority(cloud, "certificates")), is_from_acme(cloud, SHOP)) == (2, True)


@pytest.mark.parametrize("role", ROLES)
def test_a_name_moves_with_no_gap(cloud, role):
    cloud.ok("azure_dns_records", records=[{"name": WWW, "type": "A", "value": OLD_HOST}])
    cloud.clock.sleep(120)
    refused = serve(cloud, role, WWW, acme=asking_for(WWW))
    assert (refused["reason"], cloud.writes) == ("points_elsewhere", [])

    def still_served():
        assert cloud.serves(WWW)

    with cloud.watching(still_served):
        passed(cloud, role, WWW, dns_takeover="after_certificate")
    assert is_from_acme(cloud, WWW)


@pytest.mark.parametrize("role", APPS)
def test_a_name_that_goes_behind_a_proxy_changes_to_acme(cloud, role):
    passed(cloud, role, WWW)
    cloud.ok("azure_dns_records", records=[{"name": WWW, "type": "A", "value": OLD_HOST}], overwrite=True)
    cloud.clock.sleep(120)
    result = passed(cloud, role, WWW, behind_proxy=True)
    assert (result["ready"], result["certificates"][0]["status"]) == ([WWW], "live")
    assert "-acme-" in result["domains"][0]["certificate"]


def test_a_private_app_gets_a_certificate_and_no_public_address(make_cloud):
    cloud = make_cloud(front_ends(internal=True))
    assert passed(cloud, "containerapp_https", WWW)["ready"] == [WWW]
    assert (len(at_authority(cloud, "certificates")), zone(cloud)) == (1, set())


@pytest.mark.parametrize("role", ROLES)
def test_a_customer_gets_one_page_and_is_not_asked_again(cloud, role):
    options = {"acme": {"challenge_domain": "acme.example.com", **asking_for(THEIRS)}, **CUSTOMERS}
    assert passed(cloud, role, THEIRS, check=True, **options)["added"] == []
    first = passed(cloud, role, THEIRS, **options)
    assert (first["domains"][0]["status"], cloud.writes) == ("waiting_for_dns", [])
    assert "Keep the _acme-challenge record" in first["domains"][0]["instructions"]
    for _page in range(2):  # a gateway asks for the address once it serves the name
        delegate(cloud, first)
        first = passed(cloud, role, THEIRS, **options)
    assert (first["ready"], is_from_acme(cloud, THEIRS)) == ([THEIRS], True)

    set_records(cloud, f"_acme-challenge.{THEIRS}", "CNAME", "elsewhere.example.net.")
    cloud.clock.sleep(65 * DAY)
    lost = serve(cloud, role, THEIRS, **options)
    assert (lost["failed"], lost["reason"], lost["serving"]) == (True, "record_wrong", [THEIRS])
    delegate(cloud, lost)
    assert passed(cloud, role, THEIRS, **options)["changed"]


@pytest.mark.parametrize("role", ROLES)
def test_a_run_waits_for_an_owner_who_does_as_asked(cloud, role):
    options = {"acme": {"challenge_domain": "acme.example.com", **asking_for(THEIRS)}, "dns_fallback": "external"}
    asked = passed(cloud, role, THEIRS, check=True, **options)
    if role == "appgateway_https":
        asked["records"] = asked["domains"][0]["records"]
    start = cloud.clock.now

    def late_owner():
        if cloud.clock.now > start + 200:
            cloud.clock.watchers.clear()
            delegate(cloud, asked)

    cloud.clock.watchers.append(late_owner)
    assert passed(cloud, role, THEIRS, WILDCARD, **options)["ready"] == [THEIRS, WILDCARD]


@pytest.mark.parametrize("role", ROLES)
def test_a_certificate_that_fails_holds_back_its_name_alone(cloud, role):
    cloud.ok("azure_dns_records", records=[{"name": "apps.example.com", "type": "CAA", "value": '0 issue ";"'}])
    cloud.clock.sleep(120)
    result = serve(cloud, role, WILDCARD, WWW)
    assert (result["reason"], result["ready"]) == ("caa_forbids", [WWW])
    assert [line for line in zone(cloud) if "apps.example" in line and "CAA" not in line] == []


@pytest.mark.parametrize("role", ROLES)
def test_a_renewal_that_fails_fails_the_run_and_leaves_the_site_up(cloud, role):
    passed(cloud, role, WILDCARD)
    cloud.clock.sleep(65 * DAY)
    cloud.load({"acme": {"defect": "leaf_only"}})
    result = serve(cloud, role, WILDCARD, wait=False)
    assert (result["reason"], result["ready"], result["serving"]) == ("certificate_unusable", [], [WILDCARD])
    assert shown(cloud, "any.apps.example.com")


@pytest.mark.parametrize("role", ROLES)
def test_a_service_that_may_not_read_the_vault_says_so_and_a_rerun_orders_nothing(make_cloud, role):
    cloud = make_cloud(front_ends(readers=()))
    assert serve(cloud, role, WILDCARD, wait_timeout=60)["reason"] == "secret_unreadable"
    cloud.load({"key_vault": front_ends()["key_vault"]})
    cloud.clock.sleep(600)
    passed(cloud, role, WILDCARD)
    assert (len(at_authority(cloud, "orders")), is_from_acme(cloud, WILDCARD)) == (1, True)


def test_a_private_apps_customer_is_asked_for_the_delegation_alone(make_cloud):
    cloud = make_cloud(front_ends(internal=True))
    options = {"acme": {"challenge_domain": "acme.example.com"}, **CUSTOMERS}
    first = passed(cloud, APPS[0], THEIRS, WWW, **options)
    assert (first["ready"], [record["name"] for record in first["records"]]) == ([WWW], [f"_acme-challenge.{THEIRS}"])
    delegate(cloud, first)
    assert passed(cloud, APPS[0], THEIRS, WWW, **options)["ready"] == [THEIRS, WWW]


def test_an_authority_that_is_down_holds_back_only_the_names_that_need_it(cloud):
    cloud.fault(path="letsencrypt", status=503, times=-1)
    result = serve(cloud, APPS[1], WILDCARD, WWW)
    assert (result["reason"], result["ready"]) == ("cloud_unavailable", [WWW])


def test_an_environment_with_no_identity_is_told_before_ordering(make_cloud):
    cloud = make_cloud(front_ends(principal_id=None))
    assert (serve(cloud, "containerapp_https", WILDCARD)["reason"], cloud.writes) == ("no_identity", [])


def test_a_gateway_is_granted_its_new_secrets_and_written_once(make_cloud):
    cloud = make_cloud(front_ends(readers=()))
    passed(cloud, "appgateway_https", WWW, SHOP, grant=True)
    assert len([entry for entry in cloud.writes if "applicationGateways" in entry["path"]]) == 1
    assert (is_from_acme(cloud, WWW), is_from_acme(cloud, SHOP)) == (True, True)


def test_a_sites_certificate_follows_its_names(cloud):
    def with_names(*names):
        return passed(cloud, "appgateway_https", sites=[{"name": "a", "host_names": list(names), "backend": BACKEND}])

    def still_served():
        assert cloud.serves(WWW)

    name = with_names(WWW)["certificates"][0]["name"]
    with cloud.watching(still_served):
        with_names(WWW, SHOP)
    assert is_from_acme(cloud, SHOP)
    with_names(SHOP)
    assert not with_names(SHOP)["changed"]
    cloud.clock.sleep(65 * DAY)
    with_names(SHOP)
    assert [version["names"] for version in versions(cloud, name)] == [[WWW], [SHOP, WWW], [SHOP]]


def test_a_site_keeps_a_certificate_that_is_not_ours_and_renews_one_that_is(cloud):
    cloud.load(
        {
            "key_vault": [
                {"name": "certs", "resource_group": "prod", "certificates": {"bought": [SHOP]}, "certificate_days": 300}
            ]
        }
    )
    ours = obtained(cloud, {"name": "shared", "domains": [WWW, "other.example.com"]})["certificates"][0]["secret_id"]
    secrets = {WWW: ours, SHOP: ours.replace("shared", "bought")}
    sites = [
        {"name": name, "host_names": [name], "backend": BACKEND, "key_vault_secret_id": secrets[name]}
        for name in secrets
    ]
    assert passed(cloud, "appgateway_https", sites=sites)["certificates"] == []
    cloud.clock.sleep(65 * DAY)
    assert [entry["name"] for entry in passed(cloud, "appgateway_https", WWW, SHOP)["certificates"]] == ["shared"]
    assert [version["names"] for version in versions(cloud, "shared")] == [["other.example.com", WWW]] * 2


@pytest.mark.parametrize("role", APPS)
def test_a_listed_certificate_that_grows_serves_its_new_name(cloud, role):
    passed(cloud, role, WWW, acme={"certificates": [{"name": "all", "domains": [WWW]}]})
    passed(cloud, role, WWW, SHOP, acme={"certificates": [{"name": "all", "domains": [WWW, SHOP]}]})
    assert (is_from_acme(cloud, WWW), is_from_acme(cloud, SHOP)) == (True, True)


def test_a_new_name_is_not_bound_before_azure_has_the_version_that_covers_it(cloud):
    cloud.load({"switches": {"container_link_not_refetched": True}})
    passed(cloud, APPS[0], WWW, acme={"certificates": [{"name": "all", "domains": [WWW]}]})
    grown = {"certificates": [{"name": "all", "domains": [WWW, SHOP]}]}
    early = serve(cloud, APPS[0], WWW, SHOP, acme=grown)
    assert (early["reason"], early["ready"]) == ("certificate_not_served", [WWW])
    cloud.clock.sleep(DAY)
    assert passed(cloud, APPS[0], WWW, SHOP, acme=grown)["added"] == [SHOP]


def test_app_service_is_made_to_fetch_a_version_that_it_never_took_up(cloud):
    cloud.load({"switches": {"web_vault_never_polled": True}})
    passed(cloud, APPS[1], WILDCARD)
    cloud.clock.sleep(65 * DAY)
    obtained(cloud, WILDCARD)
    cloud.clock.sleep(3 * DAY)
    assert (passed(cloud, APPS[1], WILDCARD)["changed"], is_from_acme(cloud, WILDCARD)) == (True, True)


@pytest.mark.parametrize("role", ROLES)
def test_a_kill_after_the_merge_is_finished_by_the_next_run(make_cloud, role):
    """test_key_vault_acme.py has the kills before it."""
    cloud = make_cloud(front_ends())
    passed(cloud, role, WILDCARD)
    merge = max(index for index, entry in enumerate(cloud.writes, 1) if entry["path"].endswith("/merge"))
    for writes in itertools.count(merge):
        cloud = make_cloud(front_ends())
        with cloud.killed_after(writes) as killed:
            passed(cloud, role, WILDCARD)
        if not killed:
            break
        passed(cloud, role, WILDCARD)
        assert (len(at_authority(cloud, "certificates")), is_from_acme(cloud, WILDCARD)) == (1, True), writes


@pytest.mark.parametrize("options", [{"acme": {"vault": " "}}, {"dns": "external"}, {"acme": {"terms_agreed": False}}])
def test_bad_settings_are_refused_before_any_write(cloud, options):
    assert (serve(cloud, APPS[0], WILDCARD, **options)["reason"], cloud.writes) == ("invalid_input", [])
