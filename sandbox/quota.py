"""The two shapes of rate limit that the clouds document. Their windows follow the scenario's time scale."""

from __future__ import annotations

from collections import deque

from .service import Surroundings


class Bucket:
    def __init__(self, world: Surroundings, size: int, refill_per_second: float) -> None:
        self._world, self._size, self._rate = world, size, refill_per_second
        self.left, self._at = float(size), world.now()

    def take(self) -> float:
        """Spend one token and return 0, or return the seconds until there is one."""
        interval = self._world.seconds(1 / self._rate)
        refill = (self._world.now() - self._at) / interval if interval else self._size
        self.left, self._at = min(self._size, self.left + refill), self._world.now()
        if self.left < 1:
            return (1 - self.left) * interval
        self.left -= 1
        return 0.0


class PerMinute:
    def __init__(self, world: Surroundings, size: int) -> None:
        self._world, self._size = world, size
        self._ends: deque[float] = deque()

    def take(self) -> float:
        """As Bucket.take."""
        now = self._world.now()
        while self._ends and self._ends[0] <= now:
            self._ends.popleft()
        if len(self._ends) >= self._size:
            return self._ends[0] - now
        self._ends.append(now + self._world.seconds(60))
        return 0.0
