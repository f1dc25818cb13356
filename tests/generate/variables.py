"""Writes docs/reference/variables.md from the roles' variables. Run `make generate`."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from tests.generate import roles

PAGE = roles.ROOT / "docs" / "reference" / "variables.md"
REQUIRED = "Required"
HEAD = """<!-- Written by `make generate`. To change it, see tests/generate/roles.py. -->

# Role variables

Put the role's name in front of each variable: `app` is `containerapp_https_app` in the role `containerapp_https`.
`ansible-doc -t role lastmile.cloud.<role>` shows the same, with each variable's type.
"""


def page() -> str:
    rows = {role: {name: _row(name, found) for name, found in roles.variables(role).items()} for role in roles.roles()}
    shared = _shared(rows)
    lines = [HEAD, ", ".join(f"[{role}](#{role})" for role in rows) + ".", ""]
    for role, by_name in rows.items():
        lines += [f"## {role}", "", *_table(row for name, row in by_name.items() if shared.get(name) != row)]
        if others := sorted(f"`{name}`" for name, row in by_name.items() if shared.get(name) == row):
            lines += [f"And these [shared variables](#shared-variables): {', '.join(others)}.", ""]
    lines += ["## Shared variables", "", *_table(shared[name] for name in sorted(shared))]
    return "\n".join(lines)


def _shared(rows: dict[str, dict[str, str]]) -> dict[str, str]:
    """By name, the row of each optional variable that reads the same in several roles."""
    counts = Counter(entry for by_name in rows.values() for entry in by_name.items())
    rarest_first = reversed(counts.most_common())
    return {name: row for (name, row), count in rarest_first if count > 1 and f"| {REQUIRED} |" not in row}


def _table(rows: Iterable[str]) -> list[str]:
    return ["| Variable | Default | Meaning |", "|---|---|---|", *rows, ""]


def _row(name: str, variable: dict[str, Any]) -> str:
    described = variable["description"]
    meaning = _as_markdown(described if isinstance(described, str) else " ".join(described))
    choices = [f"`{choice}`" for choice in variable.get("choices", ())]
    if not all(choice in meaning for choice in choices):
        meaning += f" One of {', '.join(choices)}."
    return f"| `{name}` | {_default(variable)} | {meaning} |"


def _default(variable: dict[str, Any]) -> str:
    if variable.get("required"):
        return REQUIRED
    default = variable.get("default")
    if default in (None, "", [], {}):
        return ""
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"


def _as_markdown(text: str) -> str:
    """From Ansible's markup, in which B(x) is bold and the other letters mark kinds of code."""
    text = re.sub(r"\bB\(([^)]*)\)", r"**\1**", text)
    text = re.sub(r"\bO\(([\w.]+)#module:(\w+)\)", r"C(\2) of M(\1)", text)
    text = re.sub(r"\b(?:RV|[CEMOUV])\(([^)]*)\)", r"`\1`", text)
    return text.replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
