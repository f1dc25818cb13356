"""Waits that do not follow wait_timeout as the others do."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from ._task import WRITE_TIMEOUT, Task
from ._wait import wait_for

S = TypeVar("S")


@contextmanager
def patience_for_undo(task: Task) -> Iterator[None]:
    """For writes that leave a site down if they stop half way: a short wait_timeout does not apply in the block."""
    given = task.params.get("wait_timeout")
    task.params["wait_timeout"] = max(task.timeout(), WRITE_TIMEOUT)
    try:
        yield
    finally:
        task.params["wait_timeout"] = given


def when_idle(task: Task, read: Callable[[], S], is_busy: Callable[[S], bool], what: str) -> S:
    """Read a resource once no update of it is in progress. Check mode does not wait."""

    def idle() -> S | None:
        resource = read()
        return None if is_busy(resource) and not task.check_mode else resource

    return wait_for(idle, f"an update of {what} to finish", task.timeout())
