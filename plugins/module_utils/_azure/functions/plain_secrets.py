"""Finds the settings that hold a secret in plain text. Pure."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .references import is_plain

_SECRET_VALUE = re.compile(
    r"(?:^|[;&?\s])(?:AccountKey|SharedAccessKey|SharedAccessSignature|AccessKey|Password|Pwd|Secret|sig|code)\s*=\s*[^;\s]"
    r"|://[^/\s:@]*:[^/\s@]+@|-----BEGIN [A-Z ]*PRIVATE KEY",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(r"(password|passwd|pwd|secret|token|(api|access|account|private|signing)[_.:-]*key)$", re.I)
_SWITCHES = ("true", "false", "0", "1")


def plain_secrets(settings: Mapping[str, str]) -> list[str]:
    """The names of the settings that look like secrets in plain text, by their value's form or by their name."""
    plain = {name: value for name, value in settings.items() if is_plain(value) and value.lower() not in _SWITCHES}
    return sorted(name for name, value in plain.items() if _SECRET_VALUE.search(value) or _SECRET_NAME.search(name))
