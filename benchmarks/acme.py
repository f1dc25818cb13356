"""Certificates by ACME: many at once, and many that are not due. `CERTIFICATES=5` makes both rows small."""

from __future__ import annotations

import math
import os

from benchmarks.measure import Bench, Command, Targets, bench, median, rounds, show

_KEYS_AT_ONCE, _QUOTA_SECONDS = 20, 10  # what a vault creates
_DNS_SECONDS = 5  # for the sandbox's zones to show a record
_SCENARIO = {
    "key_vault": [{"name": "certs", "resource_group": "prod"}],
    "azure_dns": [{"name": "example.com", "resource_group": "dns"}],
    "acme": {"limits": {"per_domain": 1000}},
}


def _count(usual: int) -> int:
    return int(os.environ.get("CERTIFICATES") or usual)


def _playbook(at: Bench, count: int) -> Command:
    certificates = [{"domains": [f"t{number}.example.com"]} for number in range(count)]
    options = {"vault": "certs", "certificates": certificates, "terms_agreed": True, "dns": "azure"}
    role = {f"key_vault_acme_{name}": value for name, value in options.items()}
    return at.playbook(roles=[{"role": "lastmile.cloud.key_vault_acme", **role}])


def acme() -> Targets:
    """With real delays. The floor is one wait for DNS, and the vault's waits between its batches of keys."""
    count = _count(50)
    with bench({**_SCENARIO, "time_scale": 1}) as at:
        cost = at.measure(_playbook(at, count))
        stored = at.world.state()["vault_certificates"]["certs"]
        assert [len(certificate["versions"]) for certificate in stored.values()] == [1] * count
    show(f"{count} certificates by ACME", cost)
    floor = _DNS_SECONDS + (math.ceil(count / _KEYS_AT_ONCE) - 1) * _QUOTA_SECONDS
    yield f"{count} certificates by ACME: our time over the floor of {floor} s", cost.wall / floor, 1.3


def acme_not_due() -> Targets:
    count = _count(200)
    with bench({**_SCENARIO, "time_scale": 0.002}) as at:
        role, ping = _playbook(at, count), at.playbook(tasks=[{"ansible.builtin.ping": {}}])
        at.measure(role)
        pairs = [(at.measure(role), at.measure(ping)) for _round in rounds()]
    ours, alone = (median(costs) for costs in zip(*pairs, strict=True))
    assert ours.writes == 0
    show(f"{count} certificates by ACME, none due", ours)
    yield f"{count} certificates by ACME, none due: our time over a ping's", ours.wall / alone.wall, 10


ROWS = (acme, acme_not_due)
