"""The sandbox's scenario for a setting."""

from __future__ import annotations

from collections.abc import Iterator

from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service_certificates import PRINCIPAL
from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID

from . import places
from .places import BYSTANDERS, NAMES, NEXT_HOST, OLD_HOST, PLACES, PRINCIPALS, WILDCARD, ZONE, Kind, Place
from .story import Json, Setting

# Short, because each poll costs time, and yet longer than a short wait_timeout.
DELAYS = {
    **dict.fromkeys(("app_write", "gateway_write", "web_certificate", "app_reference_status", "vault_grant"), 3),
    **dict.fromkeys(("web_host_name", "web_site_update", "web_config", "dns_propagation", "certificate_token"), 1),
    **dict.fromkeys(("certificate_issuance", "google_issuance", "google_validation", "certmap_issuance"), 6),
    **dict.fromkeys(("google_proxy_spread", "google_map_spread", "certmap_entry_active", "certmap_failed_attempt"), 3),
    **dict.fromkeys(("google_certificate_spread", "certmap_entry_spread", "google_overlap"), 6),
    **dict.fromkeys(("principal_replication", "app_settings_accepted", "google_operation", "certmap_release"), 1),
    **dict.fromkeys(("acme_issuance", "acme_validation", "vault_cancel", "vault_delete", "vault_recover"), 1),
    **dict.fromkeys(("gateway_vault_poll", "container_vault_poll", "web_vault_poll"), 10),
}
DUE_AT_ONCE = "certificates are due at once"
FRONT_ENDS_LAG = "front ends lag"
# What a setting may add. Any other feature is one of the sandbox's switches.
FEATURES = {
    "azure's resolver lags": {"delays": {"azure_dns_cache": 20}},
    "azure's resolver lags for long": {"delays": {"azure_dns_cache": 900}},
    DUE_AT_ONCE: {"acme": {"certificate_age_days": 70}},
    FRONT_ENDS_LAG: {"delays": {"web_front_end": 4}},
}
CATCH_ALL = "a listener takes all plain HTTP"
POLICY_VAULT = "references use the vault with policies"

COVERED = (*NAMES, WILDCARD, *(place.neighbour for place in PLACES.values()))  # by a good certificate
STORED = {"own": COVERED, "spare": COVERED, "narrow": NAMES[:2], "wrong": ("www.elsewhere.test",)}


def parts(setting: Setting) -> Iterator[Json]:
    """To be loaded in this order."""
    yield {"delays": DELAYS}
    for feature in set(setting.features) - {CATCH_ALL, POLICY_VAULT}:
        yield FEATURES.get(feature) or {"switches": {feature: True}}
    yield zone_part(setting.dns, list(setting.records))
    issuers = [f'host CAA 0 issue "{issuer}"' for issuer in ("digicert.com", "pki.goog", "letsencrypt.org")]
    yield {"dns": {"old.test": [f"host A {OLD_HOST}", *issuers], "next.test": [f"host A {NEXT_HOST}"]}}
    everyone = [*NAMES, *BYSTANDERS, WILDCARD]
    yield {"servers": [{"address": address, "names": everyone} for address in (OLD_HOST, NEXT_HOST)]}
    yield {"identities": [_identity("front"), _identity("shared")]}
    kinds = {PLACES[key].kind for key in setting.places}
    if kinds & {Kind.CONTAINER_APP, Kind.WEB_APP, Kind.GATEWAY}:
        readers = [PRINCIPALS["front"], PRINCIPAL]
        certificates = {name: list(names) for name, names in STORED.items()}
        yield {
            "key_vault": [{"name": "certs", "resource_group": "prod", "certificates": certificates, "readers": readers}]
        }
    for kind, describe in _DESCRIPTIONS.items():
        if chosen := [PLACES[key] for key in setting.places if PLACES[key].kind is kind]:
            yield from describe(setting, chosen)
    for place in (PLACES[key] for key in setting.places if PLACES[key].kind is not Kind.FUNCTION_APP):
        address = f"CNAME {place.host}" if place.host else f"A {place.address}"
        yield {"dns": {f"{place.key}.test": [f"www {address}", f"asuid.www TXT {VERIFICATION_ID}"]}}


def zone_part(dns: str, records: list[str]) -> Json:
    """Loading it again replaces the sets that it names."""
    if dns == "azure":
        return {"azure_dns": [{"name": ZONE, "resource_group": "dns", "records": records}]}
    return {"google_dns": [{"name": ZONE, "records": records}]} if dns == "gcp" else {"dns": {ZONE: records}}


def _identity(name: str) -> Json:
    return {"name": name, "resource_group": "prod", "principal_id": PRINCIPALS[name]}


def _residents(setting: Setting, place: Place) -> list[str]:
    return [place.neighbour, *(name for name, home in setting.homes.items() if home == place.key)]


def _title(name: str) -> str:
    return name.replace("*", "any").replace(".", "-")


def _stored(**more: str) -> list[Json]:
    return [{"name": name, "names": list(STORED[name]), **more} for name in ("own", "narrow")]


def _container_apps(setting: Setting, chosen: list[Place]) -> Iterator[Json]:
    environments, apps = {}, []
    for place in chosen:
        new = {
            "name": place.environment,
            "resource_group": "prod",
            "static_ip": place.address,
            "default_domain": place.host.partition(".")[2],
            "principal_id": PRINCIPALS["front"],
            "certificates": _stored(),
            "managed_certificates": [],
        }
        managed = environments.setdefault(place.environment, new)["managed_certificates"]
        domains = []
        for name in _residents(setting, place):
            if name not in setting.own:
                validation = "HTTP" if name == ZONE else "CNAME"
                managed.append({"name": _title(name), "subject": name, "validation": validation})
            domains.append({"name": name, "certificate": "own" if name in setting.own else _title(name)})
        ingress = {"corsPolicy": {"allowedOrigins": list(places.ORIGINS)}}
        apps.append(
            {
                "name": place.key,
                "resource_group": "prod",
                "environment": place.environment,
                "domains": domains,
                "ingress": ingress,
            }
        )
    yield {"container_apps": {"environments": list(environments.values()), "apps": apps}}


def _web_apps(setting: Setting, chosen: list[Place]) -> Iterator[Json]:
    apps = [
        {
            "name": place.selector["app"],
            "resource_group": "prod",
            "slot": place.selector.get("slot", ""),
            "sku": "Standard",
            "address": place.address,
            "domains": {name: "own" if name in setting.own else "managed" for name in _residents(setting, place)},
            "cors": {"allowedOrigins": list(places.ORIGINS)},
        }
        for place in chosen
    ]
    yield {"app_service": {"certificates": _stored(resource_group="prod"), "apps": apps}}


def _gateway(setting: Setting, chosen: list[Place]) -> Iterator[Json]:
    """The names that it has from the start are on listeners that someone else made."""
    (place,) = chosen
    customers = [
        {
            "name": _title(name),
            "host_names": [name],
            "secret_id": places.secret_url("own"),
            "backend": f"10.0.1.{index}",
        }
        for index, name in enumerate(sorted(_residents(setting, place), key=lambda name: name == WILDCARD), 1)
    ]
    if CATCH_ALL in setting.features:
        customers.append({"name": "plain", "https": False, "backend": "10.0.1.99"})
    gateway = {
        "name": "edge",
        "resource_group": "prod",
        "address": place.address,
        "dns_label": "edge",
        "identity": "front",
        "customers": customers,
        "backends_down": [places.DEAD_BACKEND],
        "properties": {
            "frontendIPConfigurations": [{"name": "inside", "properties": {"privateIPAddress": "10.0.0.9"}}]
        },
    }
    yield {"application_gateways": [gateway]}


def _classic(setting: Setting, chosen: list[Place]) -> Iterator[Json]:
    (place,) = chosen
    certificates = [{"name": "classic", "domains": _residents(setting, place)}]
    proxies = [{"name": "classic", "certificates": ["classic"], "addresses": [place.address]}]
    yield {"google_compute": [{"certificates": certificates, "proxies": proxies}]}


def _certificate_map(setting: Setting, chosen: list[Place]) -> Iterator[Json]:
    (place,) = chosen
    names = _residents(setting, place)
    certificates = [{"name": _title(name), "domains": [name], "managed": name not in setting.own} for name in names]
    entries = [{"name": _title(name), "hostname": name, "certificates": [_title(name)]} for name in names]
    yield {
        "google_compute": [
            {"proxies": [{"name": "mapped", "certificate_map": "mapped", "addresses": [place.address]}]}
        ],
        "google_certificate_manager": [
            {"certificates": certificates, "maps": [{"name": "mapped", "entries": entries}]}
        ],
    }


def _function_app(setting: Setting, _chosen: list[Place]) -> Iterator[Json]:
    """Production and its slot each have an identity, which may read the vault that their references name."""
    used = "policies" if POLICY_VAULT in setting.features else "roles"
    secrets = dict.fromkeys(places.SECRETS[:-1], "hidden")
    for name, rbac in places.VAULTS.items():
        readers = [PRINCIPALS["orders"], PRINCIPALS["canary"]] if name == used else []
        vault = {"name": name, "resource_group": "prod", "rbac": rbac, "secrets": secrets, "readers": readers}
        yield {"key_vault": [vault]}
    settings = {"AzureWebJobsStorage": "AccountKey=k", "DB": f"@Microsoft.KeyVault(VaultName={used};SecretName=db)"}
    strings = {"QUEUE": f"@Microsoft.KeyVault(VaultName={used};SecretName=queue)"}
    production = {"settings": settings, "connection_strings": strings, "principal_id": PRINCIPALS["orders"]}
    slots = {"canary": {"settings": settings, "principal_id": PRINCIPALS["canary"]}}
    yield {"function_apps": [{"name": "orders", "resource_group": "prod", **production, "slots": slots}]}


_DESCRIPTIONS = {
    Kind.CONTAINER_APP: _container_apps,
    Kind.WEB_APP: _web_apps,
    Kind.GATEWAY: _gateway,
    Kind.CLASSIC: _classic,
    Kind.CERTIFICATE_MAP: _certificate_map,
    Kind.FUNCTION_APP: _function_app,
}
