"""Helpers for the tests that run on every HTTPS role, by the fixtures `target` and `start` of tests/unit."""

from tests.support.roles import run_role
from tests.support.targets import NAMES, ZONE

A, B = NAMES[2:4]
OLD_HOST = "192.0.2.1"


def start_cloud(make_cloud, target, records, dns):
    """The target, an old host that serves every name, and the zone with `records`, at the provider `dns`."""
    cloud = make_cloud(target.scenario)
    zones = {
        "azure": {"azure_dns": [{"name": ZONE, "resource_group": "dns", "records": list(records)}]},
        "gcp": {"google_dns": [{"name": ZONE, "records": list(records)}]},
    }
    cloud.load(zones.get(dns, {"dns": {ZONE: list(records)}}))
    cloud.load({"servers": [{"address": OLD_HOST, "names": [ZONE, f"*.{ZONE}"]}]})
    return cloud


def run(cloud, target, variables, **more):
    return run_role(cloud, target.role, **{"dns": "azure", **variables, **more})


def up(cloud, *names):
    """Within the block, a visitor must get each of these sites at every moment."""

    def check():
        assert [name for name in names if not cloud.serves(name)] == [], cloud.world.log[-1]

    return cloud.watching(check)


def publish(cloud, records):
    """What the zone's owner does with the records that they were asked for."""
    lines = [f"{each['name'].removesuffix(f'.{ZONE}')} {each['type']} {each['value']}" for each in records]
    cloud.load({"dns": {ZONE: lines}})


def entry(result, name):
    return next(each for each in result["domains"] if each["name"] == name)


def is_at_old_host(cloud, name):
    return cloud.visit(name).body == f"server {OLD_HOST}\n".encode()
