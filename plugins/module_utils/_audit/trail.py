"""Why is this name down? Follows it link by link, from DNS to the handshake, and stops at the first that is broken."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from fnmatch import fnmatchcase

from .._dns.resolver import Resolver
from .._https.address import Answer, look_up
from .._names import is_pattern, sample_name
from .._problems import name_list
from .._task import Json
from .findings import one_line
from .inventory import CRITICAL, UNKNOWN, WARNING, Finding, Front, Inventory, Site

Visitor = Callable[[Site], tuple[Json, list[Finding]]]  # gives a site's row, and what its handshake amounts to


class Link(Enum):
    """In a visitor's order."""

    DNS = "dns"
    FRONT_END = "front_end"
    BINDING = "binding"
    CERTIFICATE = "certificate"
    HANDSHAKE = "handshake"


# The findings that keep a visitor from the site, whatever their severity in a whole audit.
_BREAKS = {
    **dict.fromkeys(("app_failed", "app_stopped", "gateway_stopped", "no_port_443"), Link.FRONT_END),
    **dict.fromkeys(("no_ingress", "internal_ingress"), Link.FRONT_END),
    "not_bound": Link.BINDING,
    **dict.fromkeys(("no_certificate", "certificate_failed", "certificate_pending"), Link.CERTIFICATE),
    **dict.fromkeys(("certificate_expired", "certificate_mismatch", "certificate_unusable"), Link.CERTIFICATE),
}
_OF_THE_WHOLE_RESOURCE = ("gateway_failed", "gateway_stopped", "grant_missing")
_NOWHERE = "DNS"  # the resource of a finding about a name that reaches none


@dataclass
class Trail:
    """What was found of one name."""

    name: str
    passed: dict[Link, str] = field(default_factory=dict)  # what was seen at each link that holds
    broken: Link | None = None
    findings: list[Finding] = field(default_factory=list)  # the broken link's comes first
    rows: list[Json] = field(default_factory=list)

    def breaks(self, link: Link, finding: Finding) -> None:
        self.broken = link
        self.findings.insert(0, finding)

    def as_result(self) -> Json:
        links = [{"link": link.value, "ok": True, "found": found} for link, found in self.passed.items()]
        cause = self.findings[0] if self.broken else None
        if self.broken and cause:
            links.append({"link": self.broken.value, "ok": False, "found": cause.found})
        return {
            "name": self.name,
            "links": links,
            "broken": self.broken and self.broken.value,
            "code": cause and cause.code,
            "cure": cause and cause.cure,
        }


def trail_lines(trail: Json) -> list[str]:
    def line(link: Json) -> str:
        return f"  {'ok' if link['ok'] else 'BROKEN':6}  {link['link']:11}  {one_line(link['found'])}"

    links = map(line, trail["links"])
    return [trail["name"], *links, *([f"  Cure: {one_line(trail['cure'])}"] if trail["broken"] else [])]


class Follower:
    def __init__(self, inventory: Inventory, resolver: Resolver, visit: Visitor) -> None:
        self._inventory, self._resolver, self._visit = inventory, resolver, visit

    def follow(self, name: str) -> Trail:
        trail, holders = Trail(name), self._holders(name)
        seen = look_up(self._resolver, sample_name(name))
        if holders and not seen.addresses and all(site.private and site.address for site in holders):
            trail.passed[Link.DNS] = "It is private, so public DNS has nothing to say."
            self._at_the_resource(trail, holders[0])
        elif fault := _dns_fault(name, seen, holders):
            trail.breaks(Link.DNS, fault)
        else:
            trail.passed[Link.DNS] = " -> ".join([name, *seen.chain, ", ".join(seen.addresses)])
            self._past_dns(trail, seen, holders)
        return trail

    def _past_dns(self, trail: Trail, seen: Answer, holders: Sequence[Site]) -> None:
        name = trail.name
        reached = [front for front in self._inventory.fronts if _reaches(seen, front)]
        claiming = [front for front in reached if any(fnmatchcase(name, claim) for claim in front.claims)]
        if not reached:
            self._at_another_host(trail, seen, holders)
        elif not claiming:
            trail.breaks(Link.FRONT_END, _not_there(name, _named_first(seen, reached), holders))
        else:
            there = {resource for front in claiming for resource in (front.resource, *front.members)}
            unlisted = Site(name, claiming[0].resource, renews=False)
            site = next((site for site in holders if site.resource in there), unlisted)
            self._at_the_resource(trail, replace(site, name=name, address=_where_to_ask(name, seen), closed=""))
            self._at_stray_addresses(trail, seen, claiming, site.resource)

    def _at_the_resource(self, trail: Trail, site: Site) -> None:
        """What its cloud says, and then a visit."""
        told = [each for each in self._inventory.findings if _is_about(each, site)]
        row, seen = self._visit(site)
        trail.rows.append(row)
        holding = {
            Link.FRONT_END: f"It reaches the {site.resource}.",
            Link.BINDING: "The name has a certificate there.",
            Link.CERTIFICATE: f"It expires on {row['expires'][:10]}." if row["expires"] else "No fault is reported.",
            Link.HANDSHAKE: f"It shows a trusted certificate from {row['issuer']}.",
        }
        faults = [(_BREAKS[each.code], replace(each, severity=CRITICAL)) for each in told if each.code in _BREAKS]
        faults += [(_link_of_a_visit(each), each) for each in seen if each.severity in (CRITICAL, UNKNOWN)]
        for link, found in holding.items():
            if fault := next((finding for at, finding in faults if at is link), None):
                trail.breaks(link, fault)
                break
            trail.passed[link] = found
        trail.findings += [each for each in told if each.code not in _BREAKS]
        trail.findings += [each for each in seen if each.severity not in (CRITICAL, UNKNOWN)]

    def _at_another_host(self, trail: Trail, seen: Answer, holders: Sequence[Site]) -> None:
        name = trail.name
        resource = holders[0].resource if holders else _NOWHERE
        row, visited = self._visit(Site(name, resource, renews=False, address=_where_to_ask(name, seen)))
        trail.rows.append(row)
        fault = next((each for each in visited if each.severity in (CRITICAL, UNKNOWN)), None)
        found = f"{name} leads to {seen}, which is nothing that the audit could read. "
        found += fault.found if fault else "That host serves it."
        if holders:
            cure = f"Point it at the {resource}, which has the name. If that host is your CDN, look there."
        else:
            cure = "Audit the resource group or project that it is in, or add it with its job's role."
        severity = CRITICAL if fault else WARNING
        trail.breaks(Link.FRONT_END, Finding(severity, "points_elsewhere", resource, name, found, cure))

    def _at_stray_addresses(self, trail: Trail, seen: Answer, fronts: Sequence[Front], resource: str) -> None:
        """A second A record, or an old AAAA, sends some of the visitors elsewhere."""
        if any(fnmatchcase(hop, target) for hop in seen.chain for front in fronts for target in front.targets):
            return
        known = {target for front in fronts for target in (*front.targets, *front.shared_addresses)}
        hosts = [target for target in known if not is_pattern(target) and target[-1].isalpha() and ":" not in target]
        known |= {address for host in hosts for address in look_up(self._resolver, host).addresses}
        if stray := [address for address in seen.addresses if address not in known]:
            found = f"{trail.name} also leads to {', '.join(stray)}, which is not the {resource}."
            trail.passed.clear()
            cure = "Delete that record."
            trail.breaks(Link.DNS, Finding(CRITICAL, "points_elsewhere", resource, trail.name, found, cure))

    def _holders(self, name: str) -> list[Site]:
        """The sites that have the name, the most exact first."""
        sites = [site for site in self._inventory.sites if fnmatchcase(name, site.name)]
        return sorted(sites, key=lambda site: (site.name != name, -len(site.name), site.port != 443))


def _dns_fault(name: str, seen: Answer, holders: Sequence[Site]) -> Finding | None:
    named = [site.resource for site in holders if site.name != "*"]
    resource = named[0] if named else _NOWHERE
    if seen.error:
        return Finding.of(seen.error, resource, name)
    if seen.addresses:
        return None
    cure = f"Point it at the {resource}, which has the name." if named else "Add it with its job's role."
    if seen.chain:
        found = f"{name} is a CNAME to {seen.chain[-1]}, which has no address."
        return Finding(CRITICAL, "dangling_record", resource, name, found, cure)
    return Finding(CRITICAL, "address_missing", resource, name, f"{name} has no address.", cure)


def _reaches(seen: Answer, front: Front) -> bool:
    targets = (*front.targets, *front.shared_addresses)
    return any(fnmatchcase(hop, target) for hop in (*seen.chain, *seen.addresses) for target in targets)


def _named_first(seen: Answer, reached: Sequence[Front]) -> Front:
    """Of the fronts that share an address, the one that a CNAME names."""
    return max(reached, key=lambda front: any(hop in front.targets for hop in seen.chain))


def _not_there(name: str, front: Front, holders: Sequence[Site]) -> Finding:
    found = f"{name} leads to the {front.resource}, which does not have the name."
    if elsewhere := list(dict.fromkeys(site.resource for site in holders if site.name != "*")):
        cure = f"Point it at the {name_list(elsewhere)}, or move it here with take_from."
        return Finding(CRITICAL, "points_elsewhere", front.resource, name, f"{found} It is on another.", cure)
    return Finding(CRITICAL, "name_not_served", front.resource, name, found, "Add it there with its job's role.")


def _where_to_ask(name: str, seen: Answer) -> str | None:
    """A wildcard is no host to connect to."""
    return seen.addresses[0] if is_pattern(name) else None


def _is_about(finding: Finding, site: Site) -> bool:
    is_about_the_name = fnmatchcase(site.name, finding.subject)
    return finding.resource == site.resource and (is_about_the_name or finding.code in _OF_THE_WHOLE_RESOURCE)


def _link_of_a_visit(finding: Finding) -> Link:
    return Link.CERTIFICATE if finding.code == "certificate_expired" else Link.HANDSHAKE
