"""A customer list, as the inventory hands it to the plan. Pure."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._https.places import Place, Platform

# The two words of the column certificate.
ACME = "acme"
MANAGED = "managed"  # in place of the own certificate that a blank would keep

ROLES = {
    Platform.CONTAINER_APPS: "containerapp_https",
    Platform.APP_SERVICE: "appservice_https",
    Platform.APPLICATION_GATEWAY: "appgateway_https",
    Platform.CERTIFICATE_MANAGER: "gcp_certmap_https",
}


@dataclass(frozen=True)
class Row:
    """The cells that say how a name is served. A blank one keeps what the name has."""

    certificate: str = ""
    backend: str = ""
    behind_proxy: bool = False


BLANK = Row()


@dataclass
class Listed:
    """A front end of the list, which is one host of the inventory."""

    place: Place
    names: list[str] = field(default_factory=list)
    rows: dict[str, Row] = field(default_factory=dict)  # by name, those that are not blank
    version: int = 1  # of the list's format

    def row(self, name: str) -> Row:
        return self.rows.get(name, BLANK)
