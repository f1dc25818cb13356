"""The one waiter, the one loop for repeating a call, and the one for writing a resource that others write too."""

from __future__ import annotations

import itertools
import math
import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Generic, TypeVar

from ._errors import Conflict, Failure, TimedOut, Transient
from ._pace import Pace
from ._task import Task
from ._trace import trace

S = TypeVar("S")
P = TypeVar("P")

PATIENCE = 120  # seconds, where the task has no wait_timeout

_LEAST_PATIENCE = 5  # wait_timeout: 0 asks not to wait for the cloud's work, not to fail at its first fault
_LEAST_TRIES = 11
_LONGEST_PAUSE = 8
_ACCEPTED_WRITES = 3
_WORKERS = 10  # the size of requests' connection pool

_turns, _last_turn = threading.Lock(), [0.0]


def polls(timeout: float, longest_pause: float = 2.0) -> Iterator[float]:
    """Yield the seconds elapsed: 0 at once, then after growing pauses, and a last time at the deadline."""
    start = time.monotonic()
    pause = longest_pause / 8
    yield 0.0
    while (left := start + timeout - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 2, longest_pause)
        yield time.monotonic() - start


def wait_for(probe: Callable[[], S | None], what: str, timeout: float, longest_pause: float = 2.0) -> S:
    """Return the first answer of `probe` that is not None. `what` completes "waiting for ..."."""
    for _elapsed in polls(timeout, longest_pause):
        if (answer := probe()) is not None:
            return answer
    raise TimedOut(f"Gave up after {timeout:.0f} s waiting for {what}. Run again, or raise wait_timeout.")


def patiently(task: Task, call: Callable[[], S], seconds: float | None = None, pace: Pace | None = None) -> S:
    """Repeat a call that is safe to repeat through throttling, server faults and lost replies.

    It goes on for `seconds`, by default the task's wait_timeout, and then raises the last Transient. With a `pace`,
    each try waits for its turn.
    """
    start = time.monotonic()
    deadline = start + max(task.timeout(PATIENCE) if seconds is None else seconds, _LEAST_PATIENCE)
    for setbacks in itertools.count():
        try:
            return pace.send(call, deadline) if pace else call()
        except Conflict:
            raise
        except Transient as error:
            last = error
        left, owed = max(deadline - time.monotonic(), 0), _LEAST_TRIES - 1 - setbacks
        if last.retry_after > left or (not left and owed <= 0):
            break
        if last.retry_after and setbacks and not pace:
            _take_turn(last.retry_after, deadline)
        else:
            time.sleep(last.retry_after or min(_backoff(setbacks), left / max(owed, 1)))
    lasted = f" This went on for {time.monotonic() - start:.0f} s." if setbacks else ""
    raise Transient(f"{last}{lasted} {_when_to_retry(last)}", last.retry_after)


def _take_turn(pause: float, deadline: float) -> None:
    """Threads that are throttled again share the quota with other runs, so they come back a second apart."""
    with _turns:
        now = time.monotonic()
        recent = min(_last_turn[0], now + pause + _WORKERS)
        _last_turn[0] = turn = min(max(now + pause, recent + 1), deadline)
    time.sleep(max(turn - now, 0))


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a reply's Retry-After asks for, as a number or as a date. 0 if it asks for none."""
    text = headers.get("Retry-After", "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    date = parsedate_tz(text)
    return max(mktime_tz(date) - time.time(), 0) if date else 0


def _backoff(setbacks: int) -> float:
    """With jitter, so that rival runs stop colliding."""
    return random.uniform(0.5, 1.0) * min(1 << setbacks, _LONGEST_PAUSE)


def _when_to_retry(error: Transient) -> str:
    if error.retry_after <= _LONGEST_PAUSE:
        return "Run again later."
    return f"The cloud asks for a pause of {math.ceil(error.retry_after)} s, more than is left: run again after that."


def in_parallel(work: Callable[[S], P], items: Iterable[S], workers: int = _WORKERS) -> list[P]:
    def traced(item: S) -> P:
        with trace.own_thread():
            return work(item)

    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(traced, items))


@dataclass(frozen=True)
class Converged(Generic[S, P]):
    before: S
    plan: P | None  # the plan for `before`: what changed, or in check mode what would
    after: S  # read back; in check mode the same as `before`


def converge(
    task: Task,
    what: str,
    read: Callable[[], S],
    plan: Callable[[S], P | None],
    write: Callable[[S, P], None],
    timeout: int | None = None,
    just_read: S | None = None,
) -> Converged[S, P]:
    """Read, plan and write until a fresh read leaves nothing to do, which `plan` says with None.

    `read` waits out any update in progress (except in check mode). `plan` is pure, so the write follows the read at
    once. `write` sends it once, waits for it to finish, and raises Transient for whatever a fresh read may cure.
    `just_read` takes the place of the first read, where one write follows the read-back of another.
    """
    before = observed = read() if just_read is None else just_read
    first = change = plan(observed)
    if task.check_mode:
        task.changed |= first is not None
        return Converged(before, first, before)
    timeout = task.timeout() if timeout is None else timeout
    deadline = time.monotonic() + timeout
    accepted = setbacks = 0
    while change is not None:
        if accepted == _ACCEPTED_WRITES:
            raise Failure(
                "not_read_back",
                f"{accepted} writes to {what} were accepted, but the change does not read back. "
                "Check whether something else keeps writing to it, then run again.",
            )
        was_changed, task.changed = task.changed, True
        try:
            write(observed, change)
            accepted += 1
        except Transient as error:
            pause = error.retry_after or _backoff(setbacks)
            setbacks += 1
            if time.monotonic() + pause > deadline:
                cause = f"{str(error).removesuffix(' ' + _when_to_retry(error))} {_when_to_retry(error)}"
                raise TimedOut(f"Could not write {what} within {timeout} s. {cause}") from None
            time.sleep(pause)
        except Failure as error:
            refused = 400 <= getattr(error, "status", 0) < 500
            task.changed = was_changed or not refused
            raise
        observed = read()
        change = plan(observed)
    return Converged(before, first, observed)
