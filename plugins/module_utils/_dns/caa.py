"""Whether CAA records let a certificate authority issue for a name (RFC 8659 and 8657)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._problems import Problem
from .predict import relevant_caa
from .records import ADDRESS_TYPES, Record, caa_parts
from .resolver import Resolver

DIGICERT = ("digicert.com",)

# DigiCert takes a record for any of its brands as one for itself, but Microsoft promises only digicert.com.
_BRANDS = {
    "digicert.com": (
        *("www.digicert.com", "digicert.ne.jp", "cybertrust.ne.jp", "digitalcertvalidation.com", "geotrust.com"),
        *("quovadisglobal.com", "rapidssl.com", "symantec.com", "thawte.com"),
        *(
            f"{partner}.digitalcertvalidation.com"
            for partner in ("1and1", "intermediatecertificate", "stratossl", "volusion")
        ),
    )
}
_KNOWN_TAGS = ("issue", "issuewild", "iodef", "issuemail", "issuevmc", "contactemail", "contactphone")
_CRITICAL = 128
_ACCOUNT_PARAMETERS = frozenset(("account", "accounturi"))
_HARMLESS_PARAMETERS = frozenset(("cansignhttpexchanges",))  # it allows more, not less


def caa_problem(
    resolver: Resolver, name: str, issuers: Sequence[str], after: Sequence[Record] = (), own_account: bool = False
) -> Problem | None:
    """None when one of `issuers` may issue, once the address records `after` have replaced what their names hold.

    A cloud orders with its own account, so a record that names an account shuts it out. With `own_account` the
    one who orders may be the owner of that account.
    """
    holder, records = _records(resolver, name, after)
    wildcard = name.startswith("*.")
    if permits(records, issuers, wildcard, own_account):
        return None
    tied = ", except for one account, which is not the cloud's" if permits(records, issuers, wildcard, True) else ""
    target = _alias_target(resolver, holder, after)
    place = f"{holder}, an alias of {target}" if target else holder
    return Problem(
        "caa_forbids",
        f"The CAA records at {place} ({', '.join(records)}) do not let "
        f"{' or '.join(issuers)} issue a certificate for {name}{tied}.",
        f'Add the CAA record 0 {_deciding_tag(records, wildcard)} "{issuers[0]}" to {target or holder}.',
    )


def caa_doubt(
    resolver: Resolver, name: str, issuers: Sequence[str], after: Sequence[Record] = (), own_account: bool = False
) -> str | None:
    """A warning where only another brand, or a record with parameters, lets `issuers` issue. One text for a holder."""
    holder, records = _records(resolver, name, after)
    wildcard = name.startswith("*.")
    grants = _grants(records, issuers, wildcard, own_account)
    if not grants or any(issuer in issuers and set(keys) <= _HARMLESS_PARAMETERS for issuer, keys in grants):
        return None
    return (
        f"The CAA records at {holder} ({', '.join(records)}) allow {' or '.join(issuers)} only under another of its "
        "names, or with parameters that can't be judged from here. If no certificate is issued, add the CAA record "
        f'0 {_deciding_tag(records, wildcard)} "{issuers[0]}".'
    )


def caa_terms_problem(
    resolver: Resolver, name: str, issuers: Sequence[str], method: str, account_url: str = ""
) -> Problem | None:
    """Where `issuers` may issue: whether that is only by another method, or to another account (RFC 8657)."""
    holder, records = _records(resolver, name, ())
    grants = _grants(records, issuers, name.startswith("*."), own_account=True)
    if not grants or any(grant.admits(method, account_url) for grant in grants):
        return None
    account = f" for the account {account_url}" if account_url else ""
    return Problem(
        "caa_forbids",
        f"The CAA records at {holder} ({', '.join(records)}) do not allow {name} by {method}{account}.",
        "Change their validationmethods or accounturi.",
    )


def permits(records: Sequence[str], issuers: Sequence[str], wildcard: bool = False, own_account: bool = True) -> bool:
    grants = _grants(records, issuers, wildcard, own_account)
    return grants is None or bool(grants)


class _Grant(NamedTuple):
    issuer: str
    parameters: dict[str, str]

    def admits(self, method: str, account_url: str) -> bool:
        """An account that is not known yet may be the one that is named."""
        is_for_account = (
            not account_url or self.parameters.get("accounturi", account_url).lower() == account_url.lower()
        )
        return is_for_account and method in self.parameters.get("validationmethods", method).split(",")


def _grants(records: Sequence[str], issuers: Sequence[str], wildcard: bool, own_account: bool) -> list[_Grant] | None:
    """The records that let `issuers` issue. None where anyone may."""
    if any(map(_is_unknown_and_critical, records)):
        return []
    deciding = _deciding_tag(records, wildcard)
    grants = [_parse_grant(value) for _flags, tag, value in map(caa_parts, records) if tag == deciding]
    if not grants:
        return None
    accepted = {name for issuer in issuers for name in (issuer, *_BRANDS.get(issuer, ()))}
    barred = frozenset() if own_account else _ACCOUNT_PARAMETERS
    return [grant for grant in grants if grant.issuer in accepted and barred.isdisjoint(grant.parameters)]


def _is_unknown_and_critical(record: str) -> bool:
    flags, tag, _value = caa_parts(record)
    return bool(flags & _CRITICAL) and tag not in _KNOWN_TAGS


def _parse_grant(value: str) -> _Grant:
    issuer, *parameters = value.lower().split(";")
    pairs = (parameter.partition("=") for parameter in parameters)
    return _Grant(issuer.strip(), {key.strip(): given.strip() for key, _sign, given in pairs if key.strip()})


def _deciding_tag(records: Sequence[str], wildcard: bool) -> str:
    return "issuewild" if wildcard and any(caa_parts(record)[1] == "issuewild" for record in records) else "issue"


def _records(resolver: Resolver, name: str, after: Sequence[Record]) -> tuple[str, Sequence[str]]:
    def caa_at(holder: str) -> list[str]:
        if target := _alias_target(resolver, holder, after):
            return resolver.values(target, "CAA")
        return [] if resolver.cname(holder) else resolver.values(holder, "CAA")  # a replaced CNAME leaves nothing

    return relevant_caa(name, caa_at)


def _alias_target(resolver: Resolver, name: str, after: Sequence[Record]) -> str | None:
    """Where the CNAME chain from `name` will end, if it will have one."""
    new = next((record for record in after if record.name == name and record.type in ADDRESS_TYPES), None)
    if new is None:
        target = resolver.cname(name)
    elif new.type == "CNAME":
        target = new.value
    else:
        return None
    return resolver.chain(target)[-1] if target else None
