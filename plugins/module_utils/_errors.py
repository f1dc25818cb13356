"""The errors that end a task with one clear message. `_surprise.py` makes one of any other exception."""

from __future__ import annotations

import gc
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager

missing_packages: list[str] = []

# Codes of a 403 that no grant cures, in lower case: Azure Policy, Azure's own policies, a deny assignment (which is
# how a deployment stack or a managed application locks its resources), and Google's VPC Service Controls.
_RULES = (
    "requestdisallowedbypolicy",
    "requestdisallowedbyazure",
    "denyassignmentauthorizationfailed",
    "vpcservicecontrols",
    "securitypolicyviolated",
)


@contextmanager
def third_party(package: str) -> Iterator[None]:
    """Wrap imports from `package`, so that its absence fails only the modules that need it, and before any write."""
    # An SDK makes thousands of classes that live as long as the task. Searching them for garbage, during the import
    # and again at exit, would be two fifths of its cost.
    gc.disable()
    try:
        yield
    except ImportError:
        missing_packages.append(package)
    finally:
        gc.freeze()
        gc.enable()


def require_packages() -> None:
    """For use after an import that was put off until the task needed it."""
    if missing_packages:
        names = ", ".join(sorted(set(missing_packages)))
        raise Failure(
            "missing_package", f"This needs the Python package {names}. Install the collection's requirements.txt."
        )


def needed_later(package: str, module: str) -> None:
    """For an SDK that is imported only on the path that uses it. Its absence still fails the task before any write."""
    with third_party(package):
        if importlib.util.find_spec(module) is None:
            raise ImportError(module)


class Failure(Exception):
    """`reason` is a stable code for programs; the message says what was found and what to do."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def with_outcome(self, outcome: str) -> Failure:
        """This error, of the same kind, with a line that says in what state it leaves things."""
        self.args = (f"{self}\n{outcome}".strip(),)
        return self


class BadInput(Failure):
    def __init__(self, message: str) -> None:
        super().__init__("invalid_input", message)


class CloudError(Failure):
    """A refusal by a cloud API: `status` is the HTTP status (0 for none) and `code` the API's own.

    `lacks_right` says that a grant to the caller would cure it. It is false for a policy's or a lock's refusal,
    where `is_protected` is true.
    """

    def __init__(self, message: str, status: int, code: str) -> None:
        self.status = status
        self.code = code
        self.lacks_right = status == 403 and code.lower() not in _RULES
        self.is_protected = code == "ScopeLocked" or code.lower() in _RULES
        other = {401: "bad_credentials", 404: "not_found"}.get(status, "cloud_refused")
        super().__init__("forbidden" if self.lacks_right else other, message)


class TimedOut(Failure):
    """A wait ended before the cloud had finished. The work may yet succeed."""

    def __init__(self, message: str, reason: str = "timeout") -> None:
        super().__init__(reason, message)


class Transient(Failure):
    """A conflict, throttling, a server fault or a lost reply. A write that met one starts again from its read."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__("cloud_unavailable", message)
        self.retry_after = retry_after


class Throttled(Transient):
    """The caller has used up a quota for now."""


class Conflict(Transient):
    """The resource changed or is busy. Sending the same request again can't help, so only `converge` rides it out."""
