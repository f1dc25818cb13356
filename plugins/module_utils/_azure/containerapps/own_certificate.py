"""containerapp_certificate: a certificate of the user's own in an app's environment.

It is replaced in place, and an upload can't be read back. So the new one is proved first: an upload by its content,
and a link to Key Vault by a trial.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..._errors import BadInput, CloudError, Failure
from ..._https.options import State
from ..._https.verdict import Baseline
from ..._names import covers
from ..._patience import patience_for_undo
from ..._problems import Problem, name_list
from ..._task import Json, Task
from ..._wait import converge, wait_for
from ..arm import dig, same_id
from ..replacement import Lookout, with_outcome, worse_off
from ..uploads import CertificateOptions, Marks, Upload, for_diff
from ..vault_urls import parse_secret_url, secret_url
from .api import AppApi
from .front_end import SETTLING
from .model import Certificate, trial_name
from .shelf import Shelf, require_provisioned
from .trial import Trial

_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?")
_LINK = "certificateKeyVaultProperties"


@dataclass(frozen=True)
class _Source:
    properties: Json  # what to send
    summary: Json  # what to compare
    upload: Upload | None = None  # None for a link to Key Vault, which only Azure reads

    @property
    def shown(self) -> Json:
        if self.upload is None:
            return self.summary
        return for_diff(self.summary, self.upload.bundle.names, self.upload.bundle.not_after)

    def is_stored_as(self, found: Certificate | None) -> bool:
        if found is None or found.dead:
            return False
        stored = _summary(found)
        return stored.keys() == self.summary.keys() and all(same_id(stored[key], self.summary[key]) for key in stored)


def manage_certificate(task: Task) -> None:
    options = task.options(CertificateOptions)
    if not _NAME.fullmatch(options.name):
        raise BadInput(f"{options.name[:100]!r} is not a certificate's name: use letters, digits, dots and hyphens.")
    if options.state is State.ABSENT:
        _OwnCertificate(task, options).delete()
        return
    source = _link(options) if options.key_vault_secret_id else _upload(Upload.read(task, options))
    try:
        _OwnCertificate(task, options).bring_to(source)
    except CloudError as error:
        if source.upload or error.status != 400:
            raise
        cure = "The environment's identity needs the role Key Vault Secrets User on the secret."
        raise Failure(error.reason, f"{error} {cure}") from None


def _link(options: CertificateOptions) -> _Source:
    url = secret_url(options.key_vault_secret_id, "key_vault_secret_id").url
    identity = options.identity if "/" in options.identity else options.identity.lower()
    properties = {_LINK: {"keyVaultUrl": url, "identity": identity}}
    return _Source(properties, {"key_vault_secret_id": url, "identity": identity})


def _upload(upload: Upload) -> _Source:
    properties = {"value": upload.content, "password": upload.password}
    return _Source(properties, {"thumbprint": upload.bundle.thumbprint}, upload)


def _summary(certificate: Certificate) -> Json:
    if link := dig(certificate.wire, "properties", _LINK):
        secret = parse_secret_url(link.get("keyVaultUrl"))
        return {"key_vault_secret_id": secret and secret.url, "identity": link.get("identity")}
    return {"thumbprint": certificate.text("thumbprint")}


def _shown(certificate: Certificate) -> Json:
    return for_diff(_summary(certificate), certificate.names, certificate.expires)


class _OwnCertificate:
    def __init__(self, task: Task, options: CertificateOptions) -> None:
        self._task, self._name = task, options.name
        self._shelf = Shelf(task, AppApi(task))
        self._lookout = Lookout(task, options, SETTLING)
        self._trial = Trial(task, self._shelf, self._lookout, self._name)
        self._existing, leftover = self._shelf.read(self._name, trial_name(self._name))
        if leftover and not task.check_mode:  # of a run that was cut short
            self._trial.end(leftover, self._existing)

    def delete(self) -> None:
        self._task.result["certificate"] = None
        if self._existing is None:
            return
        served = self._shelf.served_by(self._existing)
        if served and not self._task.check_mode:  # check mode assumes that an earlier task moves them
            found = f"The certificate serves {name_list(served)}."
            raise Failure("certificate_in_use", f"{found} Bind them to another one first.")
        self._task.show_diff(_shown(self._existing), {})
        try:
            converge(self._task, f"the certificate {self._name}", self._read, lambda found: found, self._delete)
        except CloudError as error:
            if error.code != "CertificateInUse":
                raise
            raise Failure("certificate_in_use", f"{error} Bind those names to another certificate first.") from None

    def bring_to(self, source: _Source) -> None:
        stored = self._existing
        if not source.is_stored_as(stored):
            stored = self._replace(source)
        elif stored and source.upload:
            self._mend_chain(stored, source, source.upload)
        self._report(stored, source)

    def _replace(self, source: _Source) -> Certificate | None:
        old = self._existing
        served = self._shelf.served_by(old) if old else []
        if source.upload:
            _require_cover(source.upload, served)
        else:
            self._require_identity(source.summary["identity"])
        before = self._lookout.before(self._shelf.visits(old)) if old else {}
        trusted_names = self._lookout.must_stay_trusted(served, before, Marks.of(old.wire) if old else Marks())
        if source.upload:
            self._lookout.require_trust(source.upload, trusted_names)
        elif old and served and not self._task.check_mode:
            self._trial.prove(source.properties, old, before)
        self._task.show_diff(_shown(old) if old else {}, source.shown)
        marks = Marks.for_upload(source.upload) if source.upload else Marks(trusted=bool(trusted_names))
        new = self._store(source, marks.tags_after(old.wire if old else None))
        if old and new and not self._task.check_mode:
            self._confirm(old, new, before)
        return new

    def _store(self, source: _Source, tags: Json) -> Certificate | None:
        def plan(found: Certificate | None) -> Json | None:
            return None if source.is_stored_as(found) else source.properties

        def write(_found: Certificate | None, properties: Json) -> None:
            require_provisioned(self._name, self._shelf.put(self._name, properties, tags))

        return converge(self._task, f"the certificate {self._name}", self._read, plan, write).after

    def _confirm(self, old: Certificate, new: Certificate, before: Mapping[str, Baseline]) -> None:
        if failed := worse_off(self._lookout.after(self._shelf.visits(new), before)):
            self._task.fail_on(self._put_back(old, failed))

    def _put_back(self, old: Certificate, failed: Mapping[str, Problem]) -> dict[str, Problem]:
        link = dig(old.wire, "properties", _LINK)
        if not link:
            return with_outcome(failed, "Azure keeps no copy of the old certificate, so this could not be undone.")
        try:
            with patience_for_undo(self._task):
                self._shelf.put(self._name, {_LINK: link}, old.wire.get("tags"), is_resent=True)
        except Failure as error:
            return with_outcome(failed, f"The change could not be undone. {error}")
        return with_outcome(failed, "The change was undone.")

    def _mend_chain(self, stored: Certificate, source: _Source, upload: Upload) -> None:
        marks = Marks.of(stored.wire)
        if not self._lookout.is_chain_new(upload, marks, self._shelf.visits(stored, only_this_app=True)):
            return
        visits = self._shelf.visits(stored)
        before = self._lookout.before(visits)
        trusted_names = self._lookout.must_stay_trusted(self._shelf.served_by(stored), before, marks)
        self._lookout.require_trust(upload, trusted_names)
        self._task.show_diff({"chain": marks.chain or "unknown"}, {"chain": upload.chain_mark})
        self._task.changed = True
        if self._task.check_mode:
            return
        tags = self._lookout.marks_for_new_chain(upload, before).tags_after(stored.wire)
        require_provisioned(self._name, self._shelf.put(self._name, source.properties, tags, is_resent=True))
        self._lookout.require_new_chain(upload, visits)

    def _require_identity(self, identity: str) -> None:
        environment = self._shelf.environment
        attached = environment.wire.get("identity") or {}
        known = list(attached.get("userAssignedIdentities") or ())
        if attached.get("principalId"):
            known.append("system")
        if not any(same_id(identity, other) for other in known):
            raise Failure(
                "identity_not_attached",
                f"The environment {environment.name} does not have the identity {identity}. Attach it to the "
                "environment, not to the app, and give it the role Key Vault Secrets User.",
            )

    def _read(self) -> Certificate | None:
        return self._shelf.read(self._name)[0]

    def _delete(self, _found: Certificate | None, certificate: Certificate) -> None:
        self._shelf.api.delete_certificate(certificate)
        what = f"the certificate {self._name} to leave the list"
        wait_for(lambda: self._read() is None or None, what, self._task.timeout())

    def _report(self, stored: Certificate | None, source: _Source) -> None:
        """An upload is described by its own content, so check mode tells the same as a real run."""
        described: Json = {"thumbprint": None, "names": [], "expires": None}
        if source.upload:
            bundle = source.upload.bundle
            described = {
                "thumbprint": bundle.thumbprint,
                "names": bundle.names,
                "expires": bundle.not_after.isoformat(),
            }
        elif stored:
            expires = stored.expires.isoformat() if stored.expires else None
            described = {"thumbprint": stored.text("thumbprint"), "names": stored.names, "expires": expires}
        path = stored.id if stored else f"{self._shelf.environment.id}/certificates/{self._name}"
        self._task.result["certificate"] = {"id": path, "name": self._name, **described}


def _require_cover(upload: Upload, served: list[str]) -> None:
    listed = upload.bundle.names
    if lost := [name for name in served if not any(covers(pattern, name) for pattern in listed)]:
        found = f"The new certificate does not cover {name_list(lost)}, which the old one serves."
        raise Failure("certificate_mismatch", f"{found} Store it under another name.")
