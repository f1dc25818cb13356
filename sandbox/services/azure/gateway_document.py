"""An Application Gateway's document: what a PUT must satisfy, what Azure stores of it, and what a GET adds."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from typing import Any

from ...web import Json, Refusal
from .arm import arm_error

KIND = "Microsoft.Network/applicationGateways"
COLLECTIONS = (
    *("gatewayIPConfigurations", "sslCertificates", "frontendIPConfigurations", "frontendPorts"),
    *("backendAddressPools", "backendHttpSettingsCollection", "backendSettingsCollection", "httpListeners"),
    *("listeners", "requestRoutingRules", "routingRules", "urlPathMaps", "probes", "redirectConfigurations"),
    *("rewriteRuleSets", "sslProfiles", "trustedRootCertificates", "trustedClientCertificates"),
    *("loadDistributionPolicies", "privateLinkConfigurations"),
)

# The key under which a child lists those of each collection that link to it.
_USED_BY = {
    **{name: name for name in ("httpListeners", "listeners", "requestRoutingRules", "routingRules", "urlPathMaps")},
    "pathRules": "pathRules",
    "backendHttpSettingsCollection": "backendHttpSettings",
    "redirectConfigurations": "redirectConfiguration",
}
_DEFAULTS: dict[str, Json] = {
    "httpListeners": {"hostNames": [], "requireServerNameIndication": False, "enableHttp3": False},
    "backendAddressPools": {"backendAddresses": []},
    "backendHttpSettingsCollection": {"pickHostNameFromBackendAddress": False, "requestTimeout": 30},
    "probes": {"pickHostNameFromBackendHttpSettings": False, "minServers": 0, "match": {}},
}
_LIMITS = {
    "sslCertificates": 100,
    "frontendPorts": 100,
    "backendAddressPools": 100,
    "backendHttpSettingsCollection": 100,
    "httpListeners": 200,
    "requestRoutingRules": 400,
}
_BASIC_LIMIT = 5  # of listeners, rules, pools, and servers in a pool
# The api-version that brought each property of the gateway. An older one neither shows nor keeps it.
_SINCE = {
    "advancedRoutingMaps": "2026-01-01",
    "advancedRoutingConditionSets": "2026-01-01",
    "reservedCapacity": "2026-01-01",
    "deploymentTier": "2026-05-01",
    "enableConfidentialCompute": "2026-05-01",
}
_READ_ONLY = (
    "provisioningState",
    "operationalState",
    "resourceGuid",
    "privateEndpointConnections",
    "defaultPredefinedSslPolicy",
)
_NAME = re.compile(r"\w([\w.-]{0,78}\w)?", re.ASCII)
_SECRET = re.compile(r"https://[^/]+/secrets/[^/]+(/[^/]*)?", re.IGNORECASE)


def children(document: Json, collection: str) -> list[Json]:
    return document["properties"].get(collection) or []


def follow(document: Json, link: Json | None) -> Json:
    """The child that a link leads to; empty for none."""
    wanted = str((link or {}).get("id")).lower()
    collection = next((name for name in COLLECTIONS if f"/{name.lower()}/" in wanted[len(document["id"]) :]), "")
    return next((child for child in children(document, collection) if child["id"].lower() == wanted), {})


def linked(document: Json, link: Json | None) -> Json:
    """The properties of the child that a link leads to."""
    return follow(document, link).get("properties") or {}


def host_names(listener: Json) -> list[str]:
    return [name.lower() for name in (listener.get("hostName"), *(listener.get("hostNames") or ())) if name]


def at_version(document: Json, version: str) -> Json:
    known = {key: value for key, value in document["properties"].items() if _SINCE.get(key, "") <= version}
    return {**document, "properties": known}


def stored(gateway_id: str, body: Json, normalise: bool) -> Json:
    """The body as Azure keeps it: with ids and defaults, and without what is read-only."""
    document = {key: copy.deepcopy(value) for key, value in body.items() if key not in ("etag", "type", "name")}
    document["id"] = gateway_id
    properties = document["properties"] = {k: v for k, v in document["properties"].items() if k not in _READ_ONLY}
    for collection in COLLECTIONS:
        given = properties.get(collection) or ()
        properties[collection] = [_stored_child(gateway_id, collection, child) for child in given]
    if identity := document.get("identity"):
        identity["type"] = identity["type"][0].lower() + identity["type"][1:]
        ids = identity.get("userAssignedIdentities") or ()
        identity["userAssignedIdentities"] = {key.replace("/resourceGroups/", "/resourcegroups/"): {} for key in ids}
    for collection, child in _walk(document) if normalise else ():
        held = child["properties"]
        if collection == "httpListeners" and len(held["hostNames"]) == 1 and "*" not in held["hostNames"][0]:
            held["hostName"] = held["hostNames"].pop()
        if collection == "httpListeners":
            held["requireServerNameIndication"] = held.get("protocol") == "Https" and bool(host_names(held))
        if held.get("keyVaultSecretId", "").count("/") == 4:
            held["keyVaultSecretId"] += "/"
        for link in _links(held):
            link["id"] = link["id"].replace("/resourceGroups/", "/resourcegroups/")
    return document


def rendered(document: Json, etag: str, state: str) -> Json:
    """The stored document with what a GET adds to each child."""
    wire = copy.deepcopy(document)
    by_id = {child["id"].lower(): child for _collection, child in _walk(wire)}
    uses = [
        (link["id"].lower(), kind, child["id"]) for kind, child in _walk(wire) for link in _links(child["properties"])
    ]
    for target, kind, user in uses:
        if target in by_id and kind in _USED_BY:
            by_id[target]["properties"].setdefault(_USED_BY[kind], []).append({"id": user})
    for collection, child in _walk(wire):
        child.update(etag=etag, type=f"{KIND}/{'urlPathMaps/' * (collection == 'pathRules')}{collection}")
        child["properties"]["provisioningState"] = state
    return wire


def validate(document: Json) -> None:
    """The checks that Azure makes before it accepts a PUT. Codes that start with Sandbox stand for unknown ones."""
    ids: set[str] = set()
    for _collection, child in _walk(document):
        if not _NAME.fullmatch(child["name"]):
            raise _bad("InvalidResourceName", f"Resource name {child['name']} is invalid.")
        if child["id"].lower() in ids:
            raise _bad("DuplicateResourceName", f"There are two child resources named {child['name']}.")
        ids.add(child["id"].lower())
    for _collection, child in _walk(document):
        for link in _links(child["properties"]):
            if f"/{KIND}/".lower() in link["id"].lower() and link["id"].lower() not in ids:
                message = f"Resource {link['id']} referenced by resource {child['id']} was not found."
                raise _bad("InvalidResourceReference", message)
    for collection, limit in _LIMITS.items():
        if len(children(document, collection)) > limit:
            raise _bad("SandboxLimitReached", f"A gateway holds at most {limit} {collection}.")
    if (document["properties"].get("sku") or {}).get("tier") == "Basic":
        lists = [children(document, name) for name in ("httpListeners", "requestRoutingRules", "backendAddressPools")]
        lists += [pool["properties"]["backendAddresses"] for pool in children(document, "backendAddressPools")]
        if max(map(len, lists)) > _BASIC_LIMIT:
            raise _bad("SandboxLimitReached", f"The Basic tier allows {_BASIC_LIMIT} of each.")
    _validate_certificates(document)
    _validate_listeners(document)
    _validate_rules(document)
    _validate_backends(document)


def _validate_certificates(document: Json) -> None:
    identities = (document.get("identity") or {}).get("userAssignedIdentities")
    if document.get("identity") and not identities:
        raise _bad("MissingIdentityIds", "The identity ids must not be null or empty for 'UserAssigned' identity type.")
    for child in children(document, "sslCertificates"):
        if not (secret := child["properties"].get("keyVaultSecretId")):
            continue
        if not _SECRET.fullmatch(secret):
            raise _bad("SandboxInvalidSecretId", f"SecretId '{secret}' specified in '{child['id']}' is invalid.")
        if document["properties"]["sku"]["tier"] in ("Standard", "WAF"):
            raise _bad("SandboxKeyVaultNeedsV2", "Key Vault certificates need a v2 SKU.")
        if not identities:
            message = f"Application Gateway '{document['id']}' requires a 'UserAssigned' Identity to read Key Vault."
            raise _bad("ApplicationGatewayKeyVaultSecretRequiresUserAssignedIdentity", message)


def _validate_listeners(document: Json) -> None:
    numbers = [port["properties"].get("port") for port in children(document, "frontendPorts")]
    if len(set(numbers)) < len(numbers):
        raise _bad("SandboxDuplicatePort", "Two frontend ports have one number.")
    claimed: set[tuple[str, str, str]] = set()
    protocols: dict[tuple[str, str], str] = {}
    for child in (*children(document, "httpListeners"), *children(document, "listeners")):
        listener = child["properties"]
        secure = listener.get("protocol") in ("Https", "Tls")
        if not all(map(listener.get, ("frontendIPConfiguration", "frontendPort", "protocol"))):
            raise _bad("SandboxIncompleteListener", f"{child['id']} needs a frontend, a port and a protocol.")
        if secure != bool(listener.get("sslCertificate")):
            raise _bad("SandboxListenerCertificate", f"{child['id']} must have a certificate just when it uses TLS.")
        if (listener.get("hostName") and listener.get("hostNames")) or len(host_names(listener)) > 5:
            raise _bad("SandboxHostNames", f"{child['id']} takes either hostName or up to 5 hostNames.")
        place = (listener["frontendIPConfiguration"]["id"].lower(), listener["frontendPort"]["id"].lower())
        claims = {(*place, name) for name in host_names(listener) or [""]}
        if claims & claimed or protocols.setdefault(place, listener["protocol"]) != listener["protocol"]:
            message = f"Two Http Listeners of Application Gateway {document['id']} are using the same Frontend Port."
            raise _bad("ApplicationGatewayHttpListenersUsingSameFrontendPort", message)
        claimed |= claims


def _validate_rules(document: Json) -> None:
    rules = [
        child["properties"] for name in ("requestRoutingRules", "routingRules") for child in children(document, name)
    ]
    _validate_priorities(rules)
    _validate_rule_listeners(rules)
    for child in children(document, "requestRoutingRules"):
        if (child["properties"].get("ruleType") == "PathBasedRouting") != bool(child["properties"].get("urlPathMap")):
            raise _bad("SandboxRuleType", f"{child['id']} must have a path map just when it is path-based.")
    for collection, child in _walk(document):
        if collection in ("requestRoutingRules", "pathRules", "urlPathMaps"):
            _validate_target(child)
        if collection == "urlPathMaps":
            _validate_paths(child)


def _validate_priorities(rules: list[Json]) -> None:
    priorities = [rule.get("priority") for rule in rules]
    if None in priorities:
        code = "PartialPriorityDefined" if any(priorities) else "PriorityCannotBeEmpty"
        raise _bad(
            f"ApplicationGatewayRequestRoutingRule{code}", "Priority for a request routing rule cannot be empty."
        )
    if len(set(priorities)) < len(rules) or not all(number in range(1, 20001) for number in priorities):
        raise _bad("SandboxRulePriority", "Priority must be unique across all the rules, from 1 to 20000.")


def _validate_rule_listeners(rules: list[Json]) -> None:
    heard = [str((rule.get("httpListener") or rule.get("listener") or {}).get("id", "")).lower() for rule in rules]
    if len(set(heard)) < len(rules) or "" in heard:
        raise _bad("SandboxRuleListener", "Each rule needs a listener of its own.")


def _validate_target(child: Json) -> None:
    """Where a rule, a path rule or a path map's default sends requests."""
    if child["properties"].get("urlPathMap"):
        return
    keys = {key.lower().removeprefix("default") for key, value in child["properties"].items() if value}
    backend = {"backendaddresspool", "backendhttpsettings"} & keys
    if len(backend) != (0 if "redirectconfiguration" in keys else 2):
        raise _bad("SandboxRuleTarget", f"{child['id']} needs either a pool and settings, or a redirect.")


def _validate_paths(path_map: Json) -> None:
    rules = path_map["properties"].get("pathRules") or ()
    paths = [path.lower() for rule in rules for path in rule["properties"].get("paths", ())]
    valid = all(re.fullmatch(r"/[^*?#]*\*?", path) for path in paths)
    if not paths or len(set(paths)) < len(paths) or not valid:
        raise _bad("SandboxPathRules", f"{path_map['id']} needs path rules with valid, distinct patterns.")


def _validate_backends(document: Json) -> None:
    for child in children(document, "backendHttpSettingsCollection"):
        settings = child["properties"]
        if settings.get("hostName") and settings["pickHostNameFromBackendAddress"]:
            raise _bad("SandboxBackendHostName", f"{child['id']} can't both set and pick its host name.")
        if (probe := linked(document, settings.get("probe"))) and probe.get("protocol") != settings.get("protocol"):
            message = f"Probe protocol ({probe.get('protocol')}) does not match Backend Http Setting {child['id']}."
            raise _bad("ApplicationGatewayProbeProtocolMustMatchBackendHttpSettinsProtocol", message)
    for child in children(document, "probes"):
        probe = child["properties"]
        if probe.get("protocol") in ("Http", "Https") and (
            bool(probe.get("host")) == probe["pickHostNameFromBackendHttpSettings"]
        ):
            raise _bad("SandboxProbeHost", f"{child['id']} must either set or pick its host.")
        codes = probe["match"].get("statusCodes") or ()
        if not all(isinstance(each, str) and re.fullmatch(r"\d{3}(-\d{3})?", each) for each in codes):
            raise _bad("SandboxProbeStatusCodes", f"{child['id']} takes status codes such as 401 or 200-399.")


def _bad(code: str, message: str) -> Refusal:
    return arm_error(400, code, message, details=[])


def _stored_child(parent_id: str, collection: str, child: Json) -> Json:
    child_id = f"{parent_id}/{collection}/{child['name']}"
    properties = copy.deepcopy(_DEFAULTS.get(collection, {}))
    for key, value in (child.get("properties") or {}).items():
        if (collection, key) == ("urlPathMaps", "pathRules"):
            properties[key] = [_stored_child(child_id, key, rule) for rule in value or ()]
        elif not (
            value is None or key == "provisioningState" or (key in _USED_BY.values() and isinstance(value, list))
        ):
            properties[key] = value
    return {"name": child["name"], "id": child_id, "properties": properties}


def _walk(document: Json) -> Iterator[tuple[str, Json]]:
    for collection in COLLECTIONS:
        for child in children(document, collection):
            yield collection, child
            for rule in child["properties"].get("pathRules", ()) if collection == "urlPathMaps" else ():
                yield "pathRules", rule


def _links(properties: Json) -> Iterator[Json]:
    values: list[Any] = [
        item for value in properties.values() for item in (value if isinstance(value, list) else [value])
    ]
    return (value for value in values if isinstance(value, dict) and list(value) == ["id"])
