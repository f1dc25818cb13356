"""The tags that mark a certificate in a vault as ours. See docs/reference/stored-formats.md. Pure."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

FORMAT = "1"

_MARK = "lastmile-acme"
_DNS = "lastmile-acme-dns"
_DELEGATED = "lastmile-acme-delegated"
_ORDER = "lastmile-acme-order"
_ATTEMPT = "lastmile-acme-attempt"
_OURS = (_MARK, _DNS, _DELEGATED, _ORDER, _ATTEMPT)
_MOST_TAGS = 15
_LONGEST_TAG = 256


@dataclass(frozen=True)
class Mark:
    """On every version that we made. What it says of DNS is for the audit."""

    authority: str = ""  # the hash of its directory's URL
    serial: str = ""  # of the certificate that we merged, so that an import which inherits the tags is not ours
    trusted: bool = True  # by the machine that merged it
    issuers: tuple[str, ...] = ()  # the authority's names in CAA records
    challenge_domain: str = ""
    delegated: tuple[str, ...] = ()  # the `domain_hash` of each name that is proved beneath challenge_domain
    format: str = FORMAT

    def is_delegated(self, domain: str) -> bool:
        return domain_hash(domain) in self.delegated

    def as_tags(self) -> dict[str, str]:
        tags = {
            _MARK: _words(v=self.format, authority=self.authority, serial=self.serial, trusted=_yes(self.trusted)),
            _DNS: _words(challenge_domain=self.challenge_domain, caa=",".join(self.issuers)),
            _DELEGATED: " ".join(self.delegated),
        }
        return {key: _whole_words(value) for key, value in tags.items() if _whole_words(value)}


@dataclass(frozen=True)
class Attempt:
    """An order that was about to be finalized. It stays noted until a certificate is merged."""

    order: str  # its URL
    purpose: str  # a hash of what was asked for, and of the certificate that it was to replace
    count: int  # of the orders for this purpose so far
    at: int

    def as_tags(self) -> dict[str, str]:
        order = {_ORDER: self.order} if len(self.order) <= _LONGEST_TAG else {}
        return order | {_ATTEMPT: _words(purpose=self.purpose, count=str(self.count), at=str(self.at))}


def short_hash(text: str, length: int = 8) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def domain_hash(domain: str) -> str:
    """A wildcard shares its proof's name with its parent."""
    return short_hash(domain.removeprefix("*."), 6)


def read_mark(tags: Mapping[str, str] | None) -> Mark | None:
    """None for a certificate or a secret that is not ours."""
    if not tags or _MARK not in tags:
        return None
    mark, dns = _fields(tags[_MARK]), _fields(tags.get(_DNS, ""))
    return Mark(
        authority=mark.get("authority", ""),
        serial=mark.get("serial", ""),
        trusted=mark.get("trusted") != "no",
        issuers=tuple(filter(None, dns.get("caa", "").split(","))),
        challenge_domain=dns.get("challenge_domain", ""),
        delegated=tuple(tags.get(_DELEGATED, "").split()),
        format=mark.get("v", ""),
    )


def read_attempt(tags: Mapping[str, str]) -> Attempt | None:
    if _ATTEMPT not in tags:
        return None
    noted = _fields(tags[_ATTEMPT])
    count, at = (int(text) if text.isdecimal() else 0 for text in (noted.get("count", ""), noted.get("at", "")))
    return Attempt(tags.get(_ORDER, ""), noted.get("purpose", ""), count, at)


def users_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """The tags that are not ours. Each new version gets them too."""
    return {key: value for key, value in tags.items() if key not in _OURS}


def has_room(users: Collection[str]) -> bool:
    """Whether our tags fit beside these."""
    return len(users) + len(_OURS) <= _MOST_TAGS


def _yes(truth: bool) -> str:
    return "yes" if truth else "no"


def _words(**fields: str) -> str:
    return " ".join(f"{key}={value}" for key, value in fields.items() if value)


def _whole_words(text: str) -> str:
    """As many as fit in a tag."""
    return text if len(text) <= _LONGEST_TAG else text[: _LONGEST_TAG + 1].rpartition(" ")[0]


def _fields(text: str) -> dict[str, str]:
    return {key: value for key, _sign, value in (word.partition("=") for word in text.split())}
