"""Brings a gateway to a plan's goal: proves new secrets first, and takes back a write that does harm."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from ..._errors import Failure
from ..._https.options import RunOptions
from ..._https.visit import VISIT_SPEC
from ..._task import STATE_SPEC, TIMEOUT_SPEC, UNREADY_SPEC, Json, Task
from ..._trust import UNTRUSTED_SPEC
from ..._wait import converge
from ..arm import error_text
from ..vault_urls import parse_secret_url
from .api import GATEWAY_SPEC, GatewayApi
from .edits import Edit, as_diff, difference, reverse
from .guards import GUARD_SPEC, Consent, require_key_vault_support, require_writable
from .healing import edits_to_take_back
from .looks import Looks
from .model import Gateway
from .options import Site
from .plan import Plan, Planner, Unreadable
from .visitor import Visitor

COMMON_SPEC: Json = {
    **GATEWAY_SPEC,
    **GUARD_SPEC,
    **STATE_SPEC,
    **TIMEOUT_SPEC,
    **UNREADY_SPEC,
    **VISIT_SPEC,
    **UNTRUSTED_SPEC,
}

_FAILED_WRITES = 3  # Azure may name one bad secret at a time, and each try leaves a shared gateway Failed for a while


@dataclass(frozen=True)
class Applied:
    plan: Plan  # the last one. Its goal is the gateway as read back, or in check mode as predicted
    diff: tuple[Json, Json]


@dataclass(frozen=True)
class _Write:
    gateway: Gateway
    edits: list[Edit]
    proof: bool


class _LeftFailed(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__()
        self.error = error


def require_possible(task: Task, gateway: Gateway, plan: Plan, items: int) -> None:
    """Raise the refusal that a write of `items` things would meet, for a job that has other writes to make first."""
    if not task.options(RunOptions).absent:
        require_key_vault_support(gateway)
    if plan.goal != gateway:
        require_writable(gateway, task.options(Consent))
    if gateway.failed and (task.check_mode or not items):  # no write follows that could heal it
        raise found_failed(gateway, plan)


def found_failed(gateway: Gateway, plan: Plan) -> Failure:
    message = (
        f"Gateway {gateway.name} is in the state Failed, so its configuration may not be what it serves. "
        "Its activity log has the cause. Once that is cured, a run with state: present writes it again."
    )
    return Failure("gateway_failed", " ".join([message, *[problem.message for problem in plan.problems.values()][:3]]))


def apply(
    task: Task, api: GatewayApi, planner: Planner, items: int, sites: Sequence[Site] = (), visit_new: bool = True
) -> Applied:
    """Write what `planner` asks for its `items` things.

    Without `visit_new` the caller visits the names that nothing served before, and a wrong certificate stays on them.
    """
    return _Run(task, api, planner, items, sites, visit_new).finish()


class _Run:
    def __init__(
        self, task: Task, api: GatewayApi, planner: Planner, items: int, sites: Sequence[Site], visit_new: bool
    ) -> None:
        options = task.options(RunOptions)
        self._task, self._api, self._planner, self._items, self._sites = task, api, planner, items, sites
        self._present = not options.absent
        self._visits = self._present and options.visit and not task.check_mode
        self._visitor = Visitor(task, api)
        self._looks = Looks(task, self._visitor, visit_new)
        self._unreadable: dict[str, str] = {}
        self._first: Gateway | None = None
        self._proofs: list[Edit] = []
        self._unconfirmed: list[Edit] = []  # sent since the gateway was last seen provisioned
        self._sent: list[Edit] = []
        self._taking_back = False  # the next write is planned as if none had been sent
        self._look: Callable[[], bool | None] | None = None  # to make before the next write. True takes the others back

    def finish(self) -> Applied:
        after = self._converge()
        before = self._first or after
        whole = self._plan(before)
        diff = as_diff(before, difference(before, whole.goal))
        self._task.show_diff(*diff)
        plan = whole if self._task.check_mode or after is before else self._plan(after)
        for warning in (*whole.warnings, *plan.warnings):
            self._task.warn(warning)
        if after.failed:
            raise found_failed(after, plan)
        return Applied(plan, diff)

    def _plan(self, gateway: Gateway) -> Plan:
        return self._planner(gateway, self._unreadable, self._looks.rejected)

    def _converge(self) -> Gateway:
        """A look takes time, so the write that follows one starts from a fresh read."""
        api, failures = self._api, 0
        while True:
            try:
                with api.patiently() if self._taking_back or self._looks.has_served_names else nullcontext():
                    gateway = converge(self._task, api.what, self._read, self._next, self._write, api.timeout).after
            except _LeftFailed as failure:
                failures += 1
                self._recover(failure.error, is_last_try=failures == _FAILED_WRITES)
                continue
            self._taking_back = bool(self._look()) if self._look else self._looks.look_after(gateway)
            if not self._look and not self._taking_back:
                return gateway

    def _read(self) -> Gateway:
        gateway = self._api.read()
        if self._first is None:
            self._first = gateway
            if self._present and self._items:
                require_key_vault_support(gateway)
        if not gateway.failed:
            self._unconfirmed = []
        return gateway

    def _next(self, observed: Gateway) -> _Write | None:
        """The write that is due, unless a look must come first."""
        self._look = None
        write = self._taken_back(observed) if self._taking_back else self._forward(observed)
        if write:
            require_writable(observed, self._task.options(Consent))
        return write

    def _taken_back(self, observed: Gateway) -> _Write | None:
        return _write_of(observed, self._plan(reverse(observed, self._sent)).goal)

    def _forward(self, observed: Gateway) -> _Write | None:
        plan = self._plan(observed)
        if self._visits and self._looks.must_look_before(observed, plan.goal):
            require_writable(observed, self._task.options(Consent))
            self._look = lambda: self._looks.look_before(observed, plan.goal)
            return None
        unseen = self._looks.unseen(observed, plan.goal, self._unreadable) if self._visits else []
        with_proofs = self._looks.with_proof_listeners(plan.with_proofs(observed), unseen)
        if plan.proofs or with_proofs != observed:
            return _write_of(observed, with_proofs, proof=True)
        if unseen:
            self._look = lambda: self._looks.look_ahead(observed, unseen)
            return None
        has_sound_items = self._present and len(plan.problems) < self._items
        may_heal = bool(self._unconfirmed) or has_sound_items
        return _write_of(observed, plan.goal) if may_heal or plan.goal != observed else None

    def _write(self, observed: Gateway, write: _Write) -> None:
        (self._proofs if write.proof else self._unconfirmed).extend(write.edits)
        self._sent += write.edits
        if self._visits and not write.proof:
            self._looks.note_write(observed, write.gateway)
        error = self._api.put(write.gateway)
        self._taking_back = False
        if error is not None:
            raise _LeftFailed(error)

    def _recover(self, error: Json, is_last_try: bool) -> None:
        """Undo. Returns only if the error gives cause for another plan, such as one without a bad secret."""
        cause, blamed = error_text(error) or "Its activity log has the cause.", _secrets_blamed(error)
        edits = self._edits_to_undo(blamed)
        self._proofs, self._unconfirmed, self._look = [], [], None
        self._looks.forget_writes()
        try:
            with self._api.patiently():
                gateway = self._undo(edits)
        except Failure as undo_error:
            found = f"Our write left {self._api.what} Failed, and could not be undone."
            raise Failure("undo_failed", f"{found} {cause} The undo: {undo_error}") from None
        if not self._learn(gateway, blamed, is_last_try):
            raise self._gave_up(gateway, cause, was_undone=bool(edits))

    def _edits_to_undo(self, blamed: Unreadable) -> list[Edit]:
        edits = self._proofs + self._unconfirmed
        if not (self._first and self._first.failed):
            return edits
        if all(edit.new is None for edit in edits):
            edits = []  # removals are how a Failed gateway is cured, perhaps one at a time
        return edits_to_take_back(self._visitor, self._first, self._sites if self._visits else (), blamed) + edits

    def _learn(self, gateway: Gateway, blamed: Unreadable, is_last_try: bool) -> bool:
        """Note the secrets that Azure blamed. Returns whether the run can go on without them."""
        tried = self._forward(gateway), self._look is not None
        self._look = None
        self._unreadable.update(blamed)
        write = self._forward(gateway)
        if (write, self._look is not None) == tried:
            return False
        has_work_left = write is not None or self._look is not None
        return not is_last_try if has_work_left else not gateway.failed

    def _gave_up(self, gateway: Gateway, cause: str, was_undone: bool) -> Failure:
        was_failed = self._first is not None and self._first.failed
        how = "was already Failed, and a write did not heal it" if was_failed else "went Failed on our write"
        undone = " Our change was undone." if was_undone else ""
        state = "It is healthy again."
        if gateway.failed:
            state = "It is still Failed: cure the cause, or remove the site or certificate that has it, and run again."
        return Failure("gateway_failed", f"Gateway {gateway.name} {how}.{undone} {state} {cause}")

    def _undo(self, edits: list[Edit]) -> Gateway:
        def plan(observed: Gateway) -> Gateway | None:
            restored = reverse(observed, edits)
            return restored if difference(observed, restored) else None

        def write(_observed: Gateway, restored: Gateway) -> None:
            self._api.put(restored)  # the read that follows shows whether this healed it

        return converge(self._task, self._api.what, self._api.read, plan, write, self._api.timeout).after


def _write_of(observed: Gateway, target: Gateway, proof: bool = False) -> _Write | None:
    """A Failed gateway that holds what was asked for is written as it is: that heals it, or shows the cause."""
    edits = difference(observed, target)
    return _Write(target, edits, proof) if edits or observed.failed else None


def _secrets_blamed(error: Json) -> dict[str, str]:
    """The secrets whose URLs the error or one of its details holds, each with that detail's words."""
    blamed = {}
    for part in (error, *(error.get("details") or ())):
        for text in re.findall(r"https://[\w.:/-]+", part.get("message") or ""):
            if secret := parse_secret_url(text.rstrip(".:")):
                blamed[secret.url] = error_text(part)
    return blamed
