"""Serves a web app's names with ACME certificates, through certificates that are linked to Key Vault."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..._acme.supply import Link, Need, Offer, Supply
from ..._errors import CloudError
from ..._https.address import NameDns
from ..._https.front_end import Arrival, Refusal, Request
from ..._https.options import RunOptions
from ..._problems import Problem
from ..._task import Task
from ..._wait import in_parallel, wait_for
from ..vault_access import find_vault
from ..vault_urls import SecretUrl
from . import conditions
from .api import escaped
from .model import Certificate, short_hash
from .observed import Observed, Route
from .own_certificate import VAULT_CURE, may_be_about_the_vault
from .plan import NamePlan, Room
from .reader import Reader


class AcmeLinks:
    """With no supply it offers nothing."""

    def __init__(self, task: Task, reader: Reader, supply: Supply | None) -> None:
        self._task, self._reader, self._supply = task, reader, supply
        self._options = task.options(RunOptions)
        self._offers: dict[str, Offer] = {}

    @property
    def is_on(self) -> bool:
        return self._supply is not None

    def choose(self, request: Request, observed: Observed, plan_for: Callable[[str, Observed], NamePlan]) -> None:
        """Find the names that ACME is to serve, from their plans without it."""
        if self._supply and not observed.chosen:
            needs = {name: self._need(plan_for(name, observed), seen, request) for name, seen in request.dns.items()}
            self._offers = self._supply.offers(needs)

    def observed_for(self, name: str, observed: Observed) -> Observed:
        """As if the user had named the link, and it were there."""
        offer = self._offers.get(name)
        if offer is None:
            return observed
        link = self._link(offer, observed)
        if link and _state(name, link, observed).is_good:
            return replace(observed, chosen=link)
        return replace(observed, chosen=Certificate.unlisted("unknown", link.name if link else self._name_for(offer)))

    def complete(self, name: str, arrival: Arrival, observed: Observed, room: Room) -> Arrival:
        offer = self._offers.get(name)
        if offer is None or self._supply is None:
            return arrival
        link = self._link(offer, observed)
        state = _state(name, link, observed) if link else None
        is_first = link is None and name == next(key for key, other in self._offers.items() if other.job is offer.job)
        linked = replace(
            arrival,
            steps=(*offer.steps_to_link(name, state), *arrival.steps),
            blocker=arrival.blocker
            or offer.not_taken_up(name, state)
            or (None if link else conditions.to_new_certificate(observed.app)),
            limits=(*arrival.limits, room.certificates) if is_first else arrival.limits,
        )
        return self._supply.complete(name, linked, offer)

    def link(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        """Have App Service fetch these names' certificates. Bindings follow one that is fetched again."""
        offers = list({self._offers[name].secret: self._offers[name] for name in names}.values())
        put = partial(self._put, find_vault(self._reader.api.arm, offers[0].secret.vault), self._reader.observed())
        refusals = dict(zip((offer.secret for offer in offers), in_parallel(put, offers), strict=True))
        self._reader.bindings.read()
        return {name: refusal for name in names if (refusal := refusals[self._offers[name].secret])}

    def _need(self, plan: NamePlan, seen: NameDns, request: Request) -> Need:
        name, app, certificate = plan.name, self._reader.app, plan.certificate
        if certificate and not certificate.subject:
            return Need((name,), linked=self._secret_of(certificate))
        may_be_elsewhere = not seen.checked or (seen.points_somewhere and not Route(app, name, seen).reaches)
        must_come_first = request.wants_certificate_first(name) and may_be_elsewhere
        gets_none = certificate is None and (must_come_first or conditions.to_issuing(app, name) is not None)
        return Need((name,), lacks=gets_none or self._options.is_behind_proxy(name))

    def _secret_of(self, certificate: Certificate) -> SecretUrl | None:
        return certificate.secret(self._reader.api.arm.cloud.vault_suffix)

    def _link(self, offer: Offer, observed: Observed) -> Certificate | None:
        """Whoever made it: Azure stores a thumbprint only once."""
        links = (found for found in observed.certificates if self._secret_of(found) == offer.secret)
        return min(links, key=lambda found: (not found.thumbprint, found.name), default=None)

    def _name_for(self, offer: Offer) -> str:
        """A resource group may hold the certificates of several webspaces."""
        return f"{offer.secret.name}-{offer.kind}-{short_hash(self._reader.app.text('webSpace'), offer.secret.vault)}"

    def _put(self, vault_id: str, observed: Observed, offer: Offer) -> Refusal | None:
        api, app, link = self._reader.api, observed.app, self._link(offer, observed)
        properties = {"keyVaultId": vault_id, "keyVaultSecretName": offer.secret.name}
        try:
            if link:
                api.overwrite_certificate(app, link, properties, link.wire.get("tags") or {})
            else:
                api.put_certificate(app, self._name_for(offer), properties)
        except CloudError as error:
            if not may_be_about_the_vault(error):
                raise
            return Refusal(Problem("secret_unreadable", str(error), VAULT_CURE))
        self._task.changed = offer.job.is_linked = True
        path = escaped(link.id) if link else api.certificate_path(app, self._name_for(offer))
        stored = wait_for(partial(api.certificate, app, path), f"the link to {offer.secret.url}", self._task.timeout())
        self._reader.note(stored)
        if stored.thumbprint:
            return None
        found = f"Azure could not read {offer.secret.url} ({stored.text('keyVaultSecretStatus')})."
        return Refusal(Problem("secret_unreadable", found, VAULT_CURE))


def _state(name: str, link: Certificate, observed: Observed) -> Link:
    return Link(link.thumbprint, conditions.to_binding(name, link, observed.now) is None)
