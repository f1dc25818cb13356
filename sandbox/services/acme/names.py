"""Which names an order may have. Unlike Let's Encrypt, the sandbox issues for example.com and for any ending."""

from __future__ import annotations

import re
from collections.abc import Collection

from ..internet import parents
from .model import Profile
from .problems import Problem

_LABEL = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
# These stand for the Public Suffix List's entries of more than one label.
_LONG_SUFFIXES = ("co.uk", "org.uk", "com.au", "co.nz", "co.jp", "co.za", "com.br")


def registered_domain(name: str) -> str:
    labels = name.split(".")
    is_long = ".".join(labels[-2:]) in _LONG_SUFFIXES
    return ".".join(labels[-3:] if is_long else labels[-2:])


def check_names(names: list[str], profile: Profile, forbidden: Collection[str]) -> None:
    if not names:
        raise Problem("malformed", "NewOrder request did not specify any identifiers")
    if len(names) > profile.most_names:
        raise Problem("malformed", f"Order cannot contain more than {profile.most_names} identifiers")
    for name in names:
        if fault := _fault(name, forbidden):
            raise Problem("rejectedIdentifier", f'Cannot issue for "{name}": {fault}')
        wildcard = "*." + name.partition(".")[2]
        if name != wildcard and wildcard in names:
            raise Problem("malformed", f'Domain name "{name}" is redundant with a wildcard domain in the same request')


def _fault(name: str, forbidden: Collection[str]) -> str | None:
    base = name.removeprefix("*.")
    labels = base.split(".")
    if len(name) > 253 or len(labels) > 10:
        return "Domain name is longer than 253 bytes, or has more than 10 labels"
    if not all(_LABEL.fullmatch(label) for label in labels):
        return "Domain name contains an invalid character or label"
    if len(labels) < 2 or base in _LONG_SUFFIXES or labels[-1].isdigit():
        return "Domain name is not beneath a public suffix"
    if any(label[2:4] == "--" and not label.startswith("xn") for label in labels):
        return "Domain name contains an invalid label in a reserved format"
    if any(parent in forbidden for parent in parents(base)):
        return "Domain name is forbidden by policy"
    return None
