"""What goes wrong in the cloud while one call runs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ansible_collections.lastmile.cloud.sandbox.services.azure.container_apps import ContainerApps
from ansible_collections.lastmile.cloud.sandbox.web import Refusal
from tests.support.gateways import rival_pool

from .estate import Estate
from .places import NAMES, PLACES, Kind
from .story import Call, Json

_APIS = "azure.com/sub|(compute|dns|manager).googleapis"
_NOT_DNS = r"^(?!.*(dns|login|oauth2|list))"


def _rights(actions: list[str], permissions: list[str]) -> Json:
    azure, google = {"actions": actions, "data_actions": ["*"]}, {"permissions": permissions}
    return {"azure_iam": {"grants": [azure]}, "google_grants": {"grants": [google]}}


_SCENARIOS = {
    "refusal": {
        "faults": [{"method": verb, "path": _NOT_DNS, "status": 403, "times": -1} for verb in ("PUT", "PATCH", "POST")]
    },
    "may only read, and write DNS": _rights(["*/read", "Microsoft.Network/dnszones/*"], ["*.list", "*.get", "dns.*"]),
    "no right on the plan": {"faults": [{"path": "/serverfarms/", "status": 403, "times": -1}]},
    "nothing may be deleted": {"arm": {"locks": [{"path": "/resourceGroups/prod/"}]}},
    "no record may be deleted": {"arm": {"locks": [{"path": "/dnszones/"}]}},
    "the zone is read-only": {"arm": {"locks": [{"path": "/dnszones/", "level": "ReadOnly"}]}},
    "the front end is read-only": {
        "arm": {"locks": [{"path": "/(containerApps|sites|applicationGateways)/", "level": "ReadOnly"}]}
    },
    "a policy denies certificates": {"arm": {"policies": [{"path": "certificates/"}]}},
}
TROUBLES = (*["kill"] * 5, "throttling", "server faults", "lost reply", "rival", *["issuance fails"] * 2)
TROUBLES += tuple(_SCENARIOS)


@contextlib.contextmanager
def troubled(estate: Estate, call: Call) -> Iterator[list[bool]]:
    """Yields a list that is not empty once the run was killed. The trouble ends with the block."""
    _begin(estate, call)
    with estate.cloud.killed_after(call.at if call.trouble == "kill" else None) as killed:
        yield killed
    if not call.trouble:
        return
    estate.world.faults.clear()
    estate.world.service(ContainerApps).issuance.clear()
    estate.cloud.load({"arm": {"locks": [], "policies": []}, "switches": {"web_issuance_fails": False}})
    estate.cloud.load({"acme": {"defect": "none"}})
    if "azure_iam" in _SCENARIOS.get(call.trouble, ()):
        estate.cloud.load(_rights(["*"], ["*"]))


def _begin(estate: Estate, call: Call) -> None:
    cloud = estate.cloud
    if call.trouble in _SCENARIOS:
        cloud.load(_SCENARIOS[call.trouble])
    elif call.trouble in ("throttling", "server faults"):
        cloud.fault(path=_APIS, skip=3 * call.at, times=3, status=429 if call.trouble == "throttling" else 503)
    elif call.trouble == "lost reply":
        for verb in ("PUT", "PATCH", "DELETE"):
            cloud.fault(method=verb, path=_APIS, skip=call.at // 2, after_effect=True)
    elif call.trouble == "rival":
        estate.world.later(call.at, lambda: _rival(estate, call))
    elif call.trouble == "issuance fails":
        _fail_issuance(estate, call)


def _fail_issuance(estate: Estate, call: Call) -> None:
    kind = PLACES[call.place].kind if call.place else None
    if call.tool == "key_vault_acme" or call.options.get("acme"):
        defects = ("leaf_only", "missing_intermediate", "missing_name", "untrusted", "wrong_key")
        estate.cloud.load({"acme": {"defect": defects[call.at % len(defects)]}})
    elif kind is Kind.CLASSIC:
        estate.cloud.load({"google_compute": [{"setbacks": ["PROVISIONING_FAILED_PERMANENTLY"]}]})
    elif kind is Kind.CERTIFICATE_MAP:
        estate.cloud.load({"google_certificate_manager": [{"setbacks": ["FAILED"]}]})
    else:
        failing = {"issuance": dict.fromkeys(NAMES, "fail")}
        estate.cloud.load({"container_apps": failing, "switches": {"web_issuance_fails": True}})


def _rival(estate: Estate, call: Call) -> None:
    """Someone else starts a harmless write to the same resource."""
    kind = PLACES[call.place].kind if call.place else None
    if kind is Kind.GATEWAY:
        with contextlib.suppress(Refusal):
            rival_pool(estate.cloud, f"rival-{len(estate.world.log)}")
    elif kind is Kind.CONTAINER_APP:
        service = estate.world.service(ContainerApps)
        app = next(app for app in service.apps.values() if app.name == call.place)
        if not app.operation:
            service._begin(app, app.properties)
