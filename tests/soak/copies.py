"""Runs the search on a copy of the collection: other plugins, with this checkout's sandbox."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_MARK = "LASTMILE_SOAK_ON_A_COPY"


@contextlib.contextmanager
def collection(checkout: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "ansible_collections", "lastmile", "cloud")
        shutil.copytree(checkout / "plugins", copy / "plugins")
        shutil.copytree(ROOT / "sandbox", copy / "sandbox")
        yield copy


def is_in_use() -> bool:
    return _MARK in os.environ


def search(copy: Path, arguments: Sequence[str], quiet: bool = False) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"PYTHONPATH": str(copy.parents[2]), _MARK: "1"}
    command = [sys.executable, "-m", "tests.soak.run", *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=quiet, text=True, check=False)
