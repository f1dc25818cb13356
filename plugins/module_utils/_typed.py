"""Turns JSON into typed dataclasses and back: a task's options, and what a role keeps from one pass to the next."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

T = TypeVar("T")

_field_types: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def from_json(kind: type[T], values: Mapping[str, Any]) -> T:
    """The dataclass `kind`, filled from the keys that have its fields' names. A missing or null key keeps the default.

    A field may be a scalar, an enum, a dataclass, `X | None`, or a list, set, tuple or dict of those.
    """
    types = _field_types(kind)
    given = [name for name in types if values.get(name) is not None]
    return kind(**{name: _convert(types[name], values[name]) for name in given})


def to_json(value: Any) -> Any:
    """What `from_json` reads back."""
    if is_dataclass(value):
        return {each.name: to_json(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [to_json(item) for item in value]
    return value


def _convert(kind: Any, value: Any) -> Any:
    container, parts = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if container is UnionType:
        return _convert(next(part for part in parts if part is not NoneType), value)
    if container is dict:
        return {key: _convert(parts[1], item) for key, item in value.items()}
    if container in (list, tuple, set, frozenset):
        return container(_convert(parts[0], item) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        return from_json(kind, value)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(value)
    return value
