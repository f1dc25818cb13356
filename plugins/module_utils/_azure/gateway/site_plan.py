"""Plans sites on a gateway. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import product

from ..._problems import Problem
from ..vault_urls import same_secret
from . import marks
from .edits import drop_unused
from .inventory import Listener, default_listener, host_names_of, listener_for, listeners, listeners_at
from .model import CERTIFICATES, FRONTENDS, L4_RULES, LISTENERS, PORTS, RULES, Gateway, Key, linked_name
from .options import Site
from .plan import (
    Plan,
    Refused,
    Rejected,
    Unreadable,
    blame,
    needs_proof,
    require_room,
    secret_of,
    unreadable_problem,
    without_proofs,
)
from .priorities import choose_priority
from .site_parts import PORT_OF, Parts


def plan_present(
    sites: Sequence[Site], observed: Gateway, unreadable: Unreadable, rejected: Rejected | None = None
) -> Plan:
    """A site does not give up a name to another that was refused, since nothing would then serve it."""
    plan = _plan_each(sites, observed, unreadable, rejected or {})
    takers = {host: site.name for site in sites if site.name in plan.problems for host in site.host_names or ()}
    after = site_listeners(plan.goal)
    for giver, listener in site_listeners(observed).items():
        for host in listener.host_names:
            if host in takers and host not in after[giver].host_names:
                found = f"Site {giver} was left as it is, because site {takers[host]} can't yet take {host} from it."
                rest = plan_present([site for site in sites if site.name != giver], observed, unreadable, rejected)
                rest = rest.refusing(takers[host], plan.problems[takers[host]])
                return rest.refusing(giver, Problem("handover_blocked", found, "Cure that site."))
    return plan


def plan_absent(sites: Sequence[Site], observed: Gateway) -> Plan:
    """A site stays for the names that it has beyond those given."""
    plan, held = Plan(_without_proofs(sites, observed)), site_listeners(observed)
    for site in sites:
        hosts = held[site.name].host_names if site.name in held else ()
        staying = tuple(host for host in hosts if host not in (site.host_names or hosts))
        try:
            if not staying:
                plan = _prune(plan, site.name, ())
                continue
            if staying != hosts:
                plan = _add(plan, Site(site.name, staying), observed, {}, ())
            kept = f"Site {site.name} stays for {', '.join(staying)}, which host_names does not list."
            plan = replace(plan, warnings=(*plan.warnings, kept))
        except Refused as refusal:
            plan = plan.refusing(site.name, refusal.problem)
    for site in sites:
        served = filter(None, (still_served(plan.goal, host) for host in site.host_names or ()))
        if site.name not in plan.problems and (problem := next(served, None)):
            plan = plan.refusing(site.name, problem)
    return plan


def still_served(gateway: Gateway, host: str) -> Problem | None:
    """For a name that was asked to go, on the gateway as it will be."""
    holder = next((listener for listener in listeners(gateway) if host in listener.host_names), None)
    if holder is None:
        return None
    found = f"{host} is still served by listener {holder.name} of gateway {gateway.name}, which is not this site's."
    return Problem("host_name_taken", found, "Take it off that listener.")


def frontends_of(gateway: Gateway, site: str) -> tuple[str, ...]:
    """Those that the site listens on."""
    held = (gateway.properties(LISTENERS, name) for name in marks.https_listeners(site))
    return tuple(linked_name(listener["frontendIPConfiguration"]) for listener in held if listener)


def public_frontends(gateway: Gateway) -> tuple[str, ...]:
    """Azure allows one for IPv4 and one for IPv6."""
    return tuple(c["name"].lower() for c in gateway.children(FRONTENDS) if c["properties"].get("publicIPAddress"))


def site_listeners(gateway: Gateway) -> dict[str, Listener]:
    """The HTTPS listener of each of our sites."""
    owned = ((marks.site_of(listener.name), listener) for listener in listeners(gateway))
    return {site: one for site, one in owned if site and one.name.lower() == marks.child_name(site, marks.HTTPS)}


def _without_proofs(sites: Sequence[Site], gateway: Gateway) -> Gateway:
    names = {site.name for site in sites}
    used = [listener.certificate for site, listener in site_listeners(gateway).items() if site in names]
    own = [child["name"] for child in gateway.children(CERTIFICATES) if marks.site_of(child["name"]) in names]
    return without_proofs(gateway, [*used, *own])


def _plan_each(sites: Sequence[Site], observed: Gateway, unreadable: Unreadable, rejected: Rejected) -> Plan:
    plan, pending = Plan(_without_proofs(sites, observed)), []
    for site in sites:
        problem = next((rejected[name] for name in marks.https_listeners(site.name) if name in rejected), None)
        if site.secret_id and (words := blame(unreadable, site.secret_id)):
            problem = unreadable_problem(observed, f"site {site.name}", site.secret_id, words)
        if problem:
            # A proof that failed may be left over from a run that was killed, and would keep the gateway Failed.
            proof = (CERTIFICATES, marks.child_name(site.name, marks.certificate_part(site.secret_id or "")))
            plan = replace(plan, goal=drop_unused(plan.goal, [proof])[0]).refusing(site.name, problem)
        else:
            pending.append(site)
    reserved = {site.priority for site in pending if site.priority}
    # A name or a number that one site gives up may go to another, in whichever order they are listed.
    while True:
        refused = {}
        for site in pending:
            try:
                plan = _add(plan, site, observed, unreadable, reserved)
            except Refused as refusal:
                refused[site.name] = refusal.problem
        if len(refused) in (0, len(pending)):
            return replace(plan, problems={**plan.problems, **refused})
        pending = [site for site in pending if site.name in refused]


def _add(plan: Plan, site: Site, observed: Gateway, unreadable: Unreadable, reserved: Collection[int]) -> Plan:
    before = plan.goal
    held = before.properties(LISTENERS, marks.child_name(site.name, marks.HTTPS))
    hosts = site.host_names or host_names_of(held)
    certificate = linked_name(held.get("sslCertificate"))
    _require_complete(before, site, is_new=not held)
    frontends = _frontends(before, site)
    if site.secret_id and not same_secret(secret_of(before, certificate), site.secret_id):
        in_use = _certificates_in_use(observed, hosts, certificate)
        certificate = marks.child_name(site.name, marks.certificate_part(site.secret_id))
        if any(needs_proof(observed, name, site.secret_id, unreadable) for name in in_use):
            plan = plan.proving(observed, certificate, site.secret_id, f"site {site.name}")

    parts = Parts(before, site.name, hosts)
    link, routing = parts.certificate(certificate, site.secret_id), parts.routing(site.backend, site.routes)
    redirects = _redirects(before, site, frontends, is_new=not held)
    for frontend, suffix in zip(frontends, ("", marks.SECOND), strict=False):
        secure, plain = marks.HTTPS + suffix, marks.HTTP + suffix
        listener = parts.listener(secure, frontend, link)
        parts.rule(secure, listener, _place(parts.gateway, site, secure, hosts, frontend, reserved), routing)
        if redirects:
            parts.redirect(plain, frontend, listener, _place(parts.gateway, site, plain, hosts, frontend, reserved))

    plan = _prune(replace(plan, goal=parts.gateway), site.name, parts.needed)
    require_room(before, plan.goal, f"Site {site.name}")
    return replace(plan, warnings=(*plan.warnings, *_new_defaults(observed, plan.goal, site, frontends)))


def _require_complete(gateway: Gateway, site: Site, is_new: bool) -> None:
    given = {
        "host_names": site.host_names,
        "key_vault_secret_id": site.secret_id,
        "backend or paths": site.backend or site.routes,
    }
    if is_new and (lacking := [option for option, value in given.items() if not value]):
        found = f"Site {site.name} is new to gateway {gateway.name}."
        raise Refused("incomplete_site", found, f"It needs {', '.join(lacking)}.")


def _certificates_in_use(gateway: Gateway, hosts: Sequence[str], own: str) -> list[str]:
    """A site's own, and those of the sites that it takes names from."""
    givers = [listener for listener in site_listeners(gateway).values() if set(listener.host_names) & set(hosts)]
    return [name for name in (own, *(listener.certificate for listener in givers)) if name]


def _redirects(gateway: Gateway, site: Site, frontends: Sequence[str], is_new: bool) -> bool:
    if site.redirect_http is not None:
        return site.redirect_http
    if not is_new:
        return gateway.child(LISTENERS, marks.child_name(site.name, marks.HTTP)) is not None
    return redirects_by_default(gateway, site.name, frontends, site.host_names or ())


def redirects_by_default(gateway: Gateway, site: str, frontends: Sequence[str], hosts: Sequence[str]) -> bool:
    """A new site does where its plain HTTP would go to a listener that is not meant for it."""
    others = [listener for listener in listeners(gateway) if marks.site_of(listener.name) != site]
    for frontend, host in product(frontends, hosts):
        taker = listener_for(others, frontend.lower(), PORT_OF[marks.HTTP], host)
        is_a_strangers = taker is not None and taker.protocol == marks.HTTP and not marks.site_of(taker.name)
        if taker and is_a_strangers and host not in taker.host_names:
            return True
    return False


def _new_defaults(before: Gateway, after: Gateway, site: Site, frontends: Sequence[str]) -> Iterator[str]:
    """A warning for each address at which clients that send no name come to get the site's certificate."""
    for frontend in frontends:
        old, new = (default_listener(listeners_at(one, frontend.lower(), 443)) for one in (before, after))
        if not (old and new) or marks.site_of(new.name) != site.name or marks.site_of(old.name) == site.name:
            continue
        if secret_of(before, old.certificate).lower() != secret_of(after, new.certificate).lower():
            yield (
                f"Site {site.name} has priority {new.priority}, ahead of listener {old.name}. Azure gives clients that "
                "send no server name (SNI) the certificate of the first rule, so they now get this site's."
            )


def _frontends(gateway: Gateway, site: Site) -> list[str]:
    """By default every public one. One that the site already listens on keeps its listener."""
    names = {child["name"].lower(): child["name"] for child in gateway.children(FRONTENDS)}
    held = frontends_of(gateway, site.name)
    wanted = site.frontends or held or public_frontends(gateway) or tuple(names)
    unknown = [name for name in wanted if name not in names]
    if unknown or not 1 <= len(wanted) <= 2:
        found = f"no frontend named {unknown[0]}" if unknown else f"{len(wanted)} frontends that could serve it"
        raise Refused(
            "frontend_unclear",
            f"For site {site.name}, gateway {gateway.name} has {found}.",
            f"Set frontend to one of: {', '.join(names.values())}.",
        )
    return [names[name] for name in sorted(wanted, key=lambda name: name not in held[:1])]


def _place(
    gateway: Gateway, site: Site, part: str, hosts: Sequence[str], frontend: str, reserved: Collection[int]
) -> int:
    """Check that the listener can stand beside the others on its address and port, and give its rule's priority."""
    scheme = part.removesuffix(marks.SECOND)
    name, port = marks.child_name(site.name, part), PORT_OF[scheme]
    own = {marks.child_name(site.name, scheme + suffix) for suffix in ("", marks.SECOND)}
    neighbours = [other for other in listeners_at(gateway, frontend.lower(), port) if other.name.lower() not in own]
    for other in neighbours:
        if other.protocol != scheme:
            raise Refused(
                "port_in_use",
                f"Site {site.name} needs port {port} of gateway {gateway.name} for {scheme.upper()}, but listener "
                f"{other.name} uses it for {other.protocol.upper()}.",
                "Move that listener, or use another frontend.",
            )
        if shared := [host for host in hosts if host in other.host_names]:
            raise Refused(
                "host_name_taken",
                f"{shared[0]} of site {site.name} is already on listener {other.name} (port {port}) of gateway "
                f"{gateway.name}.",
                "Take it off that listener first.",
            )
    taken = {
        rule["properties"].get("priority"): rule["name"]
        for collection in (RULES, L4_RULES)
        for rule in gateway.children(collection)
        if (collection, rule["name"].lower()) != (RULES, name)
    }
    wanted = site.priority if part == marks.HTTPS else None
    if wanted and wanted in taken:
        raise Refused(
            "priority_taken",
            f"Site {site.name} asks for priority {wanted}, which rule {taken[wanted]} of gateway {gateway.name} has.",
            "Give another, or none.",
        )
    current = gateway.properties(RULES, name).get("priority")
    return choose_priority(site.name, hosts, neighbours, {*taken, *reserved}, current, wanted)


def _prune(plan: Plan, site: str, needed: Collection[Key]) -> Plan:
    """Remove the site's other children, and a port that we added if they were the last to use it."""
    prefix = marks.child_name(site, "")
    keys = ((collection, child["name"].lower()) for collection, child in plan.goal.all_children())
    spare = [key for key in keys if key[1].startswith(prefix) and marks.site_of(key[1]) == site and key not in needed]
    gateway, kept = drop_unused(plan.goal, spare)
    warnings = []
    for (collection, name), (kind, user) in kept.items():
        if collection == LISTENERS:
            raise Refused(
                "listener_in_use",
                f"Listener {name} of site {site} can't be removed while {kind}/{user} links to it.",
                "Change that first.",
            )
        warnings.append(f"{collection}/{name} of site {site} was kept, because {kind}/{user} uses it.")
    ours = [marks.port_name(number) for number in PORT_OF.values()]
    freed = (linked_name(plan.goal.properties(*key).get("frontendPort")) for key in spare if key[0] == LISTENERS)
    gateway = drop_unused(gateway, [(PORTS, name) for name in freed if name in ours])[0]
    return replace(plan, goal=gateway, warnings=(*plan.warnings, *warnings))
