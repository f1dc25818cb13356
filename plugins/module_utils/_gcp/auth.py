"""Google credentials, under the option names and environment variables of google.cloud."""

from __future__ import annotations

import json
import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .. import _credentials as credential_options
from .._credentials import GCP_KINDS
from .._errors import BadInput, Failure, third_party
from .._names import split_list
from .._task import Task
from .._trace import watch_requests
from .._wait import patiently
from .api import google_errors

with third_party("google-auth"):
    import google.auth
    from google.auth import compute_engine
    from google.auth.credentials import Credentials
    from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
    from google.oauth2 import credentials as oauth2
    from google.oauth2 import service_account

_PROOFS = {
    "service_account_file": "serviceaccount",
    "service_account_contents": "serviceaccount",
    "access_token": "accesstoken",
    "service_account_email": "machineaccount",
}
_SCOPE = "https://www.googleapis.com/auth/cloud-platform"  # the one that federation and impersonation also take

GCP_SPEC = credential_options.GCP_SPEC


@dataclass(frozen=True)
class Account:
    credentials: Credentials
    project: str


@dataclass(frozen=True)
class _Options:
    project: str | None = None
    auth_kind: str | None = None
    service_account_file: str | None = None
    service_account_contents: str | None = field(default=None, repr=False)
    service_account_email: str | None = None
    access_token: str | None = field(default=None, repr=False)
    scopes: tuple[str, ...] = ()


def sign_in(task: Task, project: str | None = None) -> Account:
    """The credentials and project from the options, or else the environment. `project` goes before both."""
    watch_requests()
    options = task.options(_Options)
    kind, proofs = _kind_and_proofs(options)
    for name in proofs.keys() & {"service_account_contents", "access_token"}:
        task.conceal(proofs[name])
    scopes = split_list(options.scopes) or split_list([_variable("scopes")]) or [_SCOPE]
    if kind == "application":
        credentials, own_project = _application_default(task, scopes)
    else:
        credentials, own_project = _credentials(kind, proofs, scopes)
    return Account(credentials, _project_id(project or options.project or _variable("project") or own_project))


def _kind_and_proofs(options: _Options) -> tuple[str, dict[str, str]]:
    """A proof among the options hides the environment's proofs and kind, so the identity is never a surprise."""
    values = asdict(options)
    proofs = {name: values[name] for name in _PROOFS if values[name]}
    kind = options.auth_kind
    if not proofs:
        proofs = {name: _variable(name) for name in _PROOFS if _variable(name)}
        kind = kind or _variable("auth_kind")
    kind = kind or _kind_implied_by(proofs)
    if kind not in GCP_KINDS:
        raise BadInput(f"GCP_AUTH_KIND is {kind!r}; it must be one of {', '.join(GCP_KINDS)}.")
    return kind, proofs


def _kind_implied_by(proofs: dict[str, str]) -> str:
    return next((_PROOFS[name] for name in proofs), "application")


def _project_id(project: str | None) -> str:
    if not project:
        raise BadInput("No Google project was given: set the option project or GCP_PROJECT.")
    if not re.fullmatch(r"([a-z0-9][a-z0-9.-]*:)?[a-z0-9][a-z0-9-]*", project.lower()):
        raise BadInput(f"{project[:100]!r} is not a project id; give one such as my-project-123, not its display name.")
    return project.lower()


def _variable(option: str) -> str:
    return os.environ.get(f"GCP_{option.upper()}", "").strip()


def _application_default(task: Task, scopes: list[str]) -> tuple[Credentials, str | None]:
    """For federation this already exchanges a token, to learn the project."""

    def load() -> tuple[Credentials, str | None]:
        with google_errors("sign in"):
            try:
                return google.auth.default(scopes)
            except DefaultCredentialsError as error:
                cause = str(error.args[0])  # the rest may quote the file
            except (AttributeError, TypeError):
                cause = "Their file is not a JSON object."
        hint = " It must be in UTF-8, with no byte-order mark." if "valid json" in cause.lower() else ""
        raise Failure("bad_credentials", f"No usable Google credentials were found. {cause}{hint}")

    return patiently(task, load)


def _credentials(kind: str, proofs: dict[str, str], scopes: list[str]) -> tuple[Credentials, str | None]:
    """The credentials, and the project that they belong to if they say."""
    if kind == "machineaccount":
        return compute_engine.Credentials(proofs.get("service_account_email", "default")), None
    wanted = [name for name in _PROOFS if _PROOFS[name] == kind]
    if proofs.keys().isdisjoint(wanted):
        raise Failure("bad_credentials", f"auth_kind is {kind}, so set {' or '.join(wanted)} too.")
    if kind == "accesstoken":
        if not re.fullmatch(r"[!-~]+", token := proofs["access_token"].lstrip("\ufeff").strip()):
            raise Failure("bad_credentials", "access_token holds spaces or other characters that no token has.")
        return oauth2.Credentials(token), None
    path = proofs.get("service_account_file")
    try:
        # Given bytes, json.loads finds out UTF-16 and a byte-order mark, both of which PowerShell writes.
        key = json.loads(Path(path).expanduser().read_bytes() if path else proofs["service_account_contents"].encode())
        return service_account.Credentials.from_service_account_info(key, scopes=scopes), key.get("project_id")
    except OSError as error:  # no path in the message: a key is easily pasted in its place
        raise Failure("bad_credentials", f"service_account_file can't be read: {error.strerror}.") from None
    except (ValueError, TypeError, AttributeError, GoogleAuthError):  # their text may quote the key
        raise Failure(
            "bad_credentials",
            "The service account key is not a JSON key with client_email, token_uri and private_key. For workload "
            "identity federation, set auth_kind: application and GOOGLE_APPLICATION_CREDENTIALS.",
        ) from None
