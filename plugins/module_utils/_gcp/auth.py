"""Google credentials, under the option names and environment variables of google.cloud."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from .._errors import BadInput, Failure, third_party
from .._names import split_list
from .._task import Json, Task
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

_KINDS = ["accesstoken", "application", "machineaccount", "serviceaccount"]
_PROOFS = {
    "service_account_file": "serviceaccount",
    "service_account_contents": "serviceaccount",
    "access_token": "accesstoken",
    "service_account_email": "machineaccount",
}
_SCOPE = "https://www.googleapis.com/auth/cloud-platform"  # the one that federation and impersonation also take

GCP_SPEC: Json = {
    "project": {"type": "str"},
    "auth_kind": {"type": "str", "choices": _KINDS},
    "service_account_file": {"type": "path"},
    "service_account_contents": {"type": "jsonarg", "no_log": True},
    "service_account_email": {"type": "str"},
    "access_token": {"type": "str", "no_log": True},
    "scopes": {"type": "list", "elements": "str"},
}


@dataclass(frozen=True)
class Account:
    credentials: Credentials
    project: str


def sign_in(task: Task, project: str | None = None) -> Account:
    """A proof among the options hides every proof in the environment, so the identity is never a surprise."""
    watch_requests()
    given = {name: task.params[name] for name in _PROOFS if task.params[name]}
    proofs = given or {name: value for name in _PROOFS if (value := _variable(name))}
    for name in ("service_account_contents", "access_token"):
        if name in proofs:
            task.conceal(proofs[name])
    implied = next((_PROOFS[name] for name in proofs), "application")
    kind = task.params["auth_kind"] or (implied if given else _variable("auth_kind") or implied)
    if kind not in _KINDS:
        raise BadInput(f"GCP_AUTH_KIND is {kind!r}; it must be one of {', '.join(_KINDS)}.")
    scopes = split_list(task.params["scopes"]) or split_list([_variable("scopes")]) or [_SCOPE]
    credentials, home = (
        _application_default(task, scopes) if kind == "application" else _credentials(kind, proofs, scopes)
    )
    project = project or task.params["project"] or _variable("project") or home
    if not project:
        raise BadInput("No Google project was given: set the option project or GCP_PROJECT.")
    if not re.fullmatch(r"([a-z0-9][a-z0-9.-]*:)?[a-z0-9][a-z0-9-]*", project.lower()):
        raise BadInput(f"{project[:100]!r} is not a project id; give one such as my-project-123, not its display name.")
    return Account(credentials, project.lower())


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
