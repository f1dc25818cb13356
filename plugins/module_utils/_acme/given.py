"""A certificate that the user keeps in Key Vault, and names by its secret's URL. An app gets a link to it."""

from __future__ import annotations

from collections.abc import Mapping

from .._azure.vault_urls import SecretUrl
from .._https.front_end import Arrival, Step
from .._problems import Problem
from .progress import Job
from .supply import Link, Need, Offer, Supply


class GivenOffer(Offer):
    kind = "vault"

    def steps_to_link(self, name: str, link: Link | None) -> tuple[Step, ...]:
        """Azure follows the vault by itself, so a link that has a certificate is left alone."""
        return () if link and link.thumbprint else super().steps_to_link(name, link)

    def not_taken_up(self, name: str, link: Link | None) -> Problem | None:
        if link is None or not link.thumbprint:
            return super().not_taken_up(name, link)
        if link.is_good:
            return None
        found = f"The certificate that Azure has from {self.secret.url} has expired, or does not cover {name}."
        return Problem("certificate_unusable", found, "Give another secret, or put a new version in the vault.")


class GivenSecret(Supply):
    """It offers the one secret for every name, and orders nothing."""

    is_given = True

    def __init__(self, secret: SecretUrl) -> None:
        self._offer = GivenOffer(Job(secret.name, ()), secret)

    def offers(self, needs: Mapping[str, Need]) -> dict[str, Offer]:
        return dict.fromkeys(needs, self._offer)

    def complete(self, name: str, arrival: Arrival, offer: Offer) -> Arrival:
        return arrival
