"""What the handshakes and the zones' records amount to. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timezone
from fnmatch import fnmatchcase

from .._https.visit import Shown, Silence
from .._names import covers, is_pattern, sample_name
from .._task import Json
from .inventory import CRITICAL, INFO, UNKNOWN, WARNING, AddressRecord, Finding, Front, Site

_DAY = 86400
USUAL_MIN_DAYS = 21
_SHORT_LIVED = 7 * _DAY  # the longest life of what public authorities call a short-lived certificate
_MOST_DAYS = 36500  # keeps a date within the calendar


def one_line(text: str) -> str:
    """Without line breaks, and without the codes that steer a terminal or reorder text."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def server_name(site: Site) -> str:
    """A name that the site should answer to. A listener for every name is asked for one that no other listener has."""
    return sample_name("*.invalid" if site.name == "*" else site.name)


def site_row(site: Site, answer: Shown | Silence, own: Shown | None, min_days: int | None, now: float) -> Json:
    """What is not known is None. Behind a CDN two certificates count, and the one that expires first is shown.

    `own` is the certificate that the resource itself shows, if that was seen.
    """
    shown = answer if isinstance(answer, Shown) else None
    name = None if site.name == "*" else server_name(site)
    seen = [certificate for certificate in (own, shown) if certificate]
    expires = min(filter(None, (site.expires, *(certificate.expires for certificate in seen))), default=None)
    return {
        "name": site.name,
        "port": site.port,
        "resource": site.resource,
        "renews": site.renews,
        "issuer": shown and shown.issuer,
        "trusted": shown and not shown.distrust,
        "name_matches": any(covers(listed, name) for listed in shown.names) if shown and name else None,
        "expires": expires and timestamp(expires),
        "days_left": expires and int((expires - now) // _DAY),
        "min_days": _usual_limit(site, _life(site, seen, expires)) if min_days is None else min_days,
    }


def _life(site: Site, seen: Sequence[Shown], expires: float | None) -> float | None:
    """The seconds from start to end of the certificate that expires first."""
    if site.life and site.expires == expires:
        return site.life
    for certificate in seen:
        if expires and certificate.expires - expires < _DAY:  # the API may give only the day
            return certificate.expires - certificate.starts
    return site.life


def _usual_limit(site: Site, life: float | None) -> float:
    """In days. Renewal begins with about a third of the life left, so a quarter means that it is late."""
    if not life:
        return USUAL_MIN_DAYS
    made_to_be_brief = site.managed or (site.renews and life <= _SHORT_LIVED)
    if life <= USUAL_MIN_DAYS * _DAY and not made_to_be_brief:
        return USUAL_MIN_DAYS  # probably a stopgap, which someone must replace
    return min(USUAL_MIN_DAYS, round(life / 4 / _DAY, 2))


def timestamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def site_findings(site: Site, answer: Shown | Silence, row: Json, hidden: bool, now: float) -> Iterator[Finding]:
    """`hidden`: it was visited at an address that its DNS does not lead to, so only a CDN sees this certificate."""

    def finding(severity: str, code: str, found: str, cure: str) -> Finding:
        return Finding(severity, code, site.resource, site.name, found, cure)

    if fault := _fault(site, answer, row):
        if site.private or fault[0] == "unreachable":
            cure = "Run the audit from a machine that can reach it." + ("" if site.private else " It may be down.")
            yield finding(UNKNOWN, "unreachable", fault[1], cure)
        elif hidden and fault[0] == "certificate_untrusted":
            yield finding(INFO, "origin_untrusted", fault[1], "That is right if only a CDN that trusts it comes here.")
        else:
            yield finding(CRITICAL, *fault)
    if row["expires"] and row["expires"] < timestamp(now + min(row["min_days"], _MOST_DAYS) * _DAY):
        cure = "It should have renewed by now. Fix this name's other findings, or have it issued again."
        cure = cure if site.renews else "It does not renew by itself. Replace it."
        subject, day = f"The certificate for {site.name}", row["expires"][:10]
        if row["days_left"] < 0:
            yield finding(CRITICAL, "certificate_expired", f"{subject} expired on {day}.", cure)
        else:
            yield finding(WARNING, "certificate_expiring", f"{subject} expires on {day}.", cure)


def origin_unseen(site: Site) -> Finding:
    found = f"{site.name} leads to another host, and its own certificate could not be seen at {site.origin}."
    cure = "Run the audit from a machine that can reach that address."
    return Finding(UNKNOWN, "unreachable", site.resource, site.name, found, cure)


def _fault(site: Site, answer: Shown | Silence, row: Json) -> tuple[str, str, str] | None:
    """A code, what was found and the cure."""
    if isinstance(answer, Silence):
        where = f"{site.name} at {site.address}" if site.address else site.name
        if not answer.connected:
            return "unreachable", f"This machine can't reach {where} on port {site.port} ({answer.cause}).", ""
        cure = "Check that a certificate is bound to the name, and that its secret can still be read."
        return "handshake_failed", f"{where} shows no certificate ({answer.cause}).", cure
    if row["name_matches"] is False:
        found = f"{site.name} is served a certificate for {', '.join(answer.names[:5]) or 'no name'}."
        return "certificate_mismatch", found, "Bind a certificate that covers the name."
    if answer.distrust:
        found = f"The certificate for {site.name}, from {answer.issuer}, is not trusted ({answer.distrust})."
        return "certificate_untrusted", found, "Serve the whole chain. For a private authority set REQUESTS_CA_BUNDLE."
    return None


def unclaimed(records: Sequence[AddressRecord], fronts: Sequence[Front], hops: Collection[str]) -> Iterator[Finding]:
    """Records that lead to a front where nothing answers to their name. Served names pass through `hops`."""
    claims = {id(front): _Claims(front.claims) for front in fronts}
    for record in records:
        reached = [front for front in fronts if any(fnmatchcase(record.target, each) for each in front.targets)]
        if reached and record.name not in hops and not any(record.name in claims[id(front)] for front in reached):
            yield dangling(record, f"but this identity sees nothing on {reached[0].resource} that claims the name")


def dangling(record: AddressRecord, fault: str) -> Finding:
    found = f"The {record.type} record {record.name} points at {record.target}, {fault}."
    cure = "Delete the record, or add the name again."
    return Finding(WARNING, "dangling_record", f"DNS zone {record.zone}", record.name, found, cure)


class _Claims:
    def __init__(self, claims: Sequence[str]) -> None:
        self._names = set(claims)
        self._patterns = [claim for claim in claims if is_pattern(claim)]

    def __contains__(self, name: str) -> bool:
        if name in self._names or any(fnmatchcase(name, pattern) for pattern in self._patterns):
            return True
        return name.startswith("*.") and any(claim.endswith(name[1:]) for claim in self._names)
