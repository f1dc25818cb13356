"""Spaces out a task's writes when they would use up a quota, which other runs and tools share."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from ._errors import Throttled

T = TypeVar("T")

_FIRST_GAP = 0.1  # seconds. Resource Manager takes ten writes a second
_WIDEST_GAP = 5.0
_SCARCE, _PLENTY = 20, 40  # writes left in the quota
# What the gap is multiplied by after a write.
_IF_REFUSED, _IF_SCARCE, _IF_ACCEPTED, _IF_PLENTY = 1.5, 1.2, 0.95, 0.8


class Pace:
    """The gap between the writes of a task's threads. There is none until the quota runs low, or a write is refused."""

    def __init__(self) -> None:
        self.left: int | None = None  # in the quota, as the cloud last said
        self._gap = 0.0
        self._last_sent = self._last_widened = 0.0
        self._queue, self._change = threading.Lock(), threading.Lock()

    def send(self, write: Callable[[], T], deadline: float) -> T:
        """Make the write in its turn, or at the `deadline` on the monotonic clock if that comes first."""
        sent = self._wait_for_turn(deadline)
        try:
            answer = write()
        except Throttled:
            self._widen(_IF_REFUSED, sent)
            raise
        if self.left is None:
            self._narrow(_IF_ACCEPTED)
        elif self.left < _SCARCE:
            self._widen(_IF_SCARCE, sent)
        elif self.left >= _PLENTY:
            self._narrow(_IF_PLENTY)
        return answer

    def _wait_for_turn(self, deadline: float) -> float:
        with self._queue:
            if (pause := min(self._last_sent + self._gap, deadline) - time.monotonic()) > 0:
                time.sleep(pause)
            self._last_sent = time.monotonic()
            return self._last_sent

    def _narrow(self, factor: float) -> None:
        with self._change:
            self._gap *= factor

    def _widen(self, factor: float, sent: float) -> None:
        """Writes that were under way together count as one."""
        with self._change:
            if sent > self._last_widened:
                self._gap = min(max(self._gap * factor, _FIRST_GAP), _WIDEST_GAP)
                self._last_widened = time.monotonic()
