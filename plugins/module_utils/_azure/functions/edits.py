"""What to change in an app's settings and sticky names. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..._task import Json
from ..arm import same_id
from .options import CONTENT_SHARE, Setting
from .references import (
    Kind,
    kind_of,
    looks_like_reference,
    name_of,
    parse_reference,
    spell,
)
from .status import ReferenceStatus, Status

Edits = dict[str, "str | None"]  # by label; None removes it

CONTENT_CONNECTION = "WEBSITE_CONTENTAZUREFILECONNECTIONSTRING"
SKIP_CHECK = "WEBSITE_SKIP_CONTENTSHARE_VALIDATION"

_STICKY_LISTS = {Kind.SETTINGS: "appSettingNames", Kind.CONNECTIONS: "connectionStringNames"}


def value_of(settings: Mapping[str, str], name: str) -> str | None:
    """The value of a setting, or None if there is none. Azure ignores the letter case of a name."""
    return next((value or "" for key, value in settings.items() if key.lower() == name.lower()), None)


def edited(settings: Mapping[str, str], edits: Mapping[str, str | None]) -> dict[str, str]:
    """`settings` after `edits`. A name that is there keeps its spelling and its place."""
    spelling = {name.lower(): name for name in settings}
    result = dict(settings)
    for name, value in edits.items():
        key = spelling.get(name.lower(), name)
        if value is None:
            result.pop(key, None)
        else:
            result[key] = value
    return result


def edited_connections(held: Json, edits: Mapping[str, str | None], types: Mapping[str, str]) -> Json:
    """Azure's list of connection strings after `edits`. The app finds one by its type too, so it keeps that."""
    spelling = {name.lower(): name for name in held}
    result = dict(held)
    for label, value in edits.items():
        name = spelling.get(name_of(label).lower(), name_of(label))
        if value is None:
            result.pop(name, None)
        else:
            old = held.get(name) or {"type": "Custom"}
            kind = types.get(label, old["type"])
            result[name] = {**old, "value": value, "type": old["type"] if same_id(kind, old["type"]) else kind}
    return result


def plan_references(
    wanted: Sequence[Setting],
    settings: Mapping[str, str],
    statuses: Mapping[str, ReferenceStatus] | None,
    suffix: str,
    flex: bool,
) -> Edits:
    """The edits that make each wanted setting refer to its secret."""
    edits: Edits = {}
    for setting in wanted:
        if _must_be_written(setting, value_of(settings, setting.name), statuses, suffix):
            edits[setting.name] = setting.text
    if touches_content_share(edits) and not flex and value_of(settings, SKIP_CHECK) != "1":
        edits[SKIP_CHECK] = "1"
    return edits


def _must_be_written(
    setting: Setting, value: str | None, statuses: Mapping[str, ReferenceStatus] | None, suffix: str
) -> bool:
    """Another spelling of the same secret is left, unless it is an undocumented one that Azure does not resolve."""
    held = parse_reference(value, suffix)
    if held is None or held != setting.secret:
        return True
    is_documented = value in (spell(held), spell(held, by_name=True))
    if is_documented or statuses is None:
        return False
    status = statuses.get(setting.name.lower())
    return status is None or status.status not in (Status.RESOLVED, Status.INITIALIZED)


def touches_content_share(labels: Iterable[str]) -> bool:
    """Whether a write of these settings makes Azure check the app's file share."""
    return any(label.upper() in (CONTENT_CONNECTION, CONTENT_SHARE) for label in labels)


def plan_sticky(lists: Json, wishes: Mapping[str, bool]) -> Json | None:
    """Azure's lists of sticky names after `wishes`; None when they are right. The write replaces all three."""
    after = dict(lists)
    for label, sticky in wishes.items():
        if sticky == is_sticky(after, label):
            continue
        key, name = _STICKY_LISTS[kind_of(label)], name_of(label)
        others = [held for held in after.get(key) or () if held.lower() != name.lower()]
        after[key] = [*others, name] if sticky else others
    return None if after == lists else after


def is_sticky(lists: Json, label: str) -> bool:
    names = lists.get(_STICKY_LISTS[kind_of(label)]) or ()
    return name_of(label).lower() in map(str.lower, names)


def shown(settings: Mapping[str, str], names: Iterable[str], suffix: str) -> dict[str, str]:
    """The named settings, for a diff. Nothing but a well-formed reference is shown as it is."""
    values = {name: value for name in names if (value := value_of(settings, name)) is not None}
    return {
        name: value if parse_reference(value, suffix) or (name, value) == (SKIP_CHECK, "1") else _placeholder(value)
        for name, value in values.items()
    }


def _placeholder(value: str) -> str:
    return "(a malformed reference, not shown)" if looks_like_reference(value) else "(a value, not shown)"
