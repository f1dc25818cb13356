"""Certificate Manager: many new names, the same beside a gcloud script, and names that are live."""

from __future__ import annotations

import shlex
from typing import Any

from ansible_collections.lastmile.cloud.sandbox.services.google.certificate_manager import CertificateManager
from benchmarks.measure import Bench, Command, Cost, Targets, bench, median, rounds, show
from tests.support.peers import GCLOUD, gcloud_client

ADDRESS, PROPAGATION, REQUESTS_PER_MINUTE = "203.0.113.10", 5, 300
# Kind to gcloud: every certificate is asked for before the first is awaited, and one change makes all the records.
SCRIPT = """set -e
g() {{ {gcloud} "$@"; }}
m() {{ g certificate-manager "$@"; }}
add() {{ g dns record-sets transaction add --zone example-com --ttl 300 "$@"; }}
g dns record-sets transaction start --zone example-com
for n in {labels}; do
  m dns-authorizations create $n --domain $n.example.com
  data=$(m dns-authorizations describe $n --format='value(dnsResourceRecord.data)')
  add $data --name _acme-challenge.$n.example.com --type CNAME
  add {address} --name $n.example.com --type A
done
g dns record-sets transaction execute --zone example-com
for n in {labels}; do m certificates create $n --domains $n.example.com --dns-authorizations $n; done
while m certificates list --format='value(managed.state)' | grep -qv ACTIVE; do sleep 1; done
for n in {labels}; do m maps entries create $n --map sites --hostname $n.example.com --certificates $n; done
while m maps entries list --map sites --format='value(state)' | grep -qv ACTIVE; do sleep 1; done
"""


def scenario(time_scale: float) -> dict[str, Any]:
    return {
        "time_scale": time_scale,
        "google_dns": [{"name": "example.com"}],
        "google_compute": [{"proxies": [{"name": "web", "certificate_map": "sites", "addresses": [ADDRESS]}]}],
        "google_certificate_manager": [{"maps": [{"name": "sites"}]}],
    }


def https(at: Bench, count: int, **more: Any) -> Command:
    options = {"name": "sites", "domains": [f"n{n}.example.com" for n in range(count)], "dns": "gcp", **more}
    variables = {f"gcp_certmap_https_{key}": value for key, value in options.items()}
    return at.playbook(roles=[{"role": "lastmile.cloud.gcp_certmap_https", **variables}])


def go_live(label: str, count: int, time_scale: float) -> Cost:
    with bench(scenario(time_scale)) as at:
        cost = at.measure(https(at, count))
        assert all(at.world.site(f"n{n}.example.com") for n in range(count))
    show(label, cost)
    return cost


def floor(count: int) -> float:
    """The last certificate is write number 2 x count; then it is issued, and its entry reaches the front ends."""
    delays = CertificateManager.delays
    asked = max((2 * count - 1) // REQUESTS_PER_MINUTE * 60, PROPAGATION)
    return asked + delays["certmap_issuance"] + delays["certmap_entry_spread"]


def certmap_new(count: int = 200, time_scale: float = 1) -> Targets:
    cost = go_live(f"{count} new names in a certificate map", count, time_scale)
    yield f"{count} new names in a map: time over the floor", cost.wall / (floor(count) * time_scale), 1.15
    yield f"{count} new names in a map: writes, with one to Cloud DNS", cost.writes, 3 * count + 1


def certmap_against_gcloud(count: int = 20) -> Targets:
    ours = go_live(f"{count} new names in a map, a tenth of the delays", count, 0.1)
    if not GCLOUD:
        print("| `gcloud` is not on PATH: skipped | | | | | |")
        return
    with bench(scenario(0.1)) as at:
        gcloud = gcloud_client(at.home, at.environment)
        labels = " ".join(f"n{n}" for n in range(count))
        script = SCRIPT.format(gcloud=shlex.quote(GCLOUD), labels=labels, address=ADDRESS)
        theirs = at.measure(["sh", "-c", script], environment=gcloud.environment)
    show("The same with a `gcloud` script, which makes no visit", theirs)
    yield f"{count} new names in a map: our time over gcloud's", ours.wall / theirs.wall, 1


def certmap_live(count: int = 200) -> Targets:
    with bench(scenario(0)) as at:
        at.measure(https(at, count))
        at.world.time_scale = 1
        # Entries younger than settle_time would be visited, which those of a scheduled run are not.
        cost = median([at.measure(https(at, count, settle_time=0)) for _round in rounds()])
    show(f"{count} already live in a map", cost)
    yield f"{count} already live in a map: writes", cost.writes, 0
    yield f"{count} already live in a map: requests", cost.requests, 8


ROWS = (certmap_new, certmap_against_gcloud, certmap_live)
