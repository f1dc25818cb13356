"""The files that the playbooks reconcile and export read and write."""

from __future__ import annotations

import os
import time
from pathlib import Path

from .._errors import BadInput, Failure


def read_file(path: str, variable: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise BadInput(f"Could not read {variable} ({path}): {error.strerror}.") from None


def write_file(path: Path, content: bytes) -> None:
    """Whole or not at all, since a list that is cut off asks for removals."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Failure("report_not_written", f"Could not write {path}: {error.strerror}.") from None


def stamp() -> str:
    """For a file's name. It sorts by time, and differs between slices of one job."""
    return f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(time.time()))}-{os.urandom(2).hex()}"
