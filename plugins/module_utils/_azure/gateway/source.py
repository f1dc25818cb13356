"""A gateway that names are taken from. Only our own sites are changed."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from ..._errors import Failure
from ..._https.places import Place
from ..._https.source import Source
from ..._problems import Problem
from ..._task import Task
from .. import release_marks
from .api import GatewayApi
from .apply import apply
from .guards import Consent, require_writable
from .inventory import listeners
from .jobs import site_planner
from .options import Site
from .pending import hosts_by_site
from .site_plan import public_frontends


class OldGateway(Source):
    shares_addresses = False

    def __init__(self, task: Task, place: Place) -> None:
        # What the user allows on the new front end is no consent for this one.
        consent = {"allow_start": False, "allow_ingress_controller": False}
        self._task = task.elsewhere(resource_group=place.group, gateway=place.name, state="absent", **consent)
        self._api = GatewayApi(self._task)
        self._gateway = gateway = self._api.read()
        self._public = [self._api.address(gateway, frontend) for frontend in public_frontends(gateway)]
        self.place = gateway.place
        self.aliases = [address.fqdn for address in self._public if address.fqdn]
        self.is_public = bool(self._public)

    def addresses(self, name: str) -> Collection[str]:
        return [address.ip for address in self._public if address.ip]

    def holds(self, name: str) -> bool:
        return any(name in listener.host_names for listener in listeners(self._gateway))

    def serves(self, name: str) -> bool:
        public = public_frontends(self._gateway)
        secure = (each for each in listeners(self._gateway) if each.certificate and each.frontend in public)
        return not self._gateway.stopped and any(listener.takes(name) for listener in secure)

    def must_keep(self, name: str) -> str:
        if not any(name in hosts for hosts in hosts_by_site(self._gateway).values()):
            return "Its listener is not one that this collection made."
        return self._why_unwritable

    def release_time(self, name: str) -> float:
        return release_marks.release_time(self._tagged.tags, name)

    def mark(self, times: Mapping[str, float]) -> None:
        def read() -> release_marks.Tagged:
            self._gateway = self._api.read()
            return self._tagged

        release_marks.write_marks(self._task, self._api.arm, self._tagged, read, times)

    def release(self, names: Sequence[str]) -> Mapping[str, Problem]:
        """A site goes with its last name."""
        held = hosts_by_site(self._gateway).items()
        going = {site: tuple(host for host in hosts if host in names) for site, hosts in held}
        sites = [Site(site, hosts) for site, hosts in going.items() if hosts]
        plan = apply(self._task, self._api, site_planner(self._task, sites), len(sites), sites).plan
        self._gateway = plan.goal
        self.mark({})
        return {host: problem for site, problem in plan.problems.items() for host in going[site]}

    @property
    def _tagged(self) -> release_marks.Tagged:
        held = [host for hosts in hosts_by_site(self._gateway).values() for host in hosts]
        return release_marks.Tagged(self._gateway.id, self._gateway.body.get("tags") or {}, held)

    @cached_property
    def _why_unwritable(self) -> str:
        try:
            require_writable(self._gateway, Consent())
        except Failure as refusal:
            return str(refusal)
        return ""
