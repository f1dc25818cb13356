"""Everything that one run of functionapp_kv_settings will do, from what it read. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ..._task import Json
from ..arm import same_id
from .edits import Edits, is_sticky, plan_references, value_of
from .identity import WAY_BACK, WayBack
from .migrate import Move, plan_moves
from .model import Site
from .options import Setting, is_temporary
from .references import is_among, parse_reference, spell
from .status import ReferenceStatus


@dataclass(frozen=True)
class Observed:
    site: Site
    settings: dict[str, str]  # by label
    sticky: Json
    statuses: dict[str, ReferenceStatus] | None  # not read with verify: false
    connections: Sequence[ReferenceStatus] = ()  # read only for a change of identity
    types: Mapping[str, str] = field(default_factory=dict)  # of the connection strings, by label


@dataclass(frozen=True)
class IdentityPlan:
    """What happens to the identity that fetches every reference."""

    wanted: str
    attach: bool  # the app does not have it yet
    switch: bool  # another one fetches the references today
    way_back: WayBack | None  # set while the identity changes under references that resolve
    in_use: list[Setting]  # those references

    @property
    def is_untried(self) -> bool:
        """Whether working references pass to an identity that has not fetched them before."""
        return self.switch and self.way_back is not None and not same_id(self.wanted, self.way_back.identity)


@dataclass(frozen=True)
class Plan:
    edits: Edits
    types: dict[str, str]  # of the connection strings among them, where one was given
    leftovers: list[str]  # a killed run's temporary settings
    sticky: dict[str, bool]  # only the marks that are wrong
    moves: list[Move]
    identity: IdentityPlan
    guarded: list[Setting]  # the references in use that must resolve under the new identity, and that stay

    @property
    def changes(self) -> bool:
        return bool(self.edits or self.leftovers or self.sticky or self.identity.attach or self.identity.switch)

    def marks(self, sticky: bool) -> dict[str, bool]:
        """The sticky marks to set, or those to clear."""
        return {label: wish for label, wish in self.sticky.items() if wish == sticky}

    @property
    def resumes_switch(self) -> bool:
        """Whether a run was killed while it changed the identity."""
        return WAY_BACK in self.leftovers


def plan_run(
    wanted: Sequence[Setting],
    identity: str | None,
    grant: bool,
    seen: Observed,
    suffix: str,
    allowed: Collection[str] = (),
) -> Plan:
    """The plan that leads from `seen` to `wanted`. `allowed` has the lower-case names that may stop resolving."""
    types = {setting.name: setting.type for setting in wanted if setting.type}
    edits = plan_references(wanted, seen.settings, seen.statuses, suffix, seen.site.flex)
    for label in _retyped(types, seen):
        edits.setdefault(label, value_of(seen.settings, label))
    identity_plan = _plan_identity(identity, grant and bool(wanted), seen, suffix)
    replaced = {label.lower() for label in edits}
    staying = [setting for setting in identity_plan.in_use if setting.name.lower() not in replaced]
    return Plan(
        edits=edits,
        types=types,
        leftovers=_leftovers(seen, identity),
        sticky=_wrong_marks(wanted, seen),
        moves=plan_moves(wanted, seen.settings),
        identity=identity_plan,
        guarded=[setting for setting in staying if not is_among(setting.name, allowed)],
    )


def _retyped(types: Mapping[str, str], seen: Observed) -> list[str]:
    """The connection strings that have another type than the one given."""
    return [label for label, wanted in types.items() if not same_id(value_of(seen.types, label), wanted)]


def _wrong_marks(wanted: Sequence[Setting], seen: Observed) -> dict[str, bool]:
    if seen.site.slotless:
        return {}
    wishes = {setting.name: setting.sticky for setting in wanted if setting.sticky is not None}
    return {label: sticky for label, sticky in wishes.items() if sticky != is_sticky(seen.sticky, label)}


def _leftovers(seen: Observed, identity: str | None) -> list[str]:
    """The temporary settings to drop. A run that proves nothing and chooses no identity leaves a way back."""
    temporary = [name for name in seen.settings if is_temporary(name)]
    settles_identity = seen.statuses is not None or identity is not None
    if not settles_identity and WayBack.find(seen.site, seen.settings):
        return [name for name in temporary if name != WAY_BACK]
    return temporary


def _plan_identity(chosen: str | None, grants: bool, seen: Observed, suffix: str) -> IdentityPlan:
    current = seen.site.reference_identity
    wanted = chosen or current
    switch = not same_id(wanted, current)
    is_needed = chosen is not None or grants
    references = _references(seen, suffix)
    way_back = _way_back(seen, switch, references)
    worked = way_back.resolved if way_back else []
    return IdentityPlan(
        wanted=wanted,
        attach=is_needed and not seen.site.has(wanted),
        switch=switch,
        way_back=way_back,
        in_use=[reference for reference in references if reference.name in worked],
    )


def _way_back(seen: Observed, switch: bool, references: Sequence[Setting]) -> WayBack | None:
    """A killed run's way back, or a new one if the identity changes under references that work."""
    if seen.statuses is None:
        return None
    if stored := WayBack.find(seen.site, seen.settings):
        return stored
    current = seen.site.reference_identity
    statuses = {status.label.lower(): status for status in seen.connections} | seen.statuses
    failed = {key for key, status in statuses.items() if status.failed}
    working = [reference.name for reference in references if reference.name.lower() not in failed]
    if switch and working and seen.site.has(current):
        return WayBack(seen.site.id, current, working)
    return None


def _references(seen: Observed, suffix: str) -> list[Setting]:
    """Every reference of the app. Connection strings whose values were not read are known by their statuses."""
    references = []
    for label, text in seen.settings.items():
        secret = parse_reference(text, suffix)
        if secret and not is_temporary(label):
            references.append(Setting(label, secret, text))
    for status in seen.connections:
        if status.secret and status.label not in seen.settings:
            references.append(Setting(status.label, status.secret, spell(status.secret)))
    return references
