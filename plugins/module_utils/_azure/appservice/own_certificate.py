"""appservice_certificate: a certificate of the user's own.

Azure refuses to overwrite one that is bound. So new content is stored beside the old, the names move to it in place,
and the old goes last. Each generation is named NAME or NAME-lastmile-HASH.
"""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ..._errors import BadInput, CloudError, Failure
from ..._https.options import State
from ..._https.verdict import Baseline, Visits
from ..._problems import name_list
from ..._task import Json, Task
from ..._wait import converge, wait_for
from ..arm import Arm, same_id
from ..replacement import Lookout
from ..uploads import CertificateOptions, Marks, Upload, for_diff
from ..vault_access import find_vault
from ..vault_urls import secret_url
from . import conditions, removal
from .api import AppService, any_name, place_of, unless_refused
from .bindings import SETTLING
from .model import App, Certificate, short_hash
from .rebinding import Rebinding, served_by, visits_to

_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9 ._-]{0,200}[A-Za-z0-9])?")
VAULT_CURE = (
    "App Service's own principal (Microsoft Azure App Service) needs the role Key Vault Certificate User, "
    "and the vault's firewall must admit trusted services."
)


@dataclass(frozen=True)
class _Source:
    properties: Json  # what to send
    known: Certificate  # what is known of it beforehand
    upload: Upload | None = None  # None for a link to Key Vault, which only Azure reads


def generations(name: str, certificates: Sequence[Certificate]) -> list[Certificate]:
    """The certificate of this name, and those that were stored to replace it."""
    replacement = re.compile(rf"{re.escape(name)}-lastmile-[0-9a-f]{{8}}", re.IGNORECASE)
    return [
        found
        for found in certificates
        if same_id(found.name, name) or (replacement.fullmatch(found.name) and not found.subject)
    ]


def manage_certificate(task: Task) -> None:
    options = task.options(CertificateOptions)
    if not _NAME.fullmatch(options.name):
        raise BadInput(f"{options.name[:100]!r} is not a certificate's name: use letters, digits, dots and hyphens.")
    if options.state is State.ABSENT:
        _Family(task, options).delete()
        return
    source = _link(options) if options.key_vault_secret_id else _upload(Upload.read(task, options))
    _Family(task, options).bring_to(source)


def _link(options: CertificateOptions) -> _Source:
    secret = secret_url(options.key_vault_secret_id, "key_vault_secret_id")
    if secret.version:
        raise BadInput("App Service follows the newest version of a certificate. Leave the version out of its URL.")
    vault = options.vault.rstrip("/") or secret.vault
    if not same_id(vault.rpartition("/")[2], secret.vault):
        raise BadInput(f"vault must be the resource id of {secret.vault}, the vault in key_vault_secret_id.")
    link = {"keyVaultId": vault, "keyVaultSecretName": secret.name}
    return _Source(link, Certificate({"properties": link}))


def _upload(upload: Upload) -> _Source:
    bundle = upload.bundle
    known = {"thumbprint": bundle.thumbprint, "hostNames": bundle.names, "expirationDate": bundle.not_after.isoformat()}
    return _Source({"pfxBlob": upload.content, "password": upload.password}, Certificate({"properties": known}), upload)


def _summary(certificate: Certificate) -> Json:
    """What is compared. A link stays the same while the vault renews what it leads to."""
    if vault := certificate.text("keyVaultId").rpartition("/")[2]:
        return {"vault": vault.lower(), "secret": certificate.text("keyVaultSecretName").lower()}
    return {"thumbprint": certificate.thumbprint}


def _shown(certificate: Certificate) -> Json:
    return for_diff(_summary(certificate), certificate.names, certificate.expires)


class _Family:
    """The generations of one certificate, as one app sees them."""

    def __init__(self, task: Task, options: CertificateOptions) -> None:
        self._task, self._name = task, options.name
        place = place_of(task)
        self._api = AppService(Arm(task))
        self._app = self._api.app(place)
        self._lookout = Lookout(task, options, SETTLING)
        self._in_groups = self._api.certificates(self._app, any_name)
        self._visible = [found for found in self._in_groups if self._app.sees(found)]
        self._members = generations(self._name, self._visible)
        if any(member.subject for member in self._members):
            cure = "Choose another name, or use appservice_managed_cert."
            raise BadInput(f"{self._name} is a managed certificate. {cure}")

    def delete(self) -> None:
        self._task.result["certificate"] = None
        if not self._members:
            return
        self._task.show_diff(_shown(self._members[0]), {})
        served = [name for user in self._users() for name in served_by(user, self._members)]
        if self._task.check_mode:  # it assumes that an earlier task moves the names
            self._task.changed = True
        elif served:
            raise Failure("certificate_in_use", removal.in_use(self._members[0], served).message)
        else:
            kept = removal.delete_certificates(self._task, self._api, self._app, self._members)
            self._task.fail_on({certificate.name: problem for certificate, problem in kept})

    def bring_to(self, source: _Source) -> None:
        # Azure stores a thumbprint once, whoever named it. A second link to a vault would bring the same one.
        same = (found for found in (*self._members, *self._visible) if _summary(found) == _summary(source.known))
        stored = next(same, None)
        old = [member for member in self._members if member != stored]
        if stored in self._members and stored and source.upload:
            self._mend_chain(stored, source, source.upload)
        elif stored and stored not in self._members:
            found = f"Azure already holds this certificate as {stored.name}, and takes it only once."
            self._task.warn(f"{found} Bind it by that name.")
        if stored and not old:
            self._report(stored, source)
        else:
            self._replace(old, stored, source)

    def _replace(self, old: Sequence[Certificate], stored: Certificate | None, source: _Source) -> None:
        """Store it unless it is `stored`, and move the old generations' names to it."""
        users = self._users() if old else [self._app]
        served = [name for user in users for name in served_by(user, old)]
        self._require_fit(stored if stored and not source.upload else source.known, served)
        before = self._lookout.before(visits_to(users, old))
        in_use = [member for member in old if any(served_by(user, [member]) for user in users)]
        old_marks = Marks(trusted=any(Marks.of(member.wire).trusted for member in in_use))
        trusted_names = self._lookout.must_stay_trusted(served, before, old_marks)
        if source.upload:
            self._lookout.require_trust(source.upload, trusted_names)
        self._task.show_diff(_shown(old[0]) if old else {}, _shown(source.known))
        marks = Marks.for_upload(source.upload) if source.upload else Marks(trusted=bool(trusted_names))
        new = stored or self._store(source, marks.tags_after(old[0].wire if old else None))
        if self._task.check_mode:
            self._task.changed = True
        else:
            self._move_names(users, old, new, before)
        self._report(new, source)

    def _move_names(
        self, users: Sequence[App], old: Sequence[Certificate], new: Certificate, before: dict[str, Baseline]
    ) -> None:
        """The old generations stay until every name has been seen with the new one. A new one that fails goes."""
        rebinding = Rebinding(self._task, self._api, self._lookout, old, new)
        try:  # a vault's certificate can be judged only once Azure has fetched it
            self._require_fit(new, [name for user in users for name in served_by(user, old)])
        except Failure:
            self._discard(new)
            raise
        problems = rebinding.move(users, before) if old else {}
        if problems and not rebinding.is_new_in_use:
            self._discard(new)
        self._task.fail_on(problems)
        if not rebinding.is_old_still_served:
            self._tidy(old)

    def _mend_chain(self, stored: Certificate, source: _Source, upload: Upload) -> None:
        """Azure lets a bound certificate be overwritten by the same leaf."""
        marks = Marks.of(stored.wire)
        if not self._lookout.is_chain_new(upload, marks, visits_to([self._app], [stored])):
            return
        users = self._users()
        visits: Visits = visits_to(users, [stored])
        before = self._lookout.before(visits)
        self._lookout.require_trust(upload, self._lookout.must_stay_trusted(visits, before, marks))
        self._task.show_diff({"chain": marks.chain or "unknown"}, {"chain": upload.chain_mark})
        self._task.changed = True
        if self._task.check_mode:
            return
        tags = self._lookout.marks_for_new_chain(upload, before).tags_after(stored.wire)
        self._api.overwrite_certificate(self._app, stored, source.properties, tags)
        self._lookout.require_new_chain(upload, visits)

    def _require_fit(self, new: Certificate, served: Sequence[str]) -> None:
        if lost := [name for name in served if not new.may_cover(name)]:
            found = f"The new certificate does not cover {name_list(lost)}, which the one named {self._name} serves."
            raise Failure("certificate_mismatch", f"{found} Store it under another name.")
        if new.expired(time.time()):
            raise Failure("certificate_expired", f"The certificate expired on {new.expires:%Y-%m-%d}. Renew it.")

    def _store(self, source: _Source, tags: Json) -> Certificate:
        """Store a new generation, and return it as Azure has read it."""
        self._require_room()
        name = self._free_name(source)
        path = self._api.certificate_path(self._app, name)
        if self._task.check_mode:
            return Certificate({**source.known.wire, "id": path, "name": name})
        properties = source.properties
        if not source.upload:
            properties = properties | {"keyVaultId": find_vault(self._api.arm, properties["keyVaultId"])}
        read = partial(self._api.certificate, self._app, path)

        def plan(found: Certificate | None) -> Json | None:
            if found and _summary(found) != _summary(source.known):
                raise Failure("cloud_refused", f"A certificate named {name} has just appeared. Run again.")
            return None if found else properties

        def write(_found: Certificate | None, body: Json) -> None:
            if self._api.put_certificate(self._app, name, body, tags).status == 202:
                wait_for(read, f"the certificate {name}", self._task.timeout())

        try:
            stored = converge(self._task, f"the certificate {name}", read, plan, write).after
        except CloudError as error:
            if source.upload or not may_be_about_the_vault(error):
                raise
            raise Failure(error.reason, f"{error} {VAULT_CURE}") from None
        return self._require_readable(name, stored)

    def _require_room(self) -> None:
        app, most = self._app, conditions.most_certificates(self._app)
        full = conditions.limit_reached(app, most, "certificates") if len(self._visible) >= most else None
        if blocker := conditions.to_certificates(app) or conditions.to_new_certificate(app) or full:
            raise Failure(blocker.reason, blocker.message)

    def _free_name(self, source: _Source) -> str:
        if not any(same_id(found.name, self._name) for found in self._in_groups):
            return self._name
        return f"{self._name}-lastmile-{short_hash(self._app.text('webSpace'), *_summary(source.known).values())}"

    def _require_readable(self, name: str, stored: Certificate | None) -> Certificate:
        if stored and stored.thumbprint:
            return stored
        status = stored.text("keyVaultSecretStatus") if stored else ""
        if stored:
            self._discard(stored)
        raise Failure("certificate_failed", f"Azure could not read the certificate {name} ({status}). {VAULT_CURE}")

    def _discard(self, failed: Certificate) -> None:
        """One of another name is someone else's."""
        self._tidy(generations(self._name, [failed]))

    def _tidy(self, spare: Sequence[Certificate]) -> None:
        """What Azure will not delete is a warning."""
        for certificate, problem in removal.delete_certificates(self._task, self._api, self._app, spare):
            self._task.warn(
                f"The certificate {certificate.name} is no longer needed here, but stays. {problem.message}"
            )

    def _users(self) -> list[App]:
        """The apps and slots that share the certificates, as far as we may list them."""
        app = self._app
        if app.flex:
            return [app]
        sharing = [other for other in unless_refused(self._api.apps, 403) or () if app.shares_certificates(other)]
        slots = [slot for other in sharing for slot in unless_refused(partial(self._api.slots, other), 403) or ()]
        by_id = {user.id.lower(): user for user in (app, *sharing, *slots)}
        return [user for user in by_id.values() if app.shares_certificates(user)]

    def _report(self, stored: Certificate, source: _Source) -> None:
        if not source.upload:
            self._require_fit(stored, ())
        self._task.result["certificate"] = {
            "id": stored.id,
            "name": self._name if generations(self._name, [stored]) else stored.name,
            "thumbprint": stored.thumbprint or None,
            "names": stored.names or source.known.names,
            "expires": stored.expires.isoformat() if stored.expires else None,
        }


def may_be_about_the_vault(error: CloudError) -> bool:
    is_about_the_caller = error.status in (401, 403)
    return not (is_about_the_caller or error.is_protected or "thumbprint" in str(error))
