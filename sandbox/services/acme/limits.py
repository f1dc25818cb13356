"""Let's Encrypt's rate limits. Each is a bucket that refills evenly over its period, at the scenario's time scale."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Literal

from ...service import Surroundings
from .model import DAY, HOUR
from .problems import Problem

LimitName = Literal["accounts", "orders", "failed_proofs", "per_domain", "per_name_set"]


@dataclass(frozen=True)
class _Limit:
    production: int
    staging: int
    period: int
    words: str


_LIMITS: dict[LimitName, _Limit] = {
    "accounts": _Limit(10, 50, 3 * HOUR, "new registrations ({size}) from this IP address"),
    "orders": _Limit(300, 1500, 3 * HOUR, "new orders ({size}) from this account"),
    "failed_proofs": _Limit(5, 200, HOUR, 'failed authorizations ({size}) for "{subject}"'),
    "per_domain": _Limit(50, 30000, 7 * DAY, 'certificates ({size}) already issued for "{subject}"'),
    "per_name_set": _Limit(5, 30000, 7 * DAY, "certificates ({size}) already issued for this exact set of identifiers"),
}


class Limits:
    """A bucket is known by its limit, its subject (such as a domain) and, where it is an account's own, the account."""

    def __init__(self, world: Surroundings, staging: bool) -> None:
        self._world = world
        self.sizes = {name: limit.staging if staging else limit.production for name, limit in _LIMITS.items()}
        self._spent: dict[tuple[LimitName, str, str], tuple[float, float]] = {}  # how much, and as of when

    def check(self, name: LimitName, subject: str = "", account: str = "") -> None:
        """Refuse if the bucket is empty."""
        limit, size = _LIMITS[name], self.sizes[name]
        excess = self._used(name, subject, account) + 1 - size
        if excess <= 1e-9:
            return
        wait = math.ceil(excess * self._world.seconds(limit.period) / max(size, 1))
        moment = datetime.fromtimestamp(self._world.now() + wait, timezone.utc).strftime("%Y-%m-%d %H:%M:%S UTC")
        what = limit.words.format(size=size, subject=subject)
        detail = f"too many {what} in the last {limit.period // HOUR}h0m0s, retry after {moment}"
        raise Problem("rateLimited", detail, headers={"Retry-After": str(wait)})

    def spend(self, name: LimitName, subject: str = "", account: str = "") -> None:
        used = min(self._used(name, subject, account) + 1, self.sizes[name])
        self._spent[name, subject, account] = used, self._world.now()

    def _used(self, name: LimitName, subject: str, account: str) -> float:
        now, period = self._world.now(), self._world.seconds(_LIMITS[name].period)
        used, since = self._spent.get((name, subject, account), (0, now))
        return max(0, used - (now - since) / period * self.sizes[name]) if period else 0
