"""What Google needs in order to issue or renew a managed certificate. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..._dns.records import Record
from ..._problems import Problem
from .model import Certificate, Proxy

MOST_NAMES = 100
MOST_CERTIFICATES = 15
FIRST_NAME_BYTES = 64
ISSUERS = ("pki.goog", "letsencrypt.org")

_ALL_NAMES_BYTES = 6300
_CAUSES = {
    "FAILED_NOT_VISIBLE": (
        "validation_failed",
        "Check that its A and AAAA records lead only to the load balancer's port 443.",
    ),
    "FAILED_CAA_FORBIDDEN": ("caa_forbids", "Allow pki.goog and letsencrypt.org in its CAA records."),
    "FAILED_CAA_CHECKING": ("validation_failed", "Its CAA records could not be read: check name servers and DNSSEC."),
    "FAILED_RATE_LIMITED": ("rate_limited", "The certificate authority is throttling it: wait, or ask Google."),
}

Addresses = Mapping[str, Sequence[str]]  # by proxy key


def proxy_problem(proxy: Proxy) -> Problem | None:
    """Why a change to this proxy's list of certificates would have no effect, or would not last."""
    if proxy.uses_certificate_manager:
        return Problem(
            "certificate_map",
            f"{proxy.key} takes its certificates from Certificate Manager, so Google would neither validate nor "
            "serve one attached here.",
            "Change them in Certificate Manager, with gcp_certmap.",
        )
    if proxy.name.startswith(("k8s2-ts-", "k8s-tps-")) or "kubernetes.io/ingress-name" in proxy.description:
        found = f"{proxy.key} belongs to a GKE Ingress, whose controller would undo the change."
        return Problem("gke_owned", found, "Change the ManagedCertificate in the cluster.")
    if proxy.name.startswith("gkegw1-"):
        found = f"{proxy.key} belongs to a GKE Gateway, whose controller keeps its certificates."
        return Problem("gke_owned", found, "Change the Gateway in the cluster.")
    return None


def list_problem(names: Sequence[str]) -> Problem | None:
    """Why Google would not take this list on one managed certificate."""
    if wildcard := next((name for name in names if name.startswith("*.")), None):
        return Problem(
            "wildcard_name",
            f"A Google-managed certificate can't hold {wildcard}.",
            "List each name in domains (with purge: true if the old certificate has the wildcard), or use gcp_certmap.",
        )
    size = sum(map(len, names))
    if len(names) > MOST_NAMES or size > _ALL_NAMES_BYTES:
        return Problem(
            "too_many_names",
            f"The certificate would hold {len(names)} names of {size} bytes in all; Google allows {MOST_NAMES} and "
            f"{_ALL_NAMES_BYTES}.",
            "Put some on a certificate of another name.",
        )
    if names and min(map(len, names)) > FIRST_NAME_BYTES:
        return Problem(
            "name_too_long",
            f"A certificate's first name may have {FIRST_NAME_BYTES} bytes, and every name here is longer.",
            "Add a shorter one.",
        )
    return None


def needed_records(name: str, proxies: Iterable[str], addresses: Addresses | None) -> list[Record]:
    """One address of each IP version, from the first of the proxies that has any."""
    own = next((found for proxy in proxies if (found := (addresses or {}).get(proxy))), ())
    first = {"AAAA" if ":" in address else "A": address for address in reversed(own)}
    return [Record(name, kind, first[kind]) for kind in sorted(first)]


def reported_problem(certificate: Certificate, name: str) -> Problem | None:
    """What Google itself holds against a name."""
    status = certificate.domain_status.get(name, "")
    if not status.startswith("FAILED"):
        return None
    reason, cure = _CAUSES.get(status, ("validation_failed", "See Google's guide to troubleshooting certificates."))
    return Problem(reason, f"Google reports {status} for {name}.", cure)


def no_port_443(name: str, proxies: Iterable[str]) -> Problem:
    found = f"No forwarding rule leads TCP port 443 to {' or '.join(proxies)}, so nobody can reach {name} there."
    return Problem("no_port_443", found, "Add such a rule.")


def unlisted_region(name: str) -> Problem:
    found = f"No known forwarding rule leads {name} to its proxy, but Google can't list the rules of every region."
    return Problem("cloud_unavailable", found, "Run again later.")
