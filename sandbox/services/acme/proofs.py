"""What the authority asks of public DNS: the dns-01 proof (RFC 8555, section 8.4) and CAA (RFC 8659 and RFC 8657)."""

from __future__ import annotations

import hashlib
import re
from typing import Any

import dns.message
import dns.rcode
import dns.rdatatype

from ..internet import PublicDns, parents
from .jws import encode
from .model import Authorization, Challenge
from .problems import Problem

ISSUER = "letsencrypt.org"

_CRITICAL = 128
_KNOWN_TAGS = (b"issue", b"issuewild", b"iodef", b"issuemail", b"issuevmc")
_PARAMETER = re.compile(r"([A-Za-z0-9]+(?:-+[A-Za-z0-9]+)*)[ \t]*=[ \t]*([!-:<-~]*)")


def check_proof(public: PublicDns, authorization: Authorization, challenge: Challenge) -> None:
    """Raise the Problem that makes the challenge invalid, if there is one."""
    if challenge.type != "dns-01":
        raise Problem("connection", f"The sandbox's sites do not answer {challenge.type} challenges")
    where = "_acme-challenge." + authorization.name.removeprefix("*.")
    records = _look_up(public, where, "TXT")
    if records is None:
        raise Problem("dns", f"DNS problem: NXDOMAIN looking up TXT for {where}")
    if not records:
        raise Problem("unauthorized", f"No TXT record found at {where}")
    key_authorization = f"{challenge.token}.{authorization.account.key.thumbprint}"
    found = [b"".join(record.strings).decode(errors="replace") for record in records]
    if encode(hashlib.sha256(key_authorization.encode()).digest()) not in found:
        more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
        raise Problem("unauthorized", f'Incorrect TXT record "{found[0][:100]}"{more} found at {where}')
    check_caa(public, authorization)


def check_caa(public: PublicDns, authorization: Authorization) -> None:
    """The nearest name with CAA records decides. A CNAME is followed, but its target's parents are not asked."""
    for holder in parents(authorization.name.removeprefix("*.")):
        if records := _look_up(public, holder, "CAA"):
            if not _records_allow(records, authorization):
                raise Problem("caa", f"CAA record for {holder} prevents issuance")
            return


def _records_allow(records: list[Any], authorization: Authorization) -> bool:
    if any(record.flags & _CRITICAL and record.tag.lower() not in _KNOWN_TAGS for record in records):
        return False
    values = [record.value for record in records if record.tag.lower() == b"issue"]
    if authorization.name.startswith("*."):
        values = [record.value for record in records if record.tag.lower() == b"issuewild"] or values
    account_url = authorization.account.url
    return not values or any(_value_allows(value.decode(errors="replace"), account_url) for value in values)


def _value_allows(value: str, account_url: str) -> bool:
    """A value that is malformed, or that repeats a parameter, allows nobody."""
    issuer, _semicolon, rest = value.partition(";")
    parameters: dict[str, str] = {}
    for text in rest.split(";") if rest.strip() else ():
        found = _PARAMETER.fullmatch(text.strip())
        if found is None or found[1] in parameters:
            return False
        parameters[found[1]] = found[2]
    names_issuer = issuer.strip().lower() == ISSUER
    names_account = parameters.get("accounturi", account_url) == account_url
    names_method = "dns-01" in parameters.get("validationmethods", "dns-01").split(",")
    return names_issuer and names_account and names_method


def _look_up(public: PublicDns, name: str, kind: str) -> list[Any] | None:
    """The records at the end of any CNAMEs, or None where that name does not exist."""
    response = public.answer(dns.message.make_query(name, kind))
    if response.rcode() == dns.rcode.SERVFAIL:
        raise Problem("dns", f"DNS problem: SERVFAIL looking up {kind} for {name}")
    if response.rcode() == dns.rcode.NXDOMAIN:
        return None
    return [record for found in response.answer if found.rdtype == dns.rdatatype.from_text(kind) for record in found]
