"""What is left to write for a role's sites, told by host name, and the write for just some of those names. Pure.

The lifecycle decides name by name, and a gateway is written site by site. So a write is planned from the sites as they
would be without the names that must wait.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ..._problems import Problem, name_list
from . import marks
from .edits import difference
from .model import Gateway
from .options import MAX_HOST_NAMES, Site
from .plan import Plan
from .site_plan import plan_absent, plan_present, site_listeners


def label_of(site: str) -> str:
    """Stands for a site among host names, where none of its names can."""
    return f"site {site}"


def hosts_by_site(gateway: Gateway) -> dict[str, tuple[str, ...]]:
    return {site: listener.host_names for site, listener in site_listeners(gateway).items()}


class Pending:
    """For state: present. `refused` has the sites that an earlier write of this run failed."""

    def __init__(self, gateway: Gateway, sites: Sequence[Site], refused: Mapping[str, Problem]) -> None:
        self.gateway, self._listed, self._held = gateway, sites, hosts_by_site(gateway)
        self.whole = self.plan([site for site in sites if site.name not in refused])
        self.problems = {**self.whole.problems, **refused}
        self.sites = [site for site in sites if site.name not in self.problems]

    def plan(self, sites: Sequence[Site]) -> Plan:
        return plan_present(sites, self.gateway, {})

    def held_by(self, site: Site) -> tuple[str, ...]:
        return self._held.get(site.name, ())

    def hosts_of(self, site: Site) -> tuple[str, ...]:
        """Those that the task is about."""
        return site.host_names or self.held_by(site)

    @cached_property
    def sites_of(self) -> dict[str, list[Site]]:
        """By listed name. A name may have a site on each frontend."""
        found: dict[str, list[Site]] = {}
        for site in self._listed:
            for host in self.hosts_of(site):
                found.setdefault(host, []).append(site)
        return found

    def newcomers(self, site: Site) -> list[str]:
        return [host for host in self.hosts_of(site) if host not in self.held_by(site)]

    @cached_property
    def leaving(self) -> dict[str, Site]:
        """The names that no site of ours is to keep, each with the site that has it."""
        kept = {host for hosts in hosts_by_site(self.whole.goal).values() for host in hosts}
        return {host: site for site in self.sites for host in self.held_by(site) if host not in kept}

    @cached_property
    def changing(self) -> set[str]:
        """The sites that need a write even if no name comes or goes."""
        held = [site for site in self.sites if self.held_by(site)]
        if self.gateway.failed:
            return {site.name for site in held}
        plan = self.plan([self._without(site, self._moving) for site in held])
        owners = {marks.site_of(edit.name) for edit in difference(self.gateway, plan.goal)}
        if owners == {None}:  # only a proof that a killed run left
            return {site.name for site in held}
        return {site.name for site in held if site.name in owners or site.name in plan.problems}

    def is_due(self, host: str) -> bool:
        """Whether a listed name needs a write."""
        sites = [site for site in self.sites_of[host] if site.name not in self.problems]
        return any(site.name in self.changing or host not in self.held_by(site) for site in sites)

    def nameless(self) -> list[str]:
        """The sites that need a write for which no name stands."""
        return []

    def for_write(self, names: Collection[str]) -> tuple[list[Site], dict[str, Problem]]:
        """The sites that take just these names forward, and the problems of those that can't be written so."""
        waiting, sites, problems = self._moving.difference(names), [], {}
        for site in self.sites:
            narrowed = self._without(site, waiting)
            hosts = narrowed.host_names or ()
            if len(hosts) > MAX_HOST_NAMES:
                late = name_list(host for host in self.newcomers(site) if host in waiting) or "a name that is to go"
                found = f"Site {site.name} was left as it is: it has no room for its new names while {late} waits."
                problems[site.name] = Problem("handover_blocked", found, "Cure that name.")
            elif any(host in names for host in self.hosts_of(site)):
                sites.append(narrowed)
            elif hosts and set(hosts) != set(self.held_by(site)):
                sites.append(Site(site.name, hosts))  # it only gives names up
        return sites, problems

    @cached_property
    def _moving(self) -> set[str]:
        """The names that come to a site or go."""
        return {host for site in self.sites for host in self.newcomers(site)} | self.leaving.keys()

    def _without(self, site: Site, waiting: Collection[str]) -> Site:
        """The site with the `waiting` names where they are. It drops no name before it has all its new ones."""
        late = [host for host in self.newcomers(site) if host in waiting]
        listed = [host for host in self.hosts_of(site) if host not in late]
        surplus = [host for host in self.held_by(site) if host not in listed]
        staying = [host for host in surplus if host in waiting or (late and host in self.leaving)]
        return replace(site, host_names=(*listed, *staying) or self.held_by(site))


class PendingRemoval(Pending):
    """For state: absent."""

    def __init__(self, gateway: Gateway, sites: Sequence[Site], refused: Mapping[str, Problem]) -> None:
        super().__init__(gateway, sites, refused)
        self.sites = [site for site in sites if site.name in self.changing]

    def plan(self, sites: Sequence[Site]) -> Plan:
        return plan_absent(sites, self.gateway)

    @cached_property
    def changing(self) -> set[str]:
        return set(filter(None, (marks.site_of(edit.name) for edit in difference(self.gateway, self.whole.goal))))

    def newcomers(self, site: Site) -> list[str]:
        return []

    def nameless(self) -> list[str]:
        named = {site.name for site in self.leaving.values()}
        return [site.name for site in self.sites if site.name not in named]

    def for_write(self, names: Collection[str]) -> tuple[list[Site], dict[str, Problem]]:
        sites = []
        for site in self.sites:
            leaving = [host for host in self.held_by(site) if host in self.leaving]
            going = tuple(host for host in leaving if host in names)
            if label_of(site.name) in names or (going and len(going) == len(leaving)):
                sites.append(site)
            elif going:
                sites.append(Site(site.name, going))
        return sites, {}
