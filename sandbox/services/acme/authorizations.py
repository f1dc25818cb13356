"""Authorizations and their challenges: RFC 8555, section 7.5."""

from __future__ import annotations

from ...web import Json, Request, Response, route
from ..internet import PublicDns
from .authority import AcmeService, Authority
from .model import DAY, Account, Authorization, Challenge, Status
from .problems import Problem, not_found
from .proofs import check_proof


class AcmeAuthorizations(AcmeService):
    section = "acme_authorizations"
    delays = {
        "acme_validation": 2.0,  # DNS is asked at its start and at its end, and both answers must be right
    }

    @route("POST", r"/acme/authz/\d+/\d+")
    def authorization(self, request: Request) -> Response:
        message, account = self.signed_by_account(request)
        authorization = self._find(request, request.url, account)
        if message.payload:
            if message.content(dict).get("status") != Status.DEACTIVATED.value:
                raise Problem("malformed", "Invalid status value")
            authorization.status = Status.DEACTIVATED
        return Response(200, authorization.wire())

    @route("POST", r"/acme/chall/\d+/\d+/[^/]+")
    def challenge(self, request: Request) -> Response:
        message, account = self.signed_by_account(request)
        authorization = self._find(request, request.url.rpartition("/")[0].replace("/chall/", "/authz/"), account)
        challenge = next((offered for offered in authorization.challenges if offered.url == request.url), None)
        if challenge is None:
            raise not_found("No such challenge")
        if message.payload and authorization.status is not Status.VALID:
            message.content(dict)
            if authorization.status is not Status.PENDING:
                raise Problem("malformed", "Unable to update challenge :: authorization must be pending")
            if authorization.attempt is None:
                self._validate(self.authority(request), authorization, challenge)
        return Response(200, challenge.wire(), {"Location": challenge.url, "Link": f'<{authorization.url}>;rel="up"'})

    def _find(self, request: Request, url: str, account: Account) -> Authorization:
        authorization = self.authority(request).authorizations.get(url)
        if authorization is None:
            raise not_found("No such authorization")
        if self.world.now() > authorization.expires:
            raise not_found("Expired authorization")
        if authorization.account is not account:
            raise Problem("unauthorized", "User account ID doesn't match account ID in authorization")
        return authorization

    def _validate(self, authority: Authority, authorization: Authorization, challenge: Challenge) -> None:
        authorization.attempt = challenge
        first_error = self._error(authorization, challenge)

        def decide() -> None:
            if authorization.status is not Status.PENDING:
                return
            challenge.validated = self.world.now()
            challenge.error = first_error or self._error(authorization, challenge)
            if challenge.error:
                authorization.status = challenge.status = Status.INVALID
                authority.limits.spend("failed_proofs", authorization.name, authorization.account.url)
            else:
                authorization.status = challenge.status = Status.VALID
                life = self.settings.proof_reuse_days * DAY or authorization.profile.valid_proof_life
                authorization.expires = self.world.now() + life

        self.world.later("acme_validation", decide)

    def _error(self, authorization: Authorization, challenge: Challenge) -> Json | None:
        try:
            check_proof(self.world.service(PublicDns), authorization, challenge)
        except Problem as problem:
            return problem.document
        return None
