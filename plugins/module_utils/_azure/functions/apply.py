"""The job of functionapp_kv_settings: read, plan, then store, grant, prove and swap."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from ..._errors import BadInput, Failure
from ..._problems import summary
from ..._task import Json, Task
from ..._wait import converge
from ..arm import same_id
from ..vault_access import by_vault, open_vault, set_access
from . import identity as identities
from .api import FunctionApp, values_in
from .edits import Edits, cautions, edited, plan_sticky, shown, sticky_labels, value_of
from .identity import WAY_BACK
from .migrate import Vaults
from .neighbours import Neighbours, allowed_names
from .options import Setting, is_temporary, named_items, wanted_settings
from .plan import Observed, plan_run
from .proof import Proof, await_live, status_of, write_settings
from .references import CONNECTIONS, SETTINGS, in_app_configuration, label_of, looks_like_reference
from .status import ReferenceStatus, connection_statuses, read_statuses

_GRANT_WAIT = 600
_AS_IT_WAS = "The reference was already in place. Once the cause is cured, refresh: true makes Azure try again."


def manage_settings(task: Task) -> None:
    if (task.params["grant_wait"] or 0) < 0:
        raise BadInput(f"grant_wait is {task.params['grant_wait']}; give a number of seconds, 0 or more.")
    items = named_items(task.params)
    app = FunctionApp.of(task, (SETTINGS, CONNECTIONS) if task.params["connection_strings"] else (SETTINGS,))
    if task.params["state"] == "absent":
        _remove(task, app, [item["name"] for item in items])
    else:
        _Run(task, app, wanted_settings(items, app.suffix)).run()


def _sum_up(task: Task, app: FunctionApp, groups: Mapping[str, Sequence[str]]) -> None:
    opening = ("Would change" if task.check_mode else "Changed") if task.changed else "Nothing to change on"
    task.result["summary"] = f"{opening} {app.label}. {summary(groups)}".strip()


def _set_sticky(task: Task, app: FunctionApp, wishes: Mapping[str, bool]) -> None:
    if wishes:
        what = f"the sticky names of {app.name}"
        converge(
            task, what, app.sticky, lambda old: plan_sticky(old, wishes), lambda _old, new: app.replace_sticky(new)
        )


def _sticky_among(lists: Json, names: Sequence[str]) -> list[str]:
    held = {name.lower() for name in sticky_labels(lists)}
    return [name for name in names if name.lower() in held]


def _remove(task: Task, app: FunctionApp, names: list[str]) -> None:
    site, settings = app.site(), app.settings()
    # The way back from an unfinished change of identity is left for a run that can use it.
    leftovers = [name for name in settings if is_temporary(name) and name != WAY_BACK]
    sticky = [] if site.slotless else _sticky_among(app.sticky(), names)
    others = [other.settings() for other in app.family() if not same_id(other.id, app.id)] if sticky else []
    shared = [name for name in sticky if any(value_of(theirs, name) is not None for theirs in others)]
    task.result.update(references=[], ready=True)
    task.show_diff(
        {"settings": shown(settings, [*names, *leftovers], app.suffix), "sticky": sticky},
        {"settings": {}, "sticky": shared},
    )
    held = [name for name in names if value_of(settings, name) is not None]
    neighbours = Neighbours(task, app, site, names) if task.params["verify"] and (held or leftovers) else None
    if neighbours:
        neighbours.refuse_risk()
    with neighbours.watching() if neighbours else nullcontext():
        write_settings(task, app, dict.fromkeys([*held, *leftovers]))
        _set_sticky(task, app, {name: False for name in sticky if name not in shared})
        _sum_up(task, app, {"Removed": held})


class _Run:
    def __init__(self, task: Task, app: FunctionApp, wanted: list[Setting]) -> None:
        self.task, self.app, self.wanted = task, app, wanted
        options = task.params
        self.verify: bool = options["verify"]
        self.grant: bool = options["grant"]
        self.refresh: bool = options["refresh"]
        self.patience: int = options["grant_wait"] if options["grant_wait"] is not None else _GRANT_WAIT * self.grant
        identity = options["identity"] and identities.identity_id(options["identity"], app)
        site, settings = app.site(), app.config(SETTINGS)
        connections = app.config(CONNECTIONS) if CONNECTIONS in app.kinds else {}
        changing = WAY_BACK in settings or (identity and not same_id(identity, site.reference_identity))
        self.seen = Observed(
            site,
            {**settings, **values_in(CONNECTIONS, connections)},
            app.sticky() if not site.slotless and any(setting.sticky is not None for setting in wanted) else {},
            read_statuses(app) if self.verify else None,
            connection_statuses(app) if self.verify and changing else (),
            {label_of(CONNECTIONS, name): entry["type"] for name, entry in connections.items()},
        )
        self.plan = plan_run(wanted, identity, self.grant, self.seen, app.suffix, allowed_names(task))
        self.proof = Proof(task, app, [name for name in self.plan.leftovers if name != WAY_BACK])
        self.undo: Edits = {}
        self.granted: list[str] = []  # vaults
        self.cached = False  # whether a reference that is in use waits for this run's grant

    def run(self) -> None:
        task, plan = self.task, self.plan
        answers = [status_of(setting, self.seen.statuses or {}) for setting in self.wanted]
        self._describe(answers)
        self._require_identity()
        vaults = Vaults(task, self.app.arm)
        vaults.require(self.wanted, self.seen.settings, plan.moves)
        unstored = vaults.missing(plan.moves)
        down = [answer.label for answer in answers if not answer.resolved and not answer.pending]
        retry = bool(down and (self.refresh or self.patience))
        prove = self.verify and bool(plan.edits or plan.switch or plan.attach or plan.way_back or retry)
        neighbours = None
        if self.verify and (prove or plan.leftovers or self.refresh):
            neighbours = Neighbours(task, self.app, self.seen.site, [*plan.edits, *down])
            granting = [setting.name for setting in self.wanted] if self.grant and not plan.switch else []
            # An unfinished change of identity must be finished or undone, whatever the grants are.
            self.cached = WAY_BACK not in plan.leftovers and neighbours.refuse_risk(granting)
        if task.check_mode:
            task.changed = plan.changes or self.refresh or prove
            self._grant(self.seen.site.principal(plan.identity))
            if not task.changed:
                self._fail_on([answer for answer in answers if not answer.pending], _AS_IT_WAS)
            self._sum_up()
            return
        for move in unstored:
            vaults.store(move)
        with neighbours.watching() if neighbours else nullcontext():
            if prove and (self.wanted or plan.way_back):
                self._prove_and_swap()
            else:
                self._write_unproved(answers)
            self._sum_up()

    def _sum_up(self) -> None:
        plan, names = self.plan, [setting.name for setting in self.wanted]
        groups = {
            "Set to a reference": [name for name in names if name in plan.edits],
            "Value moved to the vault": [move.name for move in plan.moves],
            "Already a reference": [name for name in names if name not in plan.edits],
            "Made sticky": [name for name, sticky in plan.sticky.items() if sticky],
            "No longer sticky": [name for name, sticky in plan.sticky.items() if not sticky],
            "Identity": [plan.identity.rpartition("/")[2]] if plan.attach or plan.switch else [],
            "Granted access in": self.granted,
            "Fetched again": ["every reference"] if self.refresh else [],
        }
        _sum_up(self.task, self.app, groups)

    def _write_unproved(self, answers: list[ReferenceStatus]) -> None:
        task, plan = self.task, self.plan
        self._prepare()
        if plan.switch:
            identities.use(task, self.app, plan.identity)
        self._swap()
        if self.refresh and not (plan.edits or plan.leftovers):  # a write of settings refetches by itself
            task.changed = True
            self.app.refresh()
        if self.verify and self.wanted:
            if task.changed or any(answer.pending for answer in answers):
                answers = await_live(task, self.app, self.wanted, {})
            self._report(answers)
            self._fail_on(answers, _AS_IT_WAS)

    def _describe(self, answers: list[ReferenceStatus]) -> None:
        task, plan, seen = self.task, self.plan, self.seen
        names = [setting.name for setting in self.wanted]
        for caution in cautions(names, seen.settings, plan.edits, seen.site.flex):
            task.warn(caution)
        if seen.site.slotless and any(setting.sticky for setting in self.wanted):
            task.warn(f"The plan of {self.app.label} has no slots, so sticky is ignored.")
        if plan.switch and (unproved := [name for name, text in seen.settings.items() if in_app_configuration(text)]):
            task.warn(
                f"The identity also fetches the App Configuration references {', '.join(unproved)}, which are not "
                "proved. Let the new identity read their store first."
            )
        task.result.update(identity=plan.identity, principal_id=seen.site.principal(plan.identity))
        self._report(answers)

        def side(settings: Mapping[str, str], sticky: Json, types: Json, identity: str, attached: bool) -> Json:
            return {
                "settings": shown(settings, [*names, *plan.edits, *plan.leftovers], self.app.suffix),
                **({"types": types} if types else {}),
                "sticky": _sticky_among(sticky, names),
                "identity": identity if attached else None,
            }

        current = seen.site.reference_identity
        types = {label: value_of(seen.types, label) for label in plan.types}
        task.show_diff(
            side(seen.settings, seen.sticky, types, current, seen.site.has(current)),
            side(
                edited(seen.settings, {**plan.edits, **dict.fromkeys(plan.leftovers)}),
                plan_sticky(seen.sticky, plan.sticky) or seen.sticky,
                plan.types,
                plan.identity if plan.switch else current,
                plan.attach or seen.site.has(plan.identity),
            ),
        )

    def _report(self, answers: Sequence[ReferenceStatus], live: bool = True) -> None:
        self.task.result.update(
            references=[answer.result() for answer in answers] if self.verify else [],
            ready=live and self.verify and all(answer.resolved for answer in answers),
        )

    def _fail_on(self, answers: Sequence[ReferenceStatus], outcome: str) -> None:
        unresolved = sorted((each for each in answers if not each.resolved), key=lambda each: each.pending)
        try:
            self.task.fail_on({each.label: each.problem() for each in unresolved})
        except Failure as error:
            raise Failure(error.reason, f"{error}\n{outcome}".strip()) from None

    def _require_identity(self) -> None:
        """Without one nothing can resolve, which needs no restart to find out."""
        if not self.wanted or self.plan.attach or self.seen.site.has(self.plan.identity):
            return
        answers = [ReferenceStatus(setting.name, "MSINotEnabled", setting.secret) for setting in self.wanted]
        if self.task.check_mode or not self.verify:
            self.task.warn(answers[0].problem().message)
        else:
            self._report(answers)
            self._fail_on(answers, "Nothing was changed.")

    def _grant(self, principal: str | None) -> bool:
        if not self.grant or not principal:
            return False
        # A reference that is about to be replaced is in use until then, under the new identity too.
        secrets = [setting.secret for setting in (*self.wanted, *self.plan.in_use)]
        arm, whole_vault = self.app.arm, self.task.params["whole_vault"]
        vaults = [(open_vault(arm, vault), names) for vault, names in by_vault(secrets).items()]
        done = [set_access(self.task, arm, vault, principal, names, whole_vault=whole_vault) for vault, names in vaults]
        self.granted = [access.vault_id.rpartition("/")[2] for access in done if access.changed]
        return bool(self.granted)

    def _prepare(self) -> bool:
        """Attach the identity and let it read the secrets. True if that made a new grant."""
        if self.plan.attach:
            self.task.result["principal_id"] = identities.attach(self.task, self.app, self.plan.identity)
        granted = self._grant(self.task.result["principal_id"])
        if self.cached:  # a fetch before the grant acts would take the reference down
            time.sleep(self.patience)
        return granted

    def _prove_and_swap(self) -> None:
        task, app, plan = self.task, self.app, self.plan
        self.task.result["ready"] = False
        try:
            if plan.way_back:
                write_settings(task, app, {WAY_BACK: plan.way_back.text()})
            granted = self._prepare()
            if plan.switch:
                # The grant may also be a killed run's, or an earlier task's.
                recent = granted or WAY_BACK in plan.leftovers or not self.grant
                if plan.way_back and recent and not same_id(plan.identity, plan.way_back.identity):
                    # No API shows that a grant acts, and trying too early would take working references down.
                    time.sleep(self.patience)
                identities.use(task, app, plan.identity)
            answers = self.proof.run(self.wanted, 0 if plan.way_back and plan.switch else self.patience, plan.guarded)
            self._report(answers[: len(self.wanted)], live=False)
            self._fail_on(list({answer.label.lower(): answer for answer in answers}.values()), "")
            self._swap()
        except Failure as error:
            raise self._undone(error) from None
        answers = await_live(task, app, self.wanted, self.seen.statuses or {}, self._swap)
        self._report(answers)
        try:
            self._fail_on([answer for answer in answers if not answer.pending], "")
        except Failure as error:  # access ended between the proof and the swap
            self.undo = {name: value_of(self.seen.settings, name) for name in plan.edits}
            raise self._undone(error) from None
        self._fail_on(answers, "The references resolved under temporary names, so they were left in place.")

    def _swap(self) -> None:
        """A name is sticky before its reference is live, and until it is no longer."""
        plan = self.plan

        def still_as_stored(settings: Mapping[str, str]) -> None:
            for move in plan.moves:
                value = value_of(settings, move.name)
                if value and value != move.value and not looks_like_reference(value):
                    raise Failure(
                        "secret_conflict",
                        f"{move.name} got a new value after its old one was stored in {move.secret.url}. "
                        "Put the new value in the secret, then run again.",
                    )

        _set_sticky(self.task, self.app, {name: True for name, sticky in plan.sticky.items() if sticky})
        edits = {**plan.edits, **self.proof.removal()}
        if plan.way_back or WAY_BACK in plan.leftovers:
            edits[WAY_BACK] = None
        if edits:
            write_settings(self.task, self.app, edits, still_as_stored, plan.types)
        _set_sticky(self.task, self.app, {name: False for name, sticky in plan.sticky.items() if not sticky})

    def _undone(self, error: Failure) -> Failure:
        """Put the identity back and drop the temporary settings, and add the outcome to `error`."""
        task, app, plan = self.task, self.app, self.plan
        former = plan.way_back.identity if plan.way_back else self.seen.site.reference_identity
        outcome = "The earlier values were put back." if self.undo else "No live value was changed."
        try:
            if not same_id(former, plan.identity):
                identities.use(task, app, former)
                task.result.update(identity=former, principal_id=self.seen.site.principal(former))
                outcome += f" References are fetched by {former}, as before."
            settings = app.settings()
            ours = [name for name, text in plan.edits.items() if value_of(settings, name) == text]
            live = not self.undo and any(value_of(self.seen.settings, name) != plan.edits[name] for name in ours)
            if live:
                outcome = "The proved references are live; run again to finish."
            restored = {name: value for name, value in self.undo.items() if name in ours}
            types = {name: kind for name in restored if (kind := value_of(self.seen.types, name))}
            write_settings(task, app, {**restored, **self.proof.removal(), WAY_BACK: None}, types=types)
            if not live:
                _set_sticky(task, app, {name: not sticky for name, sticky in plan.sticky.items()})
            if not same_id(former, plan.identity):
                outcome += self._recovery()
        except Failure as second:
            outcome = f"Tidying up failed too, so run again: {second}"
        task.result.pop("diff", None)
        return Failure(error.reason, f"{error}\n{outcome}")

    def _recovery(self) -> str:
        """Read back the way back. A run that came before Azure's new answers would take the references for broken."""
        settings = self.app.settings()
        held = [setting for setting in self.plan.in_use if value_of(settings, setting.name) == setting.text]
        answers = await_live(self.task, self.app, held, read_statuses(self.app))
        down = [answer.label for answer in answers if not answer.resolved]
        return f" Even so, Azure does not yet say that {', '.join(down)} resolve." if down else ""
