"""Writes docs/reference/reasons.md from the table in plugins/module_utils/_reasons.py. Run `make generate`."""

from pathlib import Path

from ansible_collections.lastmile.cloud.plugins.module_utils._reasons import BY_SUBJECT

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "reasons.md"
HEAD = """<!-- Written by `make generate` from plugins/module_utils/_reasons.py. -->

# Reason codes

A failed task has a `reason`. So has each name or item in a result, and each finding of the audit. Test for the code
in your playbooks, and read the message beside it: that has the exact record or right that is needed.
`on_unready: report` turns off only the failures that are about one item.
"""


def page():
    lines = [HEAD]
    for subject, reasons in BY_SUBJECT.items():
        lines += [f"## {subject}", "", "| Code | Cause | Cure |", "|---|---|---|"]
        lines += [f"| `{code}` | {reason.cause} | {reason.cure} |" for code, reason in reasons.items()]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
