"""Reads the manual's pages and their code blocks."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from tests.support.playbooks import ROOT

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("roles/*/README.md")])

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    @property
    def file_name(self) -> str:
        """The file that a first line such as `# cloud.yml` says to save it as."""
        named = re.match(r"# (\S+\.yml)\n", self.text)
        return named[1] if named else ""

    @property
    def is_playbook(self) -> bool:
        return self.language == "yaml" and re.search(r"^[- ] hosts:", self.text, re.MULTILINE) is not None


def blocks(page: Path) -> list[Block]:
    return [Block(*found) for found in _BLOCK.findall(page.read_text(encoding="utf-8"))]


def prose(page: Path) -> str:
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def name_of(page: Path) -> str:
    return str(page.relative_to(ROOT))
