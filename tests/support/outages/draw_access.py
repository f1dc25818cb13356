"""Draws the calls that change who may read what: settings, grants and CORS."""

from __future__ import annotations

from random import Random

from .places import ORIGINS, PRINCIPALS, SECRETS, VAULTS, Kind, Place
from .story import Call, Json


def function_app_call(random: Random, place: Place) -> Call:
    draw = random.choices((_settings, _access, cors_call), (6, 5, 1))[0]
    return draw(random, place)


def _settings(random: Random, place: Place) -> Call:
    name = random.choice(("DB", "NEW", "AzureWebJobsStorage", "QUEUE"))
    kind = "connection_strings" if name == "QUEUE" else "settings"
    if random.random() < 0.2:
        return Call("functionapp_kv_settings", place.key, {kind: [{"name": name}], "state": "absent"})
    item: Json = {"name": name, "vault": random.choice(list(VAULTS)), "secret_name": random.choice(SECRETS)}
    if name == "AzureWebJobsStorage":
        item |= {"secret_name": "storage", "migrate": True}
    options: Json = {kind: [item]}
    if random.random() < 0.6:
        options |= {"grant": True, "grant_wait": 10}
    if random.random() < 0.3:
        options["identity"] = random.choice(("shared", "shared", "system"))
    options |= {flag: True for flag in ("whole_vault", "refresh") if random.random() < 0.15}
    return Call("functionapp_kv_settings", place.key, options)


def _access(random: Random, _place: Place) -> Call:
    principal = PRINCIPALS[random.choice(("orders", "canary", "shared", "stranger", "stranger"))]
    options: Json = {"vault": random.choice(list(VAULTS)), "principal_id": principal}
    options["state"] = random.choice(("present", "absent"))
    if random.random() < 0.65:
        options["secret_names"] = random.sample(SECRETS[:3], random.choice((1, 1, 2)))
    if random.random() < 0.15:
        options["whole_vault"] = True
    return Call("key_vault_access", "", options)


def cors_call(random: Random, place: Place) -> Call:
    tool = "containerapp_cors" if place.kind is Kind.CONTAINER_APP else "appservice_cors"
    origins = random.sample((*ORIGINS, "https://three.example.org"), random.choice((1, 2)))
    return Call(tool, place.key, {"allowed_origins": origins, "state": random.choice(("present", "absent"))})
