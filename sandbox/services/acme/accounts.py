"""Accounts, and their binding to an account outside ACME: RFC 8555, section 7.3."""

from __future__ import annotations

import re

import msgspec

from ...web import Request, Response, route
from .authority import TERMS, AcmeService
from .jws import AccountKey, Message, decode
from .model import Account, Status
from .problems import Problem


class _NewAccount(msgspec.Struct, rename="camel"):
    contact: list[str] | None = None
    terms_of_service_agreed: bool = False
    only_return_existing: bool = False
    external_account_binding: Message | None = None


class _Update(msgspec.Struct):
    contact: list[str] | None = None
    status: str = ""


class AcmeAccounts(AcmeService):
    section = "acme_accounts"
    switches = {"acme_eab_single_use": "A key id binds one account only, as at Google Trust Services"}

    @route("POST", "/acme/new-acct")
    def new_account(self, request: Request) -> Response:
        message, key = self.signed_by_key(request)
        asked, authority = message.content(_NewAccount), self.authority(request)
        for account in authority.accounts.values():
            if account.key.thumbprint == key.thumbprint:
                if account.status is not Status.VALID:
                    raise Problem("unauthorized", "An account with the provided public key exists but is deactivated")
                return Response(200, account.wire(), {"Location": account.url})
        if asked.only_return_existing:
            raise Problem("accountDoesNotExist", "No account exists with the provided key")
        if not asked.terms_of_service_agreed:
            raise Problem("malformed", "must agree to terms of service")
        contact = _checked_contact(asked.contact or [])
        eab_kid = self._bound_id(request, asked.external_account_binding, key) if self.settings.eab_keys else None
        authority.limits.check("accounts")
        authority.limits.spend("accounts")
        account = Account(authority.new_url("acct"), key, contact, self.world.now(), eab_kid)
        authority.accounts[account.url] = account
        return Response(201, account.wire(), {"Location": account.url, "Link": f'<{TERMS}>;rel="terms-of-service"'})

    @route("POST", r"/acme/acct/\d+")
    def update(self, request: Request) -> Response:
        message, account = self.signed_by_account(request)
        if account.url != request.url:
            raise Problem("unauthorized", "Request signing key did not match account key")
        asked = message.content(_Update) if message.payload else _Update()
        if asked.contact is not None:
            account.contact = _checked_contact(asked.contact)
        if asked.status == Status.DEACTIVATED.value:
            account.status = Status.DEACTIVATED
        return Response(200, account.wire())

    def _bound_id(self, request: Request, binding: Message | None, key: AccountKey) -> str:
        """The key id of a good binding."""
        if binding is None:
            raise Problem("externalAccountRequired", "A new account needs an external account binding")
        header = binding.header
        if header.nonce or header.url != request.url:
            raise Problem("malformed", "The binding must have the request's url, and no nonce")
        secret = self.settings.eab_keys.get(header.kid)
        if secret is None or not binding.has_mac_of(decode(secret.rstrip("="))):
            raise Problem("unauthorized", "The binding's key id is not known, or its MAC is wrong")
        if AccountKey.read(binding.content(dict)).thumbprint != key.thumbprint:
            raise Problem("malformed", "The binding is for another account key")
        is_used = any(account.eab_kid == header.kid for account in self.authority(request).accounts.values())
        if is_used and self.world.switches["acme_eab_single_use"]:
            raise Problem("unauthorized", "The binding's key id has been used already")
        return header.kid


def _checked_contact(contact: list[str]) -> list[str]:
    for url in contact:
        if not url.startswith("mailto:"):
            raise Problem("unsupportedContact", "only contact scheme 'mailto:' is supported")
        if not re.fullmatch(r"mailto:[^\s@,?#]+@[a-z0-9-]+(\.[a-z0-9-]+)+", url, re.IGNORECASE) or not url.isascii():
            raise Problem("invalidContact", "unable to parse email address")
    return contact
