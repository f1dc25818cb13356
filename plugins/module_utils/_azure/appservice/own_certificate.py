"""appservice_certificate: a certificate of the user's own.

Azure refuses to overwrite one that is bound. So new content is stored beside the old, the names move to it in place,
and the old goes last. Each generation is named NAME or NAME-lastmile-HASH.
"""

from __future__ import annotations

import base64
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ..._errors import BadInput, CloudError, Failure
from ..._problems import Problem, name_list
from ..._task import Json, Task
from ..._wait import converge, wait_for
from ..._x509 import load_pem, load_pfx
from ..arm import Arm, same_id
from ..vault_access import find_vault
from ..vault_urls import secret_url
from . import conditions, removal
from .api import AppService, any_name, place_of, unless_refused
from .bindings import Bindings
from .model import App, Certificate, short_hash
from .removal import in_use

_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9 ._-]{0,200}[A-Za-z0-9])?")
_SOON = 14 * 86400
_VAULT_CURE = (
    "App Service's own principal (Microsoft Azure App Service) needs the role Key Vault Certificate User, "
    "and the vault's firewall must admit trusted services."
)


@dataclass(frozen=True)
class _Source:
    properties: Json  # what to send
    known: Certificate  # what is known of it beforehand


def generations(name: str, certificates: Sequence[Certificate]) -> list[Certificate]:
    pattern = re.compile(rf"{re.escape(name)}(-lastmile-[0-9a-f]{{8}})?", re.IGNORECASE)
    return [
        each for each in certificates if same_id(each.name, name) or (pattern.fullmatch(each.name) and not each.subject)
    ]


def manage_certificate(task: Task) -> None:
    name, place = task.params["name"], place_of(task)
    if not _NAME.fullmatch(name):
        raise BadInput(f"{name[:100]!r} is not a certificate's name: use letters, digits, dots and hyphens.")
    source = _source(task) if task.params["state"] == "present" else None
    api = AppService(Arm(task))
    app = api.app(place)
    everything = api.certificates(app, any_name)
    visible = [each for each in everything if app.sees(each)]
    family = generations(name, visible)
    if any(each.subject for each in family):
        raise BadInput(f"{name} is a managed certificate. Choose another name, or use appservice_managed_cert.")
    if source is None:
        _delete(task, api, app, family)
        return
    same = [each for each in (*family, *visible) if _summary(each) == _summary(source.known)]
    # Azure stores a thumbprint once, whoever named it. A second link to a vault would bring the same one.
    stored, old = next(iter(same), None), [each for each in family if each not in same[:1]]
    users = _users(api, app, old)
    _refuse_mismatch(task, source.known, users, old)
    if old or not stored:
        task.show_diff(_summary(old[0]) if old else {}, _summary(source.known))
    if not stored:
        taken = any(same_id(each.name, name) for each in everything)
        suffix = f"-lastmile-{short_hash(app.text('webSpace'), *_summary(source.known).values())}" if taken else ""
        stored = _store(task, api, app, name + suffix, source, len(visible), old[0].wire.get("tags") if old else None)
        try:
            _refuse_mismatch(task, stored, users, old)
        except Failure:  # a vault's certificate can be judged only once Azure has fetched it
            delete_certificates(task, api, app, [stored])
            raise
    elif stored not in family:
        task.warn(
            f"Azure already holds this certificate as {stored.name}, and takes it only once. Bind it by that name."
        )
    task.result["certificate"] = {
        "id": stored.id,
        "name": name if stored in family or not same else stored.name,
        "thumbprint": stored.thumbprint or None,
        "names": stored.names or source.known.names,
        "expires": stored.expires.isoformat() if stored.expires else None,
    }
    if old:
        _replace(task, api, app, users, old, stored)


def _source(task: Task) -> _Source:
    params = task.params
    if url := params["key_vault_secret_id"]:
        secret = secret_url(url, "key_vault_secret_id")
        if secret.version:
            raise BadInput("App Service follows the newest version of a certificate. Leave the version out of its URL.")
        if params["vault"] and not same_id(params["vault"].rstrip("/").rpartition("/")[2], secret.vault):
            raise BadInput(f"vault must be the resource id of {secret.vault}, the vault in key_vault_secret_id.")
        link = {"keyVaultId": (params["vault"] or secret.vault).rstrip("/"), "keyVaultSecretName": secret.name}
        return _Source(link, Certificate({"properties": link}))
    if not (params["pem"] or params["pfx"]):
        raise BadInput("Give the certificate as pem, pfx or key_vault_secret_id.")
    load, text = (load_pem, params["pem"]) if params["pem"] else (load_pfx, params["pfx"])
    bundle = load(text, params["certificate_password"])
    if (left := bundle.not_after.timestamp() - time.time()) <= 0:
        raise Failure("certificate_expired", f"The certificate expired on {bundle.not_after:%Y-%m-%d}. Renew it.")
    if left < _SOON:
        task.warn(f"The certificate expires on {bundle.not_after:%Y-%m-%d}.")
    content, password = bundle.as_pfx()
    properties = {"pfxBlob": base64.b64encode(content).decode(), "password": password}
    for secret_text in properties.values():
        task.conceal(secret_text)
    known = {"thumbprint": bundle.thumbprint, "hostNames": bundle.names, "expirationDate": bundle.not_after.isoformat()}
    return _Source(properties, Certificate({"properties": known}))


def _summary(certificate: Certificate) -> Json:
    """A link stays the same while the vault renews what it leads to."""
    if vault := certificate.text("keyVaultId").rpartition("/")[2]:
        return {"vault": vault.lower(), "secret": certificate.text("keyVaultSecretName").lower()}
    return {"thumbprint": certificate.thumbprint}


def _users(api: AppService, app: App, old: Sequence[Certificate]) -> list[App]:
    """The apps and slots that share the certificates, as far as we may list them."""
    if not old or app.flex:
        return [app]
    sharing = [each for each in unless_refused(api.apps, 403) or () if app.shares_certificates(each)]
    slots = [slot for each in sharing for slot in unless_refused(partial(api.slots, each), 403) or ()]
    return list({each.id.lower(): each for each in (app, *sharing, *slots) if app.shares_certificates(each)}.values())


def _served(app: App, certificates: Sequence[Certificate]) -> list[str]:
    thumbprints = {each.thumbprint for each in certificates} - {""}
    return [name for name, binding in app.bindings.items() if binding.thumbprint in thumbprints]


def _refuse_mismatch(task: Task, new: Certificate, users: Sequence[App], old: Sequence[Certificate]) -> None:
    if lost := [name for app in users for name in _served(app, old) if not new.may_cover(name)]:
        found = (
            f"The new certificate does not cover {name_list(lost)}, which the one named {task.params['name']} serves."
        )
        raise Failure("certificate_mismatch", f"{found} Store it under another name.")
    if new.expired(time.time()):
        raise Failure("certificate_expired", f"The certificate expired on {new.expires:%Y-%m-%d}. Renew it.")


def _store(
    task: Task, api: AppService, app: App, name: str, source: _Source, held: int, tags: Json | None
) -> Certificate:
    most = conditions.most_certificates(app)
    full = conditions.limit_reached(app, most, "certificates") if held >= most else None
    if blocker := conditions.to_certificates(app) or full:
        raise Failure(blocker.reason, blocker.message)
    path, properties = api.certificate_path(app, name), source.properties
    if task.check_mode:
        task.changed = True
        return Certificate({**source.known.wire, "id": path, "name": name})
    if vault := properties.get("keyVaultId"):
        properties = properties | {"keyVaultId": find_vault(api.arm, vault)}

    def plan(found: Certificate | None) -> Json | None:
        if found and _summary(found) != _summary(source.known):
            raise Failure("cloud_refused", f"A certificate named {name} has just appeared. Run again.")
        return None if found else properties

    def write(_found: Certificate | None, body: Json) -> None:
        if api.put_certificate(app, name, body, tags).status == 202:
            wait_for(lambda: api.certificate(app, path), f"the certificate {name}", task.timeout())

    try:
        stored = converge(task, f"the certificate {name}", lambda: api.certificate(app, path), plan, write).after
    except CloudError as error:
        if vault and error.status not in (401, 403) and "thumbprint" not in str(error):
            raise Failure(error.reason, f"{error} {_VAULT_CURE}") from None
        raise
    if not stored or not stored.thumbprint:
        status = stored.text("keyVaultSecretStatus") if stored else ""
        delete_certificates(task, api, app, [stored] if stored else [])
        raise Failure("certificate_failed", f"Azure could not read the certificate {name} ({status}). {_VAULT_CURE}")
    return stored


def _replace(
    task: Task, api: AppService, app: App, users: Sequence[App], old: Sequence[Certificate], new: Certificate
) -> None:
    """The old generations stay until every name has been seen with the new one."""
    if task.check_mode:
        task.changed = True
        return
    problems: dict[str, Problem] = {}
    stale: list[str] = []
    for user in users:
        bindings, moving = Bindings(task, api, user), _served(user, old)
        earlier = bindings.visit(name for name in _served(user, [new]) if name not in moving)  # by a run cut short
        problems |= bindings.bind(dict.fromkeys(moving, new.thumbprint)) if moving else {}
        visited = bindings.confirm(user, moving)
        problems |= earlier.wrong | visited.wrong
        stale += earlier.stale + visited.stale
        if problems:
            break
    task.fail_on(problems)
    for kept in () if stale else delete_certificates(task, api, app, old):
        task.warn(
            f"An app that this identity can't see still uses the old certificate, {kept.name}. Run this task for it."
        )


def delete_certificates(task: Task, api: AppService, app: App, spare: Sequence[Certificate]) -> list[Certificate]:
    """Returns those that Azure keeps."""
    if task.check_mode:
        task.changed |= bool(spare)
        return []
    return [certificate for certificate, _problem in removal.delete_certificates(task, api, app, spare)]


def _delete(task: Task, api: AppService, app: App, family: Sequence[Certificate]) -> None:
    task.result["certificate"] = None
    if not family:
        return
    task.show_diff(_summary(family[0]), {})
    served = [name for user in _users(api, app, family) for name in _served(user, family)]
    # Check mode assumes that an earlier task moves them.
    if kept := family if served and not task.check_mode else delete_certificates(task, api, app, family):
        raise Failure("certificate_in_use", in_use(kept[0], served).message)
