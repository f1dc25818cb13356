"""What a run that sets references knows before its first write: the options, the app as it was read, and the plan."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ..._task import Task
from ..arm import same_id
from .api import FunctionApp, types_in, values_in
from .forecast import Vaults
from .identity import WAY_BACK, identity_id
from .model import SYSTEM
from .options import Options, Setting
from .plan import Observed, Plan, plan_run
from .references import Kind
from .status import ReferenceStatus, connection_statuses, read_statuses, status_of


@dataclass(frozen=True)
class Job:
    task: Task
    app: FunctionApp
    options: Options
    wanted: list[Setting]
    seen: Observed
    plan: Plan
    vaults: Vaults

    @classmethod
    def read(cls, task: Task, app: FunctionApp, options: Options, wanted: list[Setting]) -> Job:
        identity = identity_id(options.identity, app) if options.identity else None
        seen = _observe(app, wanted, identity, options.verify)
        plan = plan_run(wanted, identity, options.grant, seen, app.suffix, options.allowed)
        return cls(task, app, options, wanted, seen, plan, Vaults(app.arm))

    @property
    def labels(self) -> list[str]:
        return [setting.name for setting in self.wanted]

    @property
    def answers(self) -> list[ReferenceStatus]:
        """What Azure said of each wanted reference when the run began."""
        return [status_of(setting, self.seen.statuses or {}) for setting in self.wanted]

    @property
    def down(self) -> list[str]:
        """The labels of the wanted references that are in place, and don't resolve."""
        return [answer.label for answer in self.answers if answer.failed]

    @property
    def needs_proof(self) -> bool:
        identity = self.plan.identity
        identity_changes = identity.attach or identity.switch or identity.way_back is not None
        may_try_again = self.options.refresh or self.options.patience > 0
        retries = bool(self.down) and may_try_again
        return self.options.verify and (bool(self.plan.edits) or identity_changes or retries)

    @property
    def refetches(self) -> bool:
        """Whether the run will make Azure fetch every reference again."""
        return self.needs_proof or bool(self.plan.leftovers) or self.options.refresh

    @cached_property
    def principal(self) -> str | None:
        """The principal id of the wanted identity. None if it is yet to be made, or if we may not read it."""
        identity = self.plan.identity.wanted
        if self.seen.site.has(identity) or identity == SYSTEM:
            return self.seen.site.principal(identity)
        return self.app.principal_of(identity)


def _observe(app: FunctionApp, wanted: list[Setting], identity: str | None, verify: bool) -> Observed:
    """Read only what this run needs."""
    site, settings = app.site(), app.config(Kind.SETTINGS)
    connections = app.config(Kind.CONNECTIONS) if Kind.CONNECTIONS in app.kinds else {}
    sets_marks = not site.slotless and any(setting.sticky is not None for setting in wanted)
    switches = identity is not None and not same_id(identity, site.reference_identity)
    identity_changes = switches or WAY_BACK in settings
    return Observed(
        site=site,
        settings={**settings, **values_in(Kind.CONNECTIONS, connections)},
        sticky=app.sticky() if sets_marks else {},
        statuses=read_statuses(app) if verify else None,
        connections=connection_statuses(app) if verify and identity_changes else (),
        types=types_in(connections),
    )
