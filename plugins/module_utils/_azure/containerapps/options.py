"""The options about a container app's names."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ..._names import record_name
from ..._task import Json
from ..domain_steps import DomainOptions

VALIDATION_SPEC: Json = {
    "validation": {"type": "str", "choices": ["auto", "cname", "http", "txt"], "default": "auto"},
    "token_prefix": {"type": "str", "default": "_dnsauth", "no_log": False},
}


class Validation(Enum):
    """How DigiCert checks a name. Azure spells each method as its member is named."""

    AUTO = "auto"
    CNAME = "cname"
    HTTP = "http"
    TXT = "txt"


@dataclass(frozen=True)
class AppOptions(DomainOptions):
    validation: Validation = Validation.AUTO
    token_prefix: str = "_dnsauth"

    def __post_init__(self) -> None:
        self.token_name("example.com")  # a bad prefix is refused before any write

    def token_name(self, name: str) -> str:
        """Where the token of a TXT validation goes."""
        prefix = record_name(f"{self.token_prefix}.example").removesuffix(".example")
        return f"{prefix}.{name}"
