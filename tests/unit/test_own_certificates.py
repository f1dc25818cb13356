"""Replacing a certificate of the user's own, on both services: trust, chains and locks."""

import itertools
import socket
import ssl

import pytest
import trustme
from cryptography import x509

from ansible_collections.lastmile.cloud.plugins.module_utils._trust import distrust
from ansible_collections.lastmile.cloud.plugins.module_utils._x509 import load_pem
from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service_certificates import PRINCIPAL
from ansible_collections.lastmile.cloud.sandbox.services.azure.key_vault import KeyVault
from tests.support import app_service, container_apps

WWW, SHOP = NAMES = ["www.example.com", "shop.example.com"]
READER = "33333333-3333-3333-3333-333333333333"
LOCK = {"arm": {"locks": [{"path": "/resourceGroups/[^/]+", "level": "CanNotDelete"}]}}


class Service:
    """An app that serves both names with the certificate `own`."""

    def __init__(self, make_cloud, kind):
        self.module, self.is_web = f"{kind}_certificate", kind == "appservice"
        own = [{"name": "own", "names": NAMES}]
        if self.is_web:
            records = [f"{label} CNAME {app_service.FQDN}" for label in ("www", "shop")]
            scenario = app_service.scenario(*records, certificates=own, domains=dict.fromkeys(NAMES, "own"))
            self.app = app_service.APP
        else:
            main = {"name": "main", "resource_group": "prod", "static_ip": container_apps.IP, "principal_id": READER}
            domains = [{"name": name, "certificate": "own"} for name in NAMES]
            scenario = {
                "dns": {"example.com": [f"{label} A {container_apps.IP}" for label in ("www", "shop")]},
                "container_apps": {
                    "environments": [main | {"certificates": own}],
                    "apps": [{"name": "shop", "resource_group": "prod", "environment": "main", "domains": domains}],
                },
            }
            self.app = container_apps.APP
        self.cloud = make_cloud(scenario)
        self.middle = self.cloud.world.ca.create_child_ca()

    def issue(self, authority=None):
        return self.cloud.world.issue(*NAMES, authority=authority or self.middle)

    def in_vault(self, name, leaf):
        vault = {"name": "certs", "resource_group": "keys", "certificates": {name: NAMES}}
        self.cloud.load({"key_vault": [vault | {"readers": [PRINCIPAL, READER]}]})
        self.cloud.world.service(KeyVault).vaults["certs"].secrets[name][-1].certificate = leaf
        return {"key_vault_secret_id": f"https://certs.vault.azure.net/secrets/{name}"}

    def ok(self, **options):
        return self.cloud.ok(self.module, **self.app | {"name": "own"} | options)

    def fails(self, reason, **options):
        return self.cloud.fails(self.module, reason, **self.app | {"name": "own"} | options)

    def stored(self):
        found = (app_service if self.is_web else container_apps).certificates(self.cloud)
        return sorted(set(found) - {app_service.NEIGHBOUR})

    def trusted(self):
        """The names that a verifying visitor gets."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=self.cloud.world.ca.cert_pem.bytes().decode())

        def verifies(name):
            try:
                with socket.create_connection((name, 443)) as plain, context.wrap_socket(plain, server_hostname=name):
                    return True
            except OSError:
                return False

        return list(filter(verifies, NAMES))


@pytest.fixture(params=["appservice", "containerapp"])
def kind(request):
    return request.param


@pytest.fixture
def service(make_cloud, kind):
    return Service(make_cloud, kind)


def whole(leaf):
    return leaf.private_key_and_cert_chain_pem.bytes().decode()


def bare(leaf):
    return (leaf.private_key_pem.bytes() + leaf.cert_chain_pems[0].bytes()).decode()


@pytest.mark.parametrize("check", [False, True])
def test_an_untrusted_upload_is_refused_before_any_write(service, check):
    with service.cloud.measuring():
        service.fails("certificate_untrusted", pem=whole(service.issue(trustme.CA())), check=check)
        said = service.fails("certificate_untrusted", pem=bare(service.issue()), check=check)["msg"]
    intermediate = x509.load_pem_x509_certificate(service.middle.cert_pem.bytes()).subject.rfc4514_string()
    assert (f"lacks the intermediate {intermediate}" in said, service.cloud.writes) == (True, [])


def test_consent_lets_it_through_and_a_private_authority_then_renews_without_it(service):
    private = trustme.CA()
    assert service.ok(pem=whole(service.issue(private)), allow_untrusted=True)["changed"]
    assert service.trusted() == []
    renewed = service.ok(pem=whole(service.issue(private)))
    assert (renewed["changed"], "does not trust" in renewed["warnings"][0], len(service.stored())) == (True, True, 1)


def test_with_no_visit_the_mark_says_that_the_old_one_is_trusted(service):
    service.ok(pem=whole(service.issue()), visit=False)
    service.fails("certificate_untrusted", pem=bare(service.issue()), visit=False)
    assert service.cloud.visited == []
    assert service.trusted() == NAMES


def test_a_chain_that_comes_later_is_sent_once_and_never_taken_away(service):
    leaf = service.issue()
    service.ok(pem=bare(leaf), allow_untrusted=True)
    assert (service.ok(pem=whole(leaf), check=True)["changed"], service.trusted()) == (True, [])
    assert (service.ok(pem=whole(leaf))["changed"], service.trusted()) == (True, NAMES)
    assert [service.ok(pem=text)["changed"] for text in (whole(leaf), bare(leaf))] == [False, False]


def test_a_chain_is_sent_for_a_certificate_that_serves_nothing_yet(service):
    leaf = service.issue()
    changes = [service.ok(name="spare", pem=text)["changed"] for text in (bare(leaf), whole(leaf), whole(leaf))]
    assert changes == [True, True, False]


def test_a_run_that_changes_nothing_makes_no_visit(service):
    text = whole(service.issue())
    service.ok(pem=text)
    service.cloud.visited.clear()
    assert (service.ok(pem=text)["changed"], service.cloud.visited) == (False, [])


def test_a_chain_that_azure_does_not_serve_fails_every_run(make_cloud):
    service = Service(make_cloud, "appservice")
    service.cloud.load({"switches": {"web_chain_not_replaced": True}})
    leaf = service.issue()
    service.ok(pem=bare(leaf), allow_untrusted=True)
    for _run in range(2):
        service.fails("certificate_untrusted", pem=whole(leaf), wait_timeout=2)


def test_a_chain_in_any_order_is_read_from_the_leaf_upwards(service):
    lower = service.middle.create_child_ca()
    leaf = service.issue(lower)
    upwards = [authority.cert_pem.bytes() for authority in (lower, service.middle, service.cloud.world.ca)]
    for order in itertools.permutations([*upwards, trustme.CA().cert_pem.bytes()]):
        bundle = load_pem(b"".join(order).decode() + bare(leaf), None)
        assert bundle.chain == list(map(x509.load_pem_x509_certificate, upwards))
    assert distrust(bundle.leaf, bundle.chain[:2]) is None
    assert distrust(bundle.leaf, bundle.chain[:1]).reason == "certificate_untrusted"


def test_an_untrusted_certificate_from_key_vault_leaves_the_old_one_serving(service):
    link = service.in_vault("bad", service.issue(trustme.CA()))
    for _run in range(2):
        service.fails("certificate_untrusted", **link)
        assert (service.trusted(), service.stored()) == (NAMES, ["own"])
    assert service.ok(**service.in_vault("good", service.issue()))["changed"]
    assert (service.trusted(), len(service.stored())) == (NAMES, 1)
    assert (service.ok(**link, allow_untrusted=True)["changed"], service.trusted()) == (True, [])


def test_the_rerun_of_a_killed_trial_puts_the_old_one_back(make_cloud, kind):
    for writes in itertools.count(1):
        service = Service(make_cloud, kind)
        link = service.in_vault("bad", service.issue(trustme.CA()))
        with service.cloud.killed_after(writes) as killed:
            service.fails("certificate_untrusted", **link)
        service.cloud.clock.sleep(60)
        service.fails("certificate_untrusted", **link)
        assert (service.trusted(), service.stored()) == (NAMES, ["own"]), writes
        if not killed:
            break


def test_what_a_lock_keeps_is_a_warning(service):
    link = service.in_vault("good", service.issue())
    service.cloud.load(LOCK)
    runs = [service.ok(**link) for _run in range(2)]
    assert [(run["changed"], "stays" in run["warnings"][-1]) for run in runs] == [(True, True), (False, True)]
    assert service.trusted() == NAMES
    service.fails("certificate_untrusted", **service.in_vault("bad", service.issue(trustme.CA())))
    assert service.trusted() == NAMES


def test_a_lock_fails_a_deletion_that_was_asked_for(service):
    service.ok(name="spare", pem=whole(service.issue()))
    service.cloud.load(LOCK)
    assert "ScopeLocked" in service.fails("cloud_refused", name="spare", state="absent")["msg"]


def test_a_failed_certificate_under_a_lock_does_not_stop_its_successor(make_cloud):
    cloud = make_cloud(container_apps.SCENARIO)
    failed = [{"name": "first", "subject": WWW, "state": "Failed"}]
    main = {"name": "main", "resource_group": "platform", "managed_certificates": failed}
    cloud.load({"container_apps": {"environments": [main]}} | LOCK)
    result = container_apps.run_role(cloud, domains=[WWW], dns="azure")
    assert (result["ready"], "first" in container_apps.certificates(cloud)) == ([WWW], True)


def test_an_expired_certificate_under_a_lock_stops_only_its_own_name(make_cloud):
    expired = {"name": "dead", "names": [SHOP], "managed": True, "days_left": -1}
    cloud = make_cloud(app_service.scenario(certificates=[expired]) | LOCK)
    result = app_service.role(cloud, WWW, SHOP)
    assert (result["ready"], result["reason"], "expired one stays" in result["msg"]) == ([WWW], "cloud_refused", True)


def test_the_diff_shows_the_names_and_the_expiry(service):
    new = service.cloud.world.issue(*NAMES, "api.example.com", authority=service.middle)
    ends = load_pem(whole(new), None).not_after.date().isoformat()

    diff = service.ok(pem=whole(new))["diff"]

    assert diff["before"].keys() == diff["after"].keys() == {"thumbprint", "names", "expires"}
    assert diff["before"]["names"] == [SHOP, WWW]
    assert (diff["after"]["names"], diff["after"]["expires"]) == (["api.example.com", SHOP, WWW], ends)
