"""Web origins, spelt as a browser sends them in its Origin header."""

from __future__ import annotations

import re

from ._errors import BadInput
from ._names import a_labels

_PARTS = re.compile(
    r"(?:(?P<scheme>[a-z][a-z0-9+.-]*)://)?(?P<host>\[[0-9a-f:.]+\]|[^:/?#]+)(?::(?P<port>[0-9]{1,5}))?(?P<path>[/?#].*)?",
    re.IGNORECASE,
)
_HOST = re.compile(r"\[.*\]|(\*\.)?[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63}){0,30}")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_LOCAL = ("localhost", "127.0.0.1", "[::1]")


def origin(text: str) -> str:
    """Refuses what no browser sends. Any scheme is taken: mobile apps and extensions have their own."""
    if text.lower() in ("*", "null"):
        return text.lower()
    if "@" in text:  # not quoted, since it may hold a password
        raise BadInput("An origin has an @ in it. Give only the scheme, host and port, such as https://example.com.")
    parts = _PARTS.fullmatch(text)
    host = a_labels(parts["host"], text) if parts else ""
    if not parts or not _HOST.fullmatch(host) or int(parts["port"] or 0) > 65535:
        raise BadInput(f"{text[:100]!r} is not an origin. Give a scheme and a host, such as https://example.com.")
    spelt = _spelling(parts["scheme"], host, parts["port"])
    if not parts["scheme"] or (parts["path"] or "").strip("/"):
        fault = "has a path" if parts["scheme"] else "has no scheme"
        raise BadInput(f"The origin {text[:100]!r} {fault}, so no browser would match it. Write {spelt}.")
    return spelt


def _spelling(scheme: str | None, host: str, port: str | None) -> str:
    """With the likely scheme where none was given, and without a default port."""
    likely = "http" if host in _LOCAL else "https"
    scheme = (scheme or likely).lower()
    if not port or int(port) == _DEFAULT_PORTS.get(scheme):
        return f"{scheme}://{host}"
    return f"{scheme}://{host}:{int(port)}"


def origin_key(text: str) -> str:
    """The comparable form of an origin that someone else stored, which may be no origin at all."""
    try:
        return origin(text.strip())
    except BadInput:
        return text.strip().lower().rstrip("/")
