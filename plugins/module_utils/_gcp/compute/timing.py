"""How much of settle_time and drain_time is still to pass. Only what this run saw, or the cloud proves, counts."""

from __future__ import annotations

import time
from collections.abc import Iterable
from functools import cached_property

from .api import Compute
from .options import Wanted
from .plan import Plan
from .steps import Note

# Google's authorities start a certificate's validity up to an hour before they issue it; ACTIVE follows the issue.
BACKDATING = 3600 + 900
LONGEST_SPREAD = 1800 + 600  # Google's figures for an ACTIVE certificate, and then for a change to a proxy

_LONGEST_ISSUE = 86400  # for a certificate that shows no dates


class Timing:
    def __init__(self, compute: Compute, wanted: Wanted, waits: bool, note: Note) -> None:
        self._compute, self._waits, self._note = compute, waits, note
        self._settle, self._drain = wanted.settle_time, wanted.drain_time

    def since(self, state: str) -> float:
        """Seconds since `state` was first seen, which may be now."""
        now = time.time()
        return now - self._note.first_seen.setdefault(state, now)

    def end(self, state: str) -> None:
        """If it comes again, it is timed afresh."""
        self._note.first_seen.pop(state, None)

    def take_in(self, plan: Plan) -> None:
        """Note the states that a fresh plan shows."""
        is_in_service = plan.attached and plan.target is not None and plan.target.issued
        if plan.name and not is_in_service:
            self.end(f"served {plan.target.id if plan.target else ''}")
            self._note.arriving = plan.name
        for name in (*plan.stale, *plan.outgoing):
            if set(plan.resources.users(name)) & set(plan.proxies):
                self.end(f"detached {name}")
                self._note.detaching.add(name)
            elif self.detached_in_this_run(name):
                self.since(f"detached {name}")

    def detached_in_this_run(self, name: str) -> bool:
        return name in self._note.detaching

    def arrived(self, plan: Plan) -> bool:
        """Whether this run saw the target come into service."""
        return self._note.arriving == plan.name

    def may_be_unsettled(self, plan: Plan) -> bool:
        """Whether a run that was cut short, or did not wait, may have left the target on its way to the front ends."""
        leaves_it_time = self._settle > 0 or not self._waits
        return leaves_it_time and self.may_be_spreading(plan)

    def may_be_spreading(self, plan: Plan) -> bool:
        """Whether Google's own figures still allow that a front end lacks the target."""
        if not (target := plan.target):
            return False
        issued_by = target.created + _LONGEST_ISSUE if target.valid_from is None else target.valid_from + BACKDATING
        young = self.arrived(plan) or time.time() < issued_by + LONGEST_SPREAD
        return young and self.since(f"served {target.id}") < LONGEST_SPREAD

    def settle_left(self, plan: Plan) -> float:
        """For a target that is ACTIVE and on every proxy."""
        arrived = self.arrived(plan)
        must_settle = bool(plan.swap) or (arrived and self._waits)
        if not (plan.target and must_settle):
            return 0.0
        left = self._settle - self.since(f"served {plan.target.id}")
        if left > 0 and not arrived and plan.target.valid_from is not None:
            proved = max(plan.target.valid_from + BACKDATING, self._last_change(plan.swap) or 0)
            left = min(left, proved + self._settle - time.time())
        return max(left, 0.0)

    def drain_left(self, plan: Plan, name: str) -> float:
        """For an outgoing certificate that no proxy holds."""
        left = self._drain - self.since(f"detached {name}")
        if left > 0 and not self.detached_in_this_run(name):
            changed = self._last_change(plan.proxies)
            if changed is not None:
                left = min(left, changed + self._drain - time.time())
            elif not self._waits:  # all that is known is that an earlier run detached it
                left = 0
        return max(left, 0.0)

    @cached_property
    def _changes(self) -> dict[str, float] | None:
        return self._compute.last_changes(time.time(), max(self._settle, self._drain))

    def _last_change(self, proxies: Iterable[str]) -> float | None:
        return None if self._changes is None else max((self._changes.get(key, 0.0) for key in proxies), default=0.0)
