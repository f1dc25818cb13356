import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure.arm import Group
from ansible_collections.lastmile.cloud.sandbox.services.azure.dns_zones import AzureDns
from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION

SCENARIO = """
azure_dns:
  - name: example.com
    resource_group: dns
    records:
      - "@ A 192.0.2.1"
      - "@ AAAA 2001:db8::1"
      - '@ TXT "v=spf1 -all"'
      - old CNAME elsewhere.example.net
      - legacy A 192.0.2.2
      - mail MX 10 mx.example.net
  - {name: eu.example.com, resource_group: other}
  - {name: twin.org, resource_group: dns}
  - {name: twin.org, resource_group: other, delegated: false}
"""


@pytest.fixture
def cloud(make_cloud):
    return make_cloud(SCENARIO)


def records(*lines):
    return [dict(zip(("name", "type", "value"), line.split(None, 2), strict=True)) for line in lines]


def sets(cloud, zone="dns/example.com"):
    return cloud.state()["azure_dns"][zone]


def test_check_change_repeat_remove(cloud):
    wanted = records("WWW.Example.com. cname App.example.net.", "example.com TXT token", "a.eu.example.com A 192.0.2.9")
    before = cloud.state()["azure_dns"]
    predicted = cloud.ok("azure_dns_records", records=wanted, check=True)
    assert predicted["changed"]
    assert not cloud.writes

    made = cloud.ok("azure_dns_records", records=wanted)
    assert made["diff"] == predicted["diff"]
    assert sets(cloud)["www CNAME"]["CNAMERecord"] == {"cname": "app.example.net"}
    assert sets(cloud)["@ TXT"]["TXTRecords"] == [{"value": ["v=spf1 -all"]}, {"value": ["token"]}]
    assert (sets(cloud)["www CNAME"]["TTL"], sets(cloud)["@ TXT"]["TTL"]) == (300, 3600)
    assert "a A" in sets(cloud, "other/eu.example.com")

    assert not cloud.ok("azure_dns_records", records=wanted)["changed"]
    assert not cloud.writes
    assert cloud.ok("azure_dns_records", records=wanted, state="absent")["changed"]
    assert cloud.state()["azure_dns"] == before
    assert not cloud.ok("azure_dns_records", records=wanted, state="absent")["changed"]


@pytest.mark.parametrize(
    ("line", "options", "reason"),
    [
        ("old.example.com CNAME app.example.net", {}, "points_elsewhere"),
        ("legacy.example.com CNAME app.example.net", {}, "points_elsewhere"),
        ("example.com A 192.0.2.1", {"exclusive": True}, "points_elsewhere"),
        ("mail.example.com CNAME app.example.net", {"overwrite": True}, "record_conflict"),
        ("old.example.com TXT text", {"overwrite": True}, "record_conflict"),
        ("example.com CNAME app.example.net", {"overwrite": True}, "record_conflict"),
        ("www.twin.org A 192.0.2.9", {}, "zone_ambiguous"),
        ("www.unknown.org A 192.0.2.9", {}, "zone_not_found"),
    ],
)
def test_one_bad_name_fails_alone(cloud, line, options, reason):
    result = cloud.fails("azure_dns_records", reason, records=records(line, "new.example.com A 192.0.2.9"), **options)
    assert result["changed"]
    assert [entry["path"].rpartition("example.com/")[2] for entry in cloud.writes] == ["A/new"]


def test_overwrite_replaces_only_address_records(cloud):
    wanted = records("legacy.example.com CNAME app.example.net", "example.com A 192.0.2.9")
    cloud.ok("azure_dns_records", records=wanted, overwrite=True, exclusive=True)
    assert {"legacy CNAME", "@ A", "@ TXT"} <= sets(cloud).keys()
    assert not {"legacy A", "@ AAAA"} & sets(cloud).keys()


def test_refused_cname_brings_back_the_address(cloud):
    before = sets(cloud)
    cloud.fault(method="PUT", path="/CNAME/", status=403)
    wanted = records("legacy.example.com CNAME app.example.net")
    cloud.fails("azure_dns_records", "forbidden", records=wanted, overwrite=True)
    assert sets(cloud) == before


def test_a_rivals_value_survives(cloud):
    def rival(entry):
        if entry["path"].endswith("/recordsets"):
            cloud.world.observers.clear()
            zone = {"name": "example.com", "resource_group": "dns", "records": ["@ TXT rival"]}
            cloud.load({"azure_dns": [zone]})

    cloud.world.observers.append(rival)
    cloud.ok("azure_dns_records", records=records("example.com TXT ours"))
    assert [entry["status"] for entry in cloud.writes] == [412, 200]
    assert sets(cloud)["@ TXT"]["TXTRecords"] == [{"value": ["rival"]}, {"value": ["ours"]}]


def test_throttling_slows_it_and_never_fails_it(cloud):
    cloud.ok("azure_dns_records", records=records(*(f"n{n}.example.com A 192.0.2.9" for n in range(450))))
    assert any(entry["status"] == 429 for entry in cloud.writes)
    assert all(f"n{n} A" in sets(cloud) for n in range(450))


def test_a_huge_zone_is_not_listed(cloud):
    lines = [f"n{n} A 192.0.2.9" for n in range(700)]
    cloud.load({"azure_dns": [{"name": "example.com", "resource_group": "dns", "records": lines}]})
    cloud.fails("azure_dns_records", "points_elsewhere", records=records("n1.example.com CNAME app.example.net"))
    assert not any(entry["path"].endswith("/recordsets") for entry in cloud.requests)


def test_long_and_awkward_text_is_kept(cloud):
    text = 'say "{{ hi }}" \\ \u00e9' + "x" * 300
    wanted = [{"name": "_t.example.com", "type": "TXT", "value": text}]
    cloud.ok("azure_dns_records", records=wanted)
    assert "".join(cloud.world.service(AzureDns).state()["dns/example.com"]["_t TXT"]["TXTRecords"][0]["value"]) == text
    assert not cloud.ok("azure_dns_records", records=wanted)["changed"]


@pytest.mark.parametrize("line", ["a.example.com A nope", "a.example.com MX 10 mx", "a/b.example.com TXT x"])
def test_bad_input_is_refused_before_any_request(cloud, line):
    cloud.fails("azure_dns_records", "invalid_input", records=records("ok.example.com TXT x", line))
    assert not cloud.requests


@pytest.mark.parametrize("refused", [False, True])
def test_a_pending_operation_is_waited_out(cloud, refused):
    before = sets(cloud)
    busy = {"code": "Conflict", "message": "Another operation is pending for requested object."}
    if refused:
        cloud.fault(method="PUT", path="/CNAME/", status=403)
    cloud.fault(method="PUT", status=409, body=busy, times=3)
    result = cloud.run("azure_dns_records", records=records("legacy.example.com CNAME a.example.net"), overwrite=True)
    assert result["failed"] == refused
    assert sets(cloud) == before if refused else "legacy CNAME" in sets(cloud)


@pytest.mark.parametrize("fault", [{"status": 503}, {"status": 429}])
def test_a_cname_that_keeps_failing_leaves_one_short_gap(cloud, fault):
    before, dark = sets(cloud), []
    cloud.fault(method="PUT", path="/CNAME/", times=-1, **fault)
    with cloud.watching(lambda: "legacy A" in sets(cloud) or dark.append(cloud.clock.now)):
        wanted = records("legacy.example.com CNAME app.example.net")
        cloud.fails("azure_dns_records", "timeout", records=wanted, overwrite=True, wait_timeout=60)
    assert sets(cloud) == before
    assert dark[-1] - dark[0] < 10


@pytest.mark.parametrize("fault", [{"status": 503, "times": 14}, {"after_effect": True}])
def test_a_swap_outlasts_a_passing_fault(cloud, fault):
    cloud.fault(method="PUT", path="/CNAME/", **fault)
    assert cloud.ok("azure_dns_records", records=records("legacy.example.com CNAME a.example.net"), overwrite=True)[
        "changed"
    ]
    assert {"legacy CNAME", "legacy A"} & sets(cloud).keys() == {"legacy CNAME"}


@pytest.mark.parametrize("refused", [False, True])
def test_a_role_on_the_zone_alone_is_enough(cloud, refused):
    zone = "resourceGroups/dns/providers/Microsoft.Network/dnszones/example.com"
    grants = [{"scope": zone, "actions": ["Microsoft.Network/dnsZones/*"]}]
    cloud.load({"azure_iam": {"grants": grants}, "switches": {"azure_lists_refused": refused}})
    wanted, other = records("asuid.www.example.com TXT id"), records("www.example.org A 192.0.2.9")
    anywhere = cloud.run("azure_dns_records", records=wanted, check=True)
    assert ("Set resource_group" in anywhere["msg"]) if refused else anywhere["changed"]
    cloud.fails("azure_dns_records", "zone_not_found", records=wanted + other, resource_group="dns")
    assert "asuid.www TXT" in sets(cloud)
    cloud.fails("azure_dns_records", "forbidden", records=other, resource_group="dns", state="absent")
    cloud.fails(
        "azure_dns_records", "zone_not_found", records=other, resource_group="dns", target_names=["a.example.com"]
    )


def test_an_alias_set_is_copied_whole_and_never_replaced(cloud):
    alias = {"targetResource": {"id": "/subscriptions/0/resourceGroups/edge/providers/Microsoft.Cdn/profiles/cdn"}}
    service = cloud.world.service(AzureDns)
    service._store(service._zone(Group(SUBSCRIPTION, "dns"), "example.com"), "A", "*", {"TTL": 60, **alias})
    cloud.ok("azure_dns_records", records=records("_acme-challenge.shop.example.com TXT id"))
    assert sets(cloud)["shop A"]["targetResource"] == alias["targetResource"]
    cloud.fails("azure_dns_records", "record_conflict", records=records("*.example.com A 192.0.2.9"), overwrite=True)
    cloud.ok("azure_dns_records", records=records("shop.example.com A 192.0.2.9"))
    assert (sets(cloud)["shop A"]["targetResource"], sets(cloud)["shop A"]["TTL"]) == ({}, 300)


def test_a_zone_that_may_not_be_read_is_a_warning(cloud):
    cloud.fault(method="GET", path="/eu.example.com/recordsets", status=403, times=-1)
    moved = cloud.ok(
        "azure_dns_records", records=records("legacy.example.com A 192.0.2.9"), overwrite=True, target_names=[]
    )
    assert moved["changed"]
    assert moved["warnings"][0].endswith(": eu.example.com.")
