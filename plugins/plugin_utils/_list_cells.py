"""Checks the cells of one row of a customer list. `cells` is by our column names, and has only those in use."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping

from ansible.module_utils.parsing.convert_bool import BOOLEANS, boolean

from ..module_utils._errors import BadInput
from ..module_utils._https.places import Place, Platform
from ..module_utils._reconcile.backend import Servers
from ..module_utils._reconcile.model import ACME, MANAGED, Row

SUBSCRIPTION_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)

_PLATFORMS = {platform.value.replace("_", ""): platform for platform in Platform}
_AZURE = ("resource_group", "subscription", "certificate")
_OWN_COLUMNS = {
    Platform.CONTAINER_APPS: _AZURE,
    Platform.APP_SERVICE: (*_AZURE, "slot"),
    Platform.APPLICATION_GATEWAY: (*_AZURE, "backend"),
    Platform.CERTIFICATE_MANAGER: ("project",),
}
_SOME_PLATFORMS_ONLY = (*_AZURE, "slot", "backend", "project")
_SHAPES = {
    "resource_group": (re.compile(r"[-\w.()]*[-\w()]"), "give its name alone, such as prod"),
    "app": (re.compile(r"[a-zA-Z0-9][a-zA-Z0-9-]*"), "give its name alone, such as shop"),
    "slot": (re.compile(r"[a-zA-Z0-9][a-zA-Z0-9-]*"), "give its name alone, such as staging"),
    "project": (re.compile(r"([a-z0-9][a-z0-9.-]*:)?[a-z0-9][a-z0-9-]*", re.IGNORECASE), "give its id"),
    "subscription": (SUBSCRIPTION_ID, "give its id. If the column is your own, set columns: {subscription: ''}"),
}
_GATEWAY_OR_MAP = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9._-]*")


def platform_named(cell: str) -> Platform | None:
    return _PLATFORMS.get(re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell).lower()))


def place_of(cells: Mapping[str, str]) -> Place:
    platform = _platform(cells.get("platform", ""))
    _refuse_unusable(cells, platform)
    is_an_app = platform in (Platform.CONTAINER_APPS, Platform.APP_SERVICE)
    group = _required(cells, "resource_group") if platform.is_azure else ""
    name = _required(cells, "app", None if is_an_app else _GATEWAY_OR_MAP)
    scope = _name(cells, "subscription" if platform.is_azure else "project").lower()
    slot = _name(cells, "slot").lower()
    return Place(platform, scope, group, name.lower(), "" if slot == "production" else slot)


def row_of(cells: Mapping[str, str], platform: Platform) -> Row:
    backend, proxied = cells.get("backend", ""), cells.get("behind_proxy", "").lower()
    if proxied and proxied not in BOOLEANS:
        raise BadInput(f"its behind_proxy is {proxied[:100]!r}; give true or false, or leave it empty.")
    certificate = _certificate(cells.get("certificate", ""), platform)
    return Row(certificate, backend and str(Servers.parse(backend)), bool(proxied and boolean(proxied)))


def _platform(cell: str) -> Platform:
    platform = platform_named(cell) if cell else Platform.CONTAINER_APPS
    if platform is None:
        raise BadInput(f"{cell[:100]!r} is not a platform; give {', '.join(known.value for known in Platform)}.")
    return platform


def _refuse_unusable(cells: Mapping[str, str], platform: Platform) -> None:
    for column in _SOME_PLATFORMS_ONLY:
        cell = cells.get(column, "")
        says_nothing = not cell or (column, cell.lower()) == ("slot", "production")
        if not says_nothing and column not in _OWN_COLUMNS[platform]:
            raise BadInput(f"it has a {column}, which {platform.value} can't use. Empty that cell.")


def _certificate(cell: str, platform: Platform) -> str:
    """A message leaves the cell out, since it may be a pasted secret."""
    if cell.lower() == MANAGED and platform is Platform.APPLICATION_GATEWAY:
        raise BadInput("a gateway has no managed certificates. Give acme, or a secret's URL.")
    if cell.lower() in (ACME, MANAGED):
        return cell.lower()
    if not cell.isprintable() or len(cell) > 500:
        raise BadInput("its certificate must be acme, managed, a stored certificate's name, or a secret's URL.")
    if "://" not in cell:
        return cell
    from ..module_utils._azure.vault_urls import parse_secret_url  # late, as it brings Azure's SDK

    secret = parse_secret_url(cell)
    if secret is None:
        raise BadInput("its certificate is not a secret's URL. Write https://VAULT.vault.azure.net/secrets/NAME.")
    if secret.version and platform is Platform.APP_SERVICE:
        raise BadInput("App Service always takes a secret's newest version. Leave the version out of its certificate.")
    return secret.url


def _required(cells: Mapping[str, str], column: str, shape: re.Pattern[str] | None = None) -> str:
    if name := _name(cells, column, shape):
        return name
    raise BadInput(f"its {column} is empty. Fill it in, or check that the file is whole.")


def _name(cells: Mapping[str, str], column: str, shape: re.Pattern[str] | None = None) -> str:
    name, (usual_shape, cure) = unicodedata.normalize("NFKC", cells.get(column, "")), _SHAPES[column]
    if name and not (shape or usual_shape).fullmatch(name):
        raise BadInput(f"{name[:100]!r} is not a valid {column}; {cure}.")
    return name
