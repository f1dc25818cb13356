"""Serves a container app's names with ACME certificates, through links to Key Vault in its environment."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..._acme.supply import Link, Need, Offer, Supply
from ..._errors import CloudError
from ..._https.front_end import Arrival, Refusal, Request
from ..._https.options import RunOptions
from ..._problems import Problem
from ..._task import Task
from ..._wait import in_parallel, patiently, wait_for
from ..arm import dig
from ..vault_urls import SecretUrl, parse_secret_url
from . import conditions
from .api import AppApi
from .model import Certificate, link_name
from .observed import Observed
from .plan import NamePlan
from .reader import Reader

_LINK = "certificateKeyVaultProperties"
_CURE = "The environment's identity needs the role Key Vault Secrets User on the vault."


class AcmeLinks:
    """With no supply it offers nothing."""

    def __init__(self, task: Task, api: AppApi, reader: Reader, supply: Supply | None) -> None:
        self._task, self._api, self._reader, self._supply = task, api, reader, supply
        self._options = task.options(RunOptions)
        self._offers: dict[str, Offer] = {}

    def choose(self, request: Request, plain_plan: Callable[[str], NamePlan]) -> None:
        """Find the names that ACME is to serve, from their plans without it."""
        if self._supply and not self._reader.observed.chosen:
            self._offers = self._supply.offers({name: self._need(plain_plan(name), request) for name in request.dns})
        if self._offers:
            self._reader.read_all_own_certificates()

    def observed_for(self, name: str) -> Observed:
        """As if the user had named the link, and it were there."""
        observed, offer = self._reader.observed, self._offers.get(name)
        if offer is None:
            return observed
        link = self._link(offer)
        if link and self._state(name, link).is_good:
            return replace(observed, chosen=link)
        called = link.name if link else link_name(offer.secret.name, offer.secret.url, offer.kind)
        assumed = Certificate({"id": f"{observed.environment.id}/certificates/{called}", "name": called})
        return replace(observed, chosen=assumed)

    def complete(self, name: str, arrival: Arrival) -> Arrival:
        offer = self._offers.get(name)
        if offer is None or self._supply is None:
            return arrival
        link = self._link(offer)
        state = self._state(name, link) if link else None
        steps = offer.steps_to_link(name, state)
        blocker = arrival.blocker or offer.not_taken_up(name, state) or (None if link else self._lacks_identity())
        return self._supply.complete(name, replace(arrival, steps=(*steps, *arrival.steps), blocker=blocker), offer)

    def link(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        """Have Azure fetch these names' certificates."""
        offers = list({self._offers[name].secret: self._offers[name] for name in names}.values())
        refusals = dict(zip((offer.secret for offer in offers), in_parallel(self._put, offers), strict=True))
        sent = [offer for offer in offers if not refusals[offer.secret]]
        wait_for(lambda: self._have_settled(sent) or None, "Azure to fetch the certificates", self._task.timeout())
        for offer in sent:
            link = self._link(offer)
            offer.job.is_linked = True
            if link and link.dead:
                found = f"Azure could not fetch {offer.secret.url}: {link.text('deploymentErrors') or link.state}."
                refusals[offer.secret] = Refusal(Problem("secret_unreadable", found, _CURE))
        return {name: refusal for name in names if (refusal := refusals[self._offers[name].secret])}

    def _need(self, plan: NamePlan, request: Request) -> Need:
        name, observed, own = plan.name, self._reader.observed, plan.own_certificate
        if own:
            return Need((name,), linked=_secret_of(own))
        is_issued = plan.certificate is not None and plan.certificate.issued
        must_come_first = request.wants_certificate_first(name) and plan.may_be_elsewhere and not is_issued
        is_out_of_reach = conditions.to_issuing(name, observed.app, observed.environment) is not None
        return Need((name,), lacks=is_out_of_reach or must_come_first or self._options.is_behind_proxy(name))

    def _link(self, offer: Offer) -> Certificate | None:
        """Whoever made it."""
        links = (found for found in self._reader.observed.own.values() if _secret_of(found) == offer.secret)
        return min(links, key=lambda found: (found.dead, found.name), default=None)

    def _state(self, name: str, link: Certificate) -> Link:
        return Link(link.text("thumbprint"), conditions.to_binding(name, link, self._reader.observed.now) is None)

    def _identities(self) -> list[str]:
        attached = self._reader.observed.environment.wire.get("identity") or {}
        return [*(["system"] if attached.get("principalId") else ()), *(attached.get("userAssignedIdentities") or ())]

    def _lacks_identity(self) -> Problem | None:
        if self._identities():
            return None
        found = f"The environment {self._reader.observed.environment.name} has no identity to read Key Vault with."
        return Problem("no_identity", found, f"Give it one. {_CURE}")

    def _put(self, offer: Offer) -> Refusal | None:
        """A link that works keeps its identity. For another, each of the environment's is tried in turn."""
        environment, link = self._reader.observed.environment, self._link(offer)
        name = link.name if link else link_name(offer.secret.name, offer.secret.url, offer.kind)
        tags = {"tags": link.wire["tags"]} if link and link.wire.get("tags") else {}
        refusal = None
        for identity in [link.text(_LINK, "identity")] if link and not link.dead else self._identities():
            properties = {_LINK: {"keyVaultUrl": offer.secret.url, "identity": identity}}
            body = {"location": environment.wire["location"], "properties": properties, **tags}
            try:
                patiently(self._task, partial(self._api.put_certificate, environment, name, body))
            except CloudError as error:
                if error.status != 400:
                    raise
                refusal = Refusal(Problem("secret_unreadable", str(error), _CURE))
            else:
                self._task.changed = True
                return None
        return refusal

    def _have_settled(self, offers: Sequence[Offer]) -> bool:
        self._reader.read_all_own_certificates(again=True)
        return all(link and (link.issued or link.dead) for link in map(self._link, offers))


def _secret_of(certificate: Certificate) -> SecretUrl | None:
    return parse_secret_url(dig(certificate.wire, "properties", _LINK, "keyVaultUrl"))
