"""containerapp_certificate: a certificate of the user's own in an app's environment."""

from __future__ import annotations

import base64
import re
import time
from dataclasses import dataclass
from datetime import datetime, timezone

from ..._errors import BadInput, CloudError, Failure, Transient
from ..._names import covers
from ..._task import Json, Task
from ..._wait import converge, wait_for
from ..._x509 import Bundle, load_pem, load_pfx
from ..arm import dig, same_id
from ..vault_urls import parse_secret_url, secret_url
from . import conditions
from .api import AppApi
from .front_end import visit_names
from .model import Certificate, Environment, Holder, certificate_key, trial_name

_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?")
_SOON = 14  # days


@dataclass(frozen=True)
class _Source:
    properties: Json  # what to send
    summary: Json  # what to compare and to show
    bundle: Bundle | None = None


def manage_certificate(task: Task) -> None:
    name, present = task.params["name"], task.params["state"] == "present"
    if not _NAME.fullmatch(name):
        raise BadInput(f"{name!r} is not a certificate's name: use letters, digits, dots and hyphens.")
    source = _source(task) if present else None
    api = AppApi(task)
    app = api.read_now()
    environment = api.environment(app)

    def read(which: str = name) -> Certificate | None:
        def settled() -> list[Certificate] | None:
            found = [each for each in api.own_certificates(environment) if same_id(each.name, which)]
            return found if task.check_mode or all(each.issued or each.dead for each in found) else None

        return next(iter(wait_for(settled, f"the certificate {which} to be provisioned", task.timeout())), None)

    def store(which: str, body: Json) -> Certificate | None:
        api.put_certificate(environment, which, body)
        return read(which)

    def try_first(body: Json) -> None:
        """Only Azure can read the secret, and what it replaces can't be read back. So it is stored beside it first."""
        if not (trial := store(trial_name(name), body)):
            raise Transient(f"The trial of the certificate {name} is not listed yet.")
        api.delete_certificate(trial)
        _require_provisioned(name, trial)
        for each in served:
            if problem := conditions.to_binding(each, trial, datetime.fromtimestamp(time.time(), timezone.utc)):
                found = problem.found.replace(trial.name, "in Key Vault")
                raise Failure(problem.reason, f"{found} The certificate {name} serves that name, so it was kept.")

    def plan(found: Certificate | None) -> Json | None:
        if source is None:
            return {} if found else None
        current = found and not found.dead and _same(_summary(found), source.summary)
        return None if current else {"location": environment.wire["location"], "properties": source.properties}

    def write(found: Certificate | None, body: Json) -> None:
        if source:
            if served and not source.bundle:
                try_first(body)
            _require_provisioned(name, store(name, {**body, **({"tags": found.wire.get("tags")} if found else {})}))
        elif found:
            api.delete_certificate(found)
            wait_for(lambda: read() is None or None, f"the certificate {name} to leave the list", task.timeout())

    existing = read()
    served: list[str] = []
    if plan(existing) is not None:
        if existing:
            holders = [app, *api.neighbours(app), *api.visible_routes(environment)]
            served = [each for holder in holders for each in _bound_to(existing, holder)]
        _refuse_harm(task, source, served, environment)
    try:
        outcome = converge(task, f"the certificate {name}", read, plan, write)
    except CloudError as error:
        if error.code == "CertificateInUse":
            raise Failure("certificate_in_use", f"{error} Bind those names to another certificate first.") from None
        if source and not source.bundle and error.status == 400:
            cure = "The environment's identity needs the role Key Vault Secrets User on the secret."
            raise Failure(error.reason, f"{error} {cure}") from None
        raise
    if outcome.plan is not None:
        task.show_diff(_summary(outcome.before) if outcome.before else {}, source.summary if source else {})
    task.result["certificate"] = _result(name, environment, outcome.after, source) if source else None
    if outcome.plan and existing and not task.check_mode:
        bound = [each for each in _bound_to(existing, app) if app.domains[each].get("bindingType") == "SniEnabled"]
        task.fail_on(visit_names(task, app, environment, bound))


def _bound_to(certificate: Certificate, holder: Holder) -> list[str]:
    return [name for name, entry in holder.domains.items() if certificate_key(entry) == certificate.id.lower()]


def _require_provisioned(name: str, stored: Certificate | None) -> None:
    if stored and stored.dead:
        cause = stored.text("deploymentErrors") or stored.state
        raise Failure("certificate_failed", f"Azure could not provision the certificate {name}: {cause}")


def _source(task: Task) -> _Source:
    params = task.params
    if url := params["key_vault_secret_id"]:
        identity = params["identity"] or "system"
        link = {
            "keyVaultUrl": secret_url(url, "key_vault_secret_id").url,
            "identity": identity if "/" in identity else identity.lower(),
        }
        summary = {"key_vault_secret_id": link["keyVaultUrl"], "identity": link["identity"]}
        return _Source({"certificateKeyVaultProperties": link}, summary)
    if params["pem"]:
        bundle = load_pem(params["pem"], params["certificate_password"])
    elif params["pfx"]:
        bundle = load_pfx(params["pfx"], params["certificate_password"])
    else:
        raise BadInput("Give the certificate as pem, pfx or key_vault_secret_id.")
    left = bundle.not_after - datetime.fromtimestamp(time.time(), timezone.utc)
    if left.total_seconds() <= 0:
        raise Failure("certificate_expired", f"The certificate expired on {bundle.not_after:%Y-%m-%d}. Renew it.")
    if left.days < _SOON:
        task.warn(f"The certificate expires on {bundle.not_after:%Y-%m-%d}.")
    content, password = bundle.as_pfx()
    value = base64.b64encode(content).decode()
    task.conceal(value)
    task.conceal(password)
    return _Source({"value": value, "password": password}, {"thumbprint": bundle.thumbprint}, bundle)


def _summary(certificate: Certificate) -> Json:
    if link := dig(certificate.wire, "properties", "certificateKeyVaultProperties"):
        secret = parse_secret_url(link.get("keyVaultUrl"))
        return {"key_vault_secret_id": secret and secret.url, "identity": link.get("identity")}
    return {"thumbprint": certificate.text("thumbprint")}


def _same(one: Json, other: Json) -> bool:
    return one.keys() == other.keys() and all(same_id(one[key], other[key]) for key in one)


def _refuse_harm(task: Task, source: _Source | None, served: list[str], environment: Environment) -> None:
    if source is None:
        if served and not task.check_mode:  # check mode assumes that an earlier task moves them
            names = ", ".join(served)
            raise Failure("certificate_in_use", f"The certificate serves {names}. Bind them to another one first.")
    elif source.bundle:
        listed = source.bundle.names
        if lost := [name for name in served if not any(covers(each, name) for each in listed)]:
            raise Failure(
                "certificate_mismatch",
                f"The new certificate does not cover {', '.join(lost)}, which the one of this name serves. "
                "Store it under another name.",
            )
    else:
        identity, attached = source.summary["identity"], environment.wire.get("identity") or {}
        known = [*(attached.get("userAssignedIdentities") or ()), *(["system"] if attached.get("principalId") else [])]
        if not any(same_id(identity, each) for each in known):
            raise Failure(
                "identity_not_attached",
                f"The environment {environment.name} does not have the identity {identity}. Attach it to the "
                "environment, not to the app, and give it the role Key Vault Secrets User.",
            )


def _result(name: str, environment: Environment, stored: Certificate | None, source: _Source) -> Json:
    """An upload is described by its own content, so check mode tells the same as a real run."""
    described = source.bundle
    expires = described.not_after if described else stored and stored.expires
    return {
        "id": stored.id if stored else f"{environment.id}/certificates/{name}",
        "name": name,
        "thumbprint": described.thumbprint if described else stored and stored.text("thumbprint"),
        "names": described.names if described else stored.names if stored else [],
        "expires": expires.isoformat() if expires else None,
    }
