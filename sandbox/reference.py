"""Writes docs/reference/scenarios.md from the services' own specs: `python -m sandbox.reference`.

A key's meaning is the comment beside it in the source, or the one above it.
"""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect as schema

from .world import SCENARIO_VERSION, _service_classes, _Settings

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "scenarios.md"

_INTRODUCTION = f"""# Scenario reference

Every key of a [sandbox](../sandbox.md) scenario, format {SCENARIO_VERSION}. An unknown key is refused.
This page is generated from the sandbox's schema: after a change to that, run `python -m sandbox.reference`.

`[]` in a path stands for each item of a list, and `*` for each value of a mapping."""
_PLAIN = {
    schema.StrType: "text",
    schema.IntType: "whole number",
    schema.FloatType: "number",
    schema.BoolType: "boolean",
    schema.NoneType: "null",
    schema.AnyType: "anything",
}
_SETTINGS = {
    "version": "The format. A file must give it",
    "time_scale": "What every delay is multiplied by; 1 at first",
    "delays": "Real seconds, by [name](#delays)",
    "switches": "On or off, by [name](#switches)",
}


def page() -> str:
    services = sorted(_service_classes(), key=lambda service: service.section)
    sections = {service.section: schema.type_info(service.spec) for service in services if service.spec}
    settings = schema.type_info(_Settings)
    assert isinstance(settings, schema.StructType)
    top = [(f"`{each.name}`", _kind(each.type, each.name), _SETTINGS.get(each.name, "")) for each in settings.fields]
    top += [
        (f"`{s.section}`", _kind(sections[s.section], s.section), _about(s) or _about(inspect.getmodule(s)))
        for s in services
        if s.spec
    ]
    blocks = [_INTRODUCTION, "## Top level", _table(("Key", "Type", "Meaning"), top)]
    for key, kind in [*((each.name, each.type) for each in settings.fields), *sections.items()]:
        blocks += _blocks(kind, key)
    delays = [(f"`{name}`", f"{seconds:g}", _comment(s, name)) for s in services for name, seconds in s.delays.items()]
    switches = [(f"`{name}`", meaning) for service in services for name, meaning in service.switches.items()]
    blocks += ["## Delays", _table(("Name", "Seconds", "Note"), sorted(set(delays)))]
    blocks += ["## Switches", "Each is off unless set.", _table(("Name", "When on"), sorted(set(switches)))]
    return "\n\n".join(blocks) + "\n"


def _blocks(kind: schema.Type, path: str) -> Iterator[str]:
    """A heading and a table for each mapping with fixed keys, at `path` or beneath it."""
    if isinstance(kind, schema.StructType):
        rows = [
            (f"`{key}`", _kind(each.type, f"{path}.{key}"), _default(each), _comment(kind.cls, each.name))
            for key, each in {each.encode_name: each for each in kind.fields}.items()
        ]
        yield from filter(None, (f"## `{path}`", _about(kind.cls), _table(("Key", "Type", "Default", "Note"), rows)))
        for each in kind.fields:
            yield from _blocks(each.type, f"{path}.{each.encode_name}")
    elif isinstance(kind, schema.ListType):
        yield from _blocks(kind.item_type, f"{path}[]")
    elif isinstance(kind, schema.DictType):
        yield from _blocks(kind.value_type, f"{path}.*")
    elif isinstance(kind, schema.UnionType):
        for member in kind.types:
            yield from _blocks(member, path)


def _kind(kind: schema.Type, path: str) -> str:
    if isinstance(kind, schema.StructType):
        return f"[mapping](#{re.sub(r'[^a-z0-9_]', '', path)})"
    if isinstance(kind, schema.ListType):
        return f"list of {_kind(kind.item_type, path)}"
    if isinstance(kind, schema.DictType):
        return f"names to {_kind(kind.value_type, path)}"
    if isinstance(kind, schema.UnionType):
        return " or ".join(sorted(_kind(member, path) for member in kind.types))
    if isinstance(kind, schema.LiteralType):
        return " or ".join(f"`{value}`" for value in sorted(kind.values, key=str))
    return _PLAIN.get(type(kind)) or type(kind).__name__.removesuffix("Type").lower()


def _default(field: schema.Field) -> str:
    if field.required:
        return "required"
    value: Any = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
    return "" if value is msgspec.NODEFAULT else f"`{json.dumps(msgspec.to_builtins(value))}`"


def _about(cls: object) -> str:
    return " ".join((vars(cls).get("__doc__") or "").partition("\n\n")[0].split())


def _comment(cls: type, key: str) -> str:
    """Of a field or of a delay, in the class or in one that it extends."""
    line = re.compile(rf'^(?P<above>(?: +# .*\n)*) +"?{key}"?: .*?(?:  # (?P<beside>.*))?$', re.MULTILINE)
    for owner in cls.__mro__:
        if owner.__module__.startswith(__package__) and (found := line.search(inspect.getsource(owner))):
            return found["beside"] or " ".join(found["above"].replace("# ", "").split())
    return ""


def _table(columns: tuple[str, ...], rows: list[Any]) -> str:
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (columns, ["---"] * len(columns), *rows))
    return "\n".join(f"| {line} |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
