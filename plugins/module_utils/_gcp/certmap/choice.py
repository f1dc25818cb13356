"""Which certificate and authorization a name is to use, of those that the project has. Pure."""

from __future__ import annotations

from functools import cached_property

from ..._names import wildcard_over
from .model import Authorization, Certificate, base_of
from .observed import Observed

_STALE_ATTEMPT = 3600  # seconds. Google's retries have no known schedule, but a new certificate is checked at once
_CURED_IN_DNS = ("CONFIG", "CAA")


class Choice:
    def __init__(self, name: str, observed: Observed) -> None:
        self._name, self._observed, self._contents = name, observed, observed.contents

    @cached_property
    def certificate(self) -> Certificate | None:
        """The one that serves the name, or else the one that is to. None if a new one is needed."""
        now, carried = self._observed.now, self._contents.carried_by(self._contents.by_name.get(self._name))
        sound = [found for found in carried if found.covers(self._name) and self._is_sound(found)]
        if serving := [found for found in sound if found.valid(now)]:
            return serving[0]
        others = filter(self._may_adopt, self._contents.certificates_for.get(self._name, ()))
        candidates = [found for found in (*sound, *others) if found.authorizations and self._may_serve(found)]
        return min(candidates, key=lambda found: (not found.valid(now), len(found.domains), found.id), default=None)

    @cached_property
    def authorization(self) -> Authorization | None:
        """The certificate's, or else the one that a new certificate is to use."""
        if self.certificate:
            return self._contents.authorization_of(self.certificate, self._name)
        existing = self._contents.authorizations_for.get(base_of(self._name), ())
        usable = [found for found in existing if not self._has_lost_its_record(found)]
        return max(usable, key=lambda found: (self._has_its_record(found), found.per_project), default=None)

    def _has_its_record(self, authorization: Authorization) -> bool:
        challenge = self._observed.challenges.get(authorization.domain)
        return challenge is not None and challenge.shows(authorization.record)

    def _has_lost_its_record(self, authorization: Authorization) -> bool:
        challenge = self._observed.challenges.get(authorization.domain)
        return challenge is not None and challenge.is_taken_from(authorization)

    def _is_sound(self, certificate: Certificate) -> bool:
        """Whether Google will issue or renew it, given its DNS record."""
        if certificate.has_failed:
            return False
        authorization = self._contents.authorization_of(certificate, self._name)
        return authorization is None or not self._has_lost_its_record(authorization)

    def _may_adopt(self, certificate: Certificate) -> bool:
        """Whether a certificate that the name's entry lacks may be put into it."""
        if certificate.scope != "DEFAULT" or certificate.is_combined:
            return False
        if certificate.mark and not self._contents.is_ours(certificate):
            return False
        if len(certificate.domains) > 1 and not self._is_issued_for_listed_names(certificate):
            return False
        # One that this run made is never replaced by this run, so that a failure can't repeat itself.
        has_just_failed = certificate.has_failed and certificate.id in self._observed.made
        return has_just_failed or self._is_sound(certificate)

    def _is_issued_for_listed_names(self, certificate: Certificate) -> bool:
        """So that no name waits on a stranger."""
        return certificate.expires is not None and set(certificate.domains) <= set(self._observed.wanted.domains)

    def _may_serve(self, certificate: Certificate) -> bool:
        """Whether it is valid, or worth waiting for."""
        if certificate.expires is not None:
            return certificate.valid(self._observed.now)
        if certificate.failures.keys() - {self._name, wildcard_over(self._name)}:
            return False
        return not self._is_stale(certificate)

    def _is_stale(self, certificate: Certificate) -> bool:
        """Whether it is ours and failed long ago for DNS. Its successor is requested only once DNS is right."""
        observed = self._observed
        if not self._contents.is_ours(certificate) or base_of(self._name) not in observed.challenges:
            return False
        is_old = certificate.id not in observed.made and certificate.created < observed.now - _STALE_ATTEMPT
        return is_old and certificate.failures.get(self._name, {}).get("failureReason") in _CURED_IN_DNS
