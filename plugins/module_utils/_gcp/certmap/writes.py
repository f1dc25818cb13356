"""Sends writes side by side, each once, and reads them back. An operation is asked about only if that is slow."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from ..._errors import CloudError, Failure, TimedOut, Transient
from ..._https.front_end import Refusal, Retry
from ..._problems import Problem
from ..._task import Task
from ..._wait import in_parallel, wait_for
from ..api import Declined
from .api import CertificateManager
from .model import ENTRIES, Contents, Verb, Write
from .permissions import DELETE_RIGHTS

_FIRST_LOOK = 1.0  # seconds. An operation usually takes less
_LETTING_GO = 3.0  # seconds for which Google refuses to delete the certificate of an entry that has gone
_USUAL = 10  # seconds in which the lists show a write
_LOST = 30  # seconds after which a write that ended well, and does not show, is sent again
_PAUSE = 3.0
_ACCEPTED_WRITES = 3
_LAG = {Verb.CREATE: 10, Verb.UPDATE: 10, Verb.DELETE: 60}  # seconds for which a 400 may only mean that a write lags
_MORE_QUOTA = "Remove names, or ask Google for more: by default a project has 1,000 certificates and authorizations."


@dataclass
class Attempts:
    """What a run remembers of each write."""

    accepted: dict[str, int] = field(default_factory=dict)
    refused_since: dict[str, float] = field(default_factory=dict)


@dataclass
class _Operation:
    id: str
    sent: float
    asked: float


class Writer:
    def __init__(
        self, task: Task, api: CertificateManager, map_name: str, attempts: Attempts, read: Callable[[], Contents]
    ) -> None:
        self._task, self._api, self._map, self._attempts, self._read = task, api, map_name, attempts, read
        self._throttled: Refusal | None = None
        self._running: dict[Write, _Operation] = {}
        self._refused: dict[Write, Refusal] = {}
        self.made: list[Write] = []  # by this pass

    def make(self, writes: Collection[Write]) -> dict[Write, Refusal]:
        """Returns those that the lists do not show afterwards."""
        self._throttled, self._running, self._refused = None, {}, {}
        in_parallel(self._send, sorted(writes, key=lambda write: _key(write) in self._attempts.refused_since))
        frees_certificates = any(write.collection == ENTRIES and write.verb is Verb.DELETE for write in writes)
        time.sleep(_LETTING_GO if frees_certificates else _FIRST_LOOK)
        contents = wait_for(self._once_ended, "Google to finish its operations", self._patience, longest_pause=8)
        for write in filter(contents.shows, writes):
            self._refused.pop(write, None)
            self._attempts.refused_since.pop(_key(write), None)
        return self._refused

    def insist(self, writes: Collection[Write]) -> dict[Write, Refusal]:
        """As `make`, but a write that Google puts off is sent again. For an undo, which no later step repeats."""
        refused: dict[Write, Refusal] = {}
        while writes:  # `_judge` ends every retry in time
            outcome = self.make(writes)
            refused |= {write: refusal for write, refusal in outcome.items() if refusal.retry is None}
            writes = [write for write in outcome if write not in refused]
            time.sleep(max((outcome[write].retry_after or _PAUSE for write in writes), default=0))
        return refused

    @property
    def _patience(self) -> int:
        return max(self._task.timeout(), _LOST + _USUAL)

    def _send(self, write: Write) -> None:
        if self._throttled:
            self._refused[write] = self._throttled
            return
        if self._attempts.accepted.get(_key(write)) == _ACCEPTED_WRITES:
            found = f"{_ACCEPTED_WRITES} writes to the {write} were accepted, but the change does not read back."
            raise Failure("not_read_back", f"{found} Check whether something else keeps writing to it.")
        try:
            operation = self._api.send(self._map, write)
        except (CloudError, Transient) as error:
            if _may_have_been_made(error):
                self._note(write)
            self._refused[write] = self._judge(write, error)
            return
        self._note(write)
        self._attempts.accepted[_key(write)] = self._attempts.accepted.get(_key(write), 0) + 1
        self._running[write] = _Operation(operation, time.time(), time.time())

    def _note(self, write: Write) -> None:
        self._task.changed = True
        self.made.append(write)

    def _once_ended(self) -> Contents | None:
        """What the lists show, once no operation is left to wait for."""
        contents = self._read()
        self._running = {write: running for write, running in self._running.items() if not contents.shows(write)}
        in_parallel(self._follow, [write for write, running in self._running.items() if _is_slow(running)])
        return None if self._running.keys() - self._refused.keys() else contents

    def _follow(self, write: Write) -> None:
        operation = self._running[write]
        if write in self._refused:
            return
        operation.asked = time.time()
        try:
            has_ended = self._api.has_ended(operation.id, write)
        except (CloudError, Transient) as error:
            self._attempts.accepted[_key(write)] -= 1
            self._refused[write] = self._judge(write, error)
            return
        if has_ended and time.time() - operation.sent >= _LOST:
            problem = Problem("not_read_back", f"The write to the {write} was accepted, but does not read back.")
            self._refused[write] = Refusal(problem, Retry.BUSY)

    def _judge(self, write: Write, error: CloudError | Transient) -> Refusal:
        """Raises what stops every name."""
        lasted = time.time() - self._attempts.refused_since.setdefault(_key(write), time.time())
        if isinstance(error, Transient):
            return self._put_off(write, error, lasted)
        if error.lacks_right and write.verb is Verb.DELETE:
            raise CloudError(f"{error} {DELETE_RIGHTS}", error.status, error.code)
        if error.lacks_right or error.status == 401:
            raise error
        may_be_lag = not error.is_protected and lasted < _LAG[write.verb]
        return Refusal(Problem("cloud_refused", str(error)), Retry.BUSY if may_be_lag else None)

    def _put_off(self, write: Write, error: Transient, lasted: float) -> Refusal:
        """The rate and the number of resources are refused alike. Only the words, or time, tell them apart."""
        is_quota = isinstance(error, Declined) and error.status == 429
        may_be_full = is_quota and write.verb is Verb.CREATE and not error.retry_after and "minute" not in str(error)
        is_over = lasted + error.retry_after > self._patience
        problem = (
            Problem("quota_exceeded", str(error), _MORE_QUOTA) if may_be_full else Problem(error.reason, str(error))
        )
        if may_be_full and (is_over or "quota limit" in str(error).lower()):
            return Refusal(problem)
        if is_over:
            later = f" Google asks to wait {error.retry_after:.0f} s." if error.retry_after else ""
            raise TimedOut(f"Gave up after {lasted:.0f} s. {error}{later}")
        refusal = Refusal(problem, Retry.BUSY, error.retry_after)
        if is_quota:
            self._throttled = refusal
        return refusal


def _may_have_been_made(error: CloudError | Transient) -> bool:
    """After a lost reply or a server's fault."""
    return not isinstance(error, (CloudError, Declined)) or error.status >= 500


def _is_slow(operation: _Operation) -> bool:
    return time.time() - operation.asked >= _USUAL


def _key(write: Write) -> str:
    return f"{write.action} {write.uses}"
