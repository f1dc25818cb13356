"""What a takeover replaces is returned, and can be put back with the same module."""

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._dns.resolver import Resolver
from ansible_collections.lastmile.cloud.sandbox.services.google.cloud_dns import CloudDns
from tests.support.zones import NEW, OLD, Hosted, full

ADDRESSES = [f"shop 900 A {OLD}", "shop A 192.0.2.1", "shop 60 AAAA 2001:db8::7"]
MOVE = "shop CNAME app.example.net"
TAKE = {"overwrite": True, "exclusive": True}


def lines_of(result):
    return [f"{entry['ttl']} {entry['type']} {entry['value']}" for entry in result["replaced_records"]]


@pytest.mark.parametrize("provider", ["azure", "gcp"])
@pytest.mark.parametrize(
    ("old", "new", "replaced"),
    [
        (ADDRESSES, [MOVE], [f"900 A {OLD}", "900 A 192.0.2.1", "60 AAAA 2001:db8::7"]),
        (ADDRESSES, [f"shop A {NEW}"], [f"900 A {OLD}", "900 A 192.0.2.1", "60 AAAA 2001:db8::7"]),
        (["shop 283 CNAME cdn.example.net"], [f"shop A {NEW}", "shop AAAA ::8"], ["283 CNAME cdn.example.net"]),
        (["shop 0 CNAME cdn.example.net"], [MOVE], ["0 CNAME cdn.example.net"]),
    ],
)
def test_what_was_replaced_can_be_put_back(make_cloud, provider, old, new, replaced):
    zone = Hosted(make_cloud, provider, old)
    before = zone.cloud.state()
    assert lines_of(zone.run(*new, check=True, **TAKE)) == replaced
    taken = zone.run(*new, **TAKE)
    assert lines_of(taken) == replaced
    assert lines_of(zone.run(*new, **TAKE)) == []
    back = zone.cloud.ok(zone.module, records=taken["replaced_records"], **TAKE)
    assert len(back["replaced_records"]) == len(new)
    assert zone.cloud.state() == before


@pytest.mark.parametrize("provider", ["azure", "gcp"])
def test_a_pin_or_a_refused_name_is_not_listed(make_cloud, provider):
    zone = Hosted(make_cloud, provider, [f"* A {OLD}", f"www A {OLD}"])
    zone.run("asuid.shop TXT id")
    assert lines_of(zone.run(MOVE, **TAKE)) == []
    zone.cloud.fault(method="PUT" if provider == "azure" else "POST", path="/A/www|/changes", status=403)
    refused = zone.run(f"www A {NEW}", **TAKE)
    assert (refused["reason"], lines_of(refused)) == ("forbidden", [])


@pytest.mark.parametrize("provider", ["azure", "gcp"])
def test_a_task_that_fails_after_the_write_returns_them(make_cloud, provider):
    zone = Hosted(make_cloud, provider, [f"shop A {OLD}"])
    zone.cloud.fault(method="GET", path="/recordsets|/rrsets", status=403, skip=1, times=-1)
    result = zone.run(MOVE, **TAKE)
    assert (result["reason"], lines_of(result)) == ("forbidden", [f"3600 A {OLD}"])


def test_only_what_is_gone_is_returned(make_cloud):
    zone = Hosted(make_cloud, "azure", [f"shop A {OLD}", "shop AAAA 2001:db8::7"])
    zone.cloud.fault(method="DELETE", status=503, times=-1)
    result = zone.run(f"shop A {NEW}", wait_timeout=10, **TAKE)
    assert (result["reason"], lines_of(result)) == ("timeout", [f"3600 A {OLD}"])


@pytest.mark.parametrize("line", [f"shop A {NEW}", MOVE, "shop AAAA ::8"])
def test_a_routing_policy_is_never_replaced(make_cloud, line):
    zone = Hosted(make_cloud, "gcp", [])
    service = zone.cloud.world.service(CloudDns)
    policy = {"wrr": {"items": [{"weight": 1, "rrdatas": [OLD]}]}}
    wire = {"name": "shop.example.com.", "type": "A", "ttl": 60, "routingPolicy": policy}
    service._change(service._zones["sandbox-project", "example-com"], {"additions": [wire]})
    assert (zone.run(line, **TAKE)["reason"], zone.cloud.writes) == ("record_conflict", [])


@pytest.mark.parametrize("ttls", [(-1, None), (60, 61)])
def test_a_bad_ttl_is_refused(make_cloud, ttls):
    zone = Hosted(make_cloud, "azure", [])
    records = [
        {"name": full("a"), "type": "A", "value": ip, "ttl": ttl} for ip, ttl in zip((OLD, NEW), ttls, strict=True)
    ]
    zone.cloud.fails(zone.module, "invalid_input", records=records)
    assert not zone.cloud.requests


@pytest.mark.parametrize("provider", ["azure", "gcp"])
def test_the_resolver_knows_the_ttl_of_what_it_has_seen(make_cloud, provider):
    zone = Hosted(make_cloud, provider, [*ADDRESSES, "www 30 CNAME shop.example.com", f"*.eu A {OLD}"])
    zone.run(f"new A {NEW}", ttl=120)
    resolver, names = Resolver(["127.0.0.1"]), [full(name) for name in ("shop", "www", "a.eu", "new", "none")]
    assert resolver.ttl(names[0]) is None
    for name in names:
        resolver.addresses(name)
    assert [resolver.ttl(name) for name in names] == [900, 30, 3600, 120, None]
