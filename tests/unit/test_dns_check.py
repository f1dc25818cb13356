import dns.dnssec
import dns.exception
import dns.flags
import dns.message
import dns.query
import dns.rcode
import dns.rdata
import dns.resolver
import dns.rrset
import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._dns.caa import DIGICERT, caa_doubt, caa_problem, permits
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.records import Record
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.resolver import DnsError, Resolver
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns

WWW = {"name": "WWW.example.org.", "type": "cname", "value": "App.example.net"}


@pytest.fixture
def cloud(make_cloud):
    return make_cloud({"dns": {"example.org": ['@ CAA 0 issue "pki.goog"', 'long TXT "a" "b"'], "example.net": []}})


def test_it_waits_for_a_record(cloud):
    cloud.world.later(100, lambda: cloud.load({"dns": {"example.org": ["www CNAME app.example.net"]}}))
    assert not cloud.ok("dns_check", records=[WWW], check=True)["records"][0]["found"]
    assert "Gave up after 20 s" in cloud.fails("dns_check", "record_missing", records=[WWW], wait_timeout=20)["msg"]
    joined = {"name": "long.example.org", "type": "TXT", "value": "ab"}
    result = cloud.ok("dns_check", records=[WWW, joined], caa_issuers=["pki.goog"])
    assert (result["changed"], result["ready"]) == (False, ["www.example.org", "long.example.org"])
    cloud.fails("dns_check", "record_wrong", records=[{**WWW, "value": "other.example.net"}], wait=False)


def test_caa_fails_before_the_wait(cloud):
    started = cloud.clock.now
    cloud.fails("dns_check", "caa_forbids", records=[WWW], caa_issuers=["digicert.com"])
    assert cloud.clock.now == started


def test_caa_at_a_cnames_target_wins_over_the_parents(cloud):
    cloud.load(
        {"dns": {"example.org": ["www CNAME app.example.net"], "example.net": ['app CAA 0 issue "digicert.com"']}}
    )
    assert cloud.ok("dns_check", domains=["www.example.org"], caa_issuers=["digicert.com"])["ready"]


@pytest.mark.parametrize(
    ("records", "wildcard", "allowed"),
    [
        (['0 issue "DigiCert.com; account=1"'], False, True),
        (['0 iodef "mailto:a@example.com"'], False, True),
        (['0 issuewild ";"'], False, True),
        (['0 issue "digicert.com"', '0 issuewild ";"'], True, False),
        (['0 issue ";"'], False, False),
        (['0 issue "notdigicert.com"'], False, False),
        (['0 issue "digicert.com"', '128 future "x"'], False, False),
    ],
)
def test_caa_rules(records, wildcard, allowed):
    assert permits(records, ["digicert.com"], wildcard) is allowed


@pytest.mark.parametrize(
    ("values", "name", "outcome"),
    [
        (['issue "digicert.com; cansignhttpexchanges=yes"', r'iodef "mailto:a@example.com\010"'], "www", "allowed"),
        (['issue "digicert.com; account=1"', 'issue " DigiCert.com ; "'], "www", "allowed"),
        (['issue "digicert.com; account=1"', 'issue "digicert.com;AccountURI = https://a.test/1"'], "www", "refused"),
        (['issue "digicert.com; validationmethods=dns-01"'], "www", "doubtful"),
        (['issue "geotrust.com"'], "www", "doubtful"),
        (['issue "geotrust.com; account=1"'], "www", "refused"),
        (['issue "digicert.com"', 'issuewild "pki.goog"'], "*", "refused"),
        (['issue "pki.goog"', 'issuewild "digicert.com"'], "*", "allowed"),
        (['issue "pki.goog"', 'issuewild "digicert.com"'], "www", "refused"),
    ],
)
def test_caa_is_judged_as_the_sandboxs_authority_does(make_cloud, values, name, outcome):
    cloud = make_cloud({"dns": {"example.com": [f"@ CAA 0 {value}" for value in values]}})
    resolver, name = Resolver(["127.0.0.1"]), f"{name}.example.com"
    problem, doubt = caa_problem(resolver, name, DIGICERT), caa_doubt(resolver, name, DIGICERT)
    assert (bool(problem), bool(doubt)) == (outcome == "refused", outcome == "doubtful")
    assert cloud.world.service(PublicDns).caa_allows(name, "digicert.com") == (outcome != "refused")


def test_an_account_may_be_the_users_own(make_cloud):
    cloud = make_cloud({"dns": {"example.com": ['@ CAA 0 issue "letsencrypt.org; accounturi=https://a.test/1"']}})
    result = cloud.ok("dns_check", domains=["a.example.com", "b.example.com"], caa_issuers=["letsencrypt.org"])
    assert (len(result["ready"]), len(result["warnings"])) == (2, 1)


@pytest.mark.parametrize("after", [("CNAME", "app.example.net"), ("A", "192.0.2.9")])
@pytest.mark.parametrize(("zone", "old_host"), [("pki.goog", "digicert.com"), ("digicert.com", "pki.goog")])
def test_caa_is_judged_after_the_move(make_cloud, after, zone, old_host):
    own = [f'@ CAA 0 issue "{zone}"', "www CNAME old.example.net"]
    make_cloud({"dns": {"example.com": own, "example.net": [f'old CAA 0 issue "{old_host}"', "app A 192.0.2.9"]}})
    resolver, name = Resolver(["127.0.0.1"]), "www.example.com"
    assert bool(caa_problem(resolver, name, DIGICERT)) == (old_host == "pki.goog")
    assert bool(caa_problem(resolver, name, DIGICERT, [Record(name, *after)])) == (zone == "pki.goog")


def test_a_new_name_costs_two_queries(cloud, monkeypatch):
    asked, udp = [], dns.query.udp
    monkeypatch.setattr(dns.query, "udp", lambda query, *_where, **_options: asked.append(query) or udp(query))
    resolver = Resolver(["127.0.0.1"])
    for name in ("a.example.org", "b.example.org"):
        asked.clear()
        assert not any((resolver.is_apex(name), resolver.addresses(name), resolver.values(f"asuid.{name}", "TXT")))
        assert caa_problem(resolver, name, DIGICERT, [Record(name, "CNAME", "app.example.net")])
    assert len(asked) == 2


def test_a_cname_is_seen_though_its_target_is_broken(cloud):
    cloud.load({"dns": {"example.org": ["www CNAME app.example.net"]}})
    cloud.world.service(PublicDns).broken.add("example.net")
    assert Resolver(["127.0.0.1"]).cname("www.example.org") == "app.example.net"


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ('"a" "b"', "ab"),
        ('( "v=DKIM1\\; "\n  "p=x" )', "v=DKIM1; p=x"),
        (r'"say \"hi\" \195\169"', 'say "hi" \u00e9'),
        ('"a" and "b"', '"a" and "b"'),
        ("a\\b", "a\\b"),
    ],
)
def test_text_is_read_as_a_zone_file_shows_it(cloud, typed, value):
    result = cloud.ok("dns_check", records=[{"name": "long.example.org", "type": "TXT", "value": typed}], check=True)
    assert (result["records"][0]["value"], result["records"][0]["found"]) == (value, value == "ab")


@pytest.mark.parametrize(
    "entry", [None, {**WWW, "value": None}, {**WWW, "type": "CAA", "value": '0 issue "a"\n0 issue "b"'}]
)
def test_a_bad_entry_is_named(cloud, entry):
    result = cloud.run("dns_check", records=[WWW, entry])
    assert result["failed"]
    assert any(word in result["msg"] for word in ("records", "value")), result["msg"]


class Hierarchy:
    """A cache at 127.0.0.1, the servers of uk at .2, and those of example.co.uk at .3. No socket is opened."""

    def __init__(self, authorities, more=(), cache_fails=False):
        self.authorities, self.more, self.cache_fails = authorities, dict(more), cache_fails
        self.asked_the_cache = []

    def resolver(self, monkeypatch):
        system = dns.resolver.Resolver(configure=False)
        system.nameservers = ["127.0.0.1"]
        monkeypatch.setattr(dns.resolver, "default_resolver", system)
        monkeypatch.setattr(dns.query, "udp", self.udp)
        return Resolver()

    def udp(self, query, where, **_options):
        name, kind = query.question[0].name.to_text(), query.question[0].rdtype.name
        response = dns.message.make_response(query)
        if where == "127.0.0.1":
            self.asked_the_cache.append(name)
            if self.cache_fails and name.endswith("example.co.uk."):
                response.set_rcode(dns.rcode.SERVFAIL)
                return response
        elif self.authorities == "blocked":
            raise dns.exception.Timeout
        elif self.authorities == "intercepted":
            return response
        elif where == "127.0.0.2":
            response.authority.append(dns.rrset.from_text("example.co.uk.", 60, "IN", "NS", "ns.host.test."))
            return response
        else:
            response.flags |= dns.flags.AA
        known = {
            ("uk.", "NS"): "ns.nic.test.",
            ("ns.nic.test.", "A"): "127.0.0.2",
            ("ns.host.test.", "A"): "127.0.0.3",
            ("example.co.uk.", "SOA"): "ns.host.test. x.test. 1 1 1 1 1",
            ("www.example.co.uk.", "A"): "192.0.2.1",
            **self.more,
        }
        if (name, kind) in known:
            response.answer.append(dns.rrset.from_text(name, 60, "IN", kind, known[name, kind]))
        elif name not in {key[0] for key in known}:
            response.set_rcode(dns.rcode.NXDOMAIN)
        return dns.message.from_wire(response.to_wire())


@pytest.mark.parametrize("authorities", ["reachable", "blocked", "intercepted"])
def test_the_zones_own_servers_are_asked_where_they_can_be(cloud, monkeypatch, authorities):
    hierarchy = Hierarchy(authorities)
    resolver = hierarchy.resolver(monkeypatch)
    assert resolver.values("asuid.example.co.uk", "TXT") == []
    assert resolver.addresses("www.example.co.uk") == ["192.0.2.1"]
    assert (resolver.is_apex("example.co.uk"), resolver.is_apex("www.example.co.uk")) == (True, False)
    assert any(name.endswith(".example.co.uk.") for name in hierarchy.asked_the_cache) == (authorities != "reachable")


KEY, OTHER_KEY = "257 3 13 " + "A" * 86 + "==", "257 3 13 " + "B" * 85 + "A=="


@pytest.mark.parametrize(
    ("key", "cache_fails", "usable"),
    [(KEY, False, True), (KEY, True, False), (OTHER_KEY, False, False), (None, False, False)],
)
def test_a_zones_own_answer_counts_only_if_dnssec_lets_it_through(cloud, monkeypatch, key, cache_fails, usable):
    ds = dns.dnssec.make_ds("example.co.uk.", dns.rdata.from_text("IN", "DNSKEY", KEY), "SHA256").to_text()
    records = {("example.co.uk.", "DS"): ds} | ({("example.co.uk.", "DNSKEY"): key} if key else {})
    hierarchy = Hierarchy("reachable", records, cache_fails)
    resolver = hierarchy.resolver(monkeypatch)
    if not usable:
        with pytest.raises(DnsError, match="resolvers that check DNSSEC reject"):
            resolver.addresses("www.example.co.uk")
        hierarchy.more, hierarchy.cache_fails = {}, False
        resolver.forget()
    assert resolver.addresses("www.example.co.uk") == ["192.0.2.1"]


def test_a_stale_ds_record_is_named(cloud):
    cloud.load({"dns": {"example.org": ["www A 192.0.2.1"], "org": ["example DS 1 13 2 " + "ab" * 32]}})
    assert cloud.world.service(PublicDns).addresses("www.example.org") == []
    wanted = [{"name": "www.example.org", "type": "A", "value": "192.0.2.1"}]
    assert "a DS record is stale" in cloud.fails("dns_check", "dns_lookup_failed", records=wanted, wait=False)["msg"]
    cloud.world.service(PublicDns).broken.add("example.org")
    assert "DS record" not in cloud.fails("dns_check", "dns_lookup_failed", records=wanted, wait=False)["msg"]
