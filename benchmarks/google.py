"""A Google certificate that is already right, beside the two `gcloud` calls that learn the same."""

from __future__ import annotations

from benchmarks.measure import Cost, Targets, bench, median, rounds, show
from tests.support.peers import GCLOUD, gcloud_client
from tests.support.playbooks import ROOT

GCLOUD_CALLS = ("ssl-certificates describe shop", "target-https-proxies describe shop-proxy")


def google() -> Targets:
    options = {"name": "shop", "domains": ["shop.example.dev"], "target_https_proxies": ["shop-proxy"]}
    variables = {f"gcp_https_{key}": value for key, value in options.items()}
    modules: list[Cost] = []
    roles: list[Cost] = []
    peers: list[Cost] = []
    with bench(ROOT / "sandbox" / "scenarios" / "demo") as at:
        gcloud = gcloud_client(at.home, at.environment) if GCLOUD else None
        for _round in rounds():
            modules.append(at.measure(at.playbook(tasks=[{"lastmile.cloud.gcp_managed_cert_rotate": options}])))
            roles.append(at.measure(at.playbook(roles=[{"role": "lastmile.cloud.gcp_https", **variables}])))
            if gcloud:
                calls = ([*gcloud.program, "compute", *call.split(), "--global"] for call in GCLOUD_CALLS)
                peers.append(at.measure(*calls, environment=gcloud.environment))
    ours = median(modules)
    show("A Google certificate that is already right", ours)
    show("The same through the role", median(roles))
    if peers:
        show("`gcloud` describing the certificate, then the proxy", median(peers))
        yield "Google, already right: our time over gcloud's", ours.wall / median(peers).wall, 0.9
    else:
        print("| `gcloud` is not on PATH: skipped | | | | | |")
    yield "Google, already right: MiB of the largest process", ours.mebibytes, 80
    yield "Google, already right: writes", ours.writes, 0
    yield "Google, already right: requests", ours.requests, 6


ROWS = (google,)
