"""The CORS policy that a task asks for, and the one to store. A service brings its keys and its own rules."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass

from .._errors import BadInput, Failure
from .._names import MAX_REMOVALS, MAX_REMOVALS_SPEC, split_list
from .._origins import origin, origin_key
from .._problems import name_list
from .._task import STATE_SPEC, Json, Task

ORIGINS = "allowedOrigins"
CORS_SPEC: Json = {
    "allowed_origins": {"type": "list", "elements": "str"},
    "purge_origins": {"type": "bool", "default": True},
    "allow_credentials": {"type": "bool"},
    **MAX_REMOVALS_SPEC,
    **STATE_SPEC,
}

Keys = Mapping[str, str]  # a service's wire key for each option that it has

_MOST_ITEMS = 5000
_ANY_SITE = ("*", "null")  # any site can send null, from a sandboxed frame
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


def _token(text: str) -> str:
    if not _TOKEN.fullmatch(text):
        raise BadInput(f"{text[:100]!r} is not the name of an HTTP method or header. Give the name alone.")
    return text


# For each list: how an item is spelt when it is sent, and how two are compared.
_LISTS: dict[str, tuple[Callable[[str], str], Callable[[str], str]]] = {
    "allowed_origins": (origin, origin_key),
    "allowed_methods": (lambda text: _token(text).upper(), str.upper),
    "allowed_headers": (_token, str.lower),
    "expose_headers": (_token, str.lower),
}


@dataclass(frozen=True)
class _Options:
    state: str
    purge_origins: bool
    max_removals: int
    allowed_origins: list[str] | None = None
    allowed_methods: list[str] | None = None
    allowed_headers: list[str] | None = None
    expose_headers: list[str] | None = None
    max_age: int | None = None
    allow_credentials: bool | None = None


@dataclass(frozen=True)
class Set:
    values: Json  # by wire key, only those that the task names
    purge_origins: bool
    max_removals: int = MAX_REMOVALS


@dataclass(frozen=True)
class Remove:
    origins: frozenset[str] | None  # None for the whole policy


def wanted_by(task: Task, keys: Keys) -> Set | Remove:
    """What the task's options ask for."""
    options = task.options(_Options)
    given = {option: value for option, value in asdict(options).items() if option in keys and not _blank(value)}
    if options.state == "absent":
        return _removal(task, given)
    for option in given.keys() & _LISTS.keys():
        replaces_the_list = option != "allowed_origins" or options.purge_origins
        if replaces_the_list:
            task.refuse_null_entries(option)
        spell, comparable = _LISTS[option]
        given[option] = _unique(map(spell, _items(given[option])), comparable)
    if options.max_age is not None:
        given["max_age"] = _max_age(options.max_age)
    return Set({keys[option]: value for option, value in given.items()}, options.purge_origins, options.max_removals)


def _removal(task: Task, given: Json) -> Remove:
    if others := sorted(given.keys() - {"allowed_origins"}):
        raise BadInput(f"state: absent removes origins or the whole policy, so {others[0]} has no place in it.")
    listed = task.list_option("allowed_origins")
    return Remove(None if listed is None else frozenset(map(origin_key, _items(listed))))


def _max_age(seconds: int) -> int | None:
    if not -1 <= seconds < 2**31:
        raise BadInput(f"max_age is {seconds}; give seconds from 0 to {2**31 - 1}, or -1 to clear it.")
    return None if seconds == -1 else seconds


def target(wanted: Set | Remove, stored: Json | None, keys: Keys) -> Json | None:
    """The whole policy to store, or None for none. Keys that the task leaves out, known or not, keep their values."""
    policy = (stored or {}) | {keys[option]: value for option, value in as_options(stored or {}, keys).items()}
    if isinstance(wanted, Set):
        return policy | wanted.values | {ORIGINS: _origins_after(wanted, policy[ORIGINS])}
    if wanted.origins is None:
        return None
    kept = [held for held in policy[ORIGINS] if origin_key(held) not in wanted.origins]
    if kept == policy[ORIGINS]:
        return stored
    return policy | {ORIGINS: kept} if kept else None


def _origins_after(wanted: Set, held: list[str]) -> list[str]:
    origins: list[str] = wanted.values.get(ORIGINS, held)
    if not wanted.purge_origins:
        origins = _unique([*held, *origins], origin_key)  # a named one keeps its place, and takes our spelling
    if not origins:
        raise BadInput("A CORS policy needs an origin. Give allowed_origins, or use state: absent to have no policy.")
    return origins


def is_stored(policy: Json | None, stored: Json | None, keys: Keys) -> bool:
    """Whether there is nothing to write. An origin that is stored as no browser sends it does not count."""
    has_origins = set((policy or {}).get(ORIGINS) or ()) <= set((stored or {}).get(ORIGINS) or ())
    return has_origins and meaning(policy, keys) == meaning(stored, keys)


def refuse_unsafe(wanted: Set | Remove, stored: Json | None, policy: Json | None, keys: Keys) -> None:
    """Fail if writing `policy` over `stored` would let every site in, or looks like a list that was cut off."""
    if isinstance(wanted, Remove):
        return
    if danger := _open_with_credentials(policy, keys):
        raise BadInput(danger)
    kept = meaning(policy, keys)["allowed_origins"]
    dropped = sorted(set(meaning(stored, keys).get("allowed_origins", ())).difference(kept))
    if len(dropped) > wanted.max_removals:
        raise Failure(
            "purge_refused",
            f"allowed_origins leaves out {len(dropped)} of the app's origins ({name_list(dropped, 500)}), but "
            f"max_removals is {wanted.max_removals}. Nothing was changed. Check the list, then raise max_removals.",
        )


def _open_with_credentials(policy: Json | None, keys: Keys) -> str | None:
    """What to tell the user if the policy lets any site send credentials."""
    values = meaning(policy, keys)
    open_to_all = [sender for sender in _ANY_SITE if sender in values.get("allowed_origins", ())]
    if not open_to_all or not values["allow_credentials"]:
        return None
    return (
        f"The origin {open_to_all[0]} with credentials can let any site act as your signed-in users. "
        "List the origins, or set allow_credentials: false."
    )


def as_options(policy: Json, keys: Keys) -> Json:
    """With every option. Azure may read [] back as null, and refuses a null for credentials."""
    values = {option: policy.get(key) for option, key in keys.items()}
    lists = {option: values[option] or [] for option in _LISTS if option in keys}
    return values | lists | {"allow_credentials": bool(values["allow_credentials"])}


def meaning(policy: Json | None, keys: Keys) -> Json:
    """Equal for two policies that differ only in order and spelling."""
    values = as_options(policy, keys) if policy else {}
    return {
        option: sorted(set(map(_LISTS[option][1], value))) if option in _LISTS else value
        for option, value in values.items()
    }


def report(task: Task, before: Json | None, after: Json | None, keys: Keys) -> None:
    """The result, the diff, and the warnings that hold on every service."""
    task.result["cors"] = as_options(after, keys) if after else None
    task.show_diff(_shown(before, keys), _shown(after, keys))
    if danger := _open_with_credentials(after, keys):
        task.warn(danger)
    for stored in (after or {}).get(ORIGINS) or ():
        if stored == "null":
            task.warn("The origin null admits any sandboxed frame or local file, on any site.")
        elif stored != origin_key(stored):
            task.warn(
                f"The app holds the origin {stored}, but browsers send {origin_key(stored)}, so it may never match. "
                "List it in allowed_origins to have it respelt."
            )


def _shown(policy: Json | None, keys: Keys) -> Json:
    """For a diff, which shows origins as they are spelt."""
    return meaning(policy, keys) | {"allowed_origins": sorted(policy.get(ORIGINS) or ())} if policy else {}


def _blank(value: object) -> bool:
    """A blank variable or answer arrives as a list of blanks. It is an omitted option, where [] clears a list."""
    return value is None or (isinstance(value, list) and bool(value) and not split_list(value))


def _items(value: Iterable[object]) -> list[str]:
    items = split_list(value)
    if len(items) > _MOST_ITEMS:
        raise BadInput(f"A list has {len(items)} items; the limit is {_MOST_ITEMS}.")
    return items


def _unique(items: Iterable[str], comparable: Callable[[str], str]) -> list[str]:
    return list({comparable(item): item for item in items}.values())
