"""Runs commands against a sandbox and says what they cost."""

from __future__ import annotations

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from tests.support.playbooks import BIN, ansible_environment, live_sandbox

Command = Sequence[Any]
# What was measured, its value, and the most that the target allows.
Targets = Iterator[tuple[str, float, float]]

# A child's peak memory starts at its parent's, so commands are started from a small process, not from this one.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.monotonic()
for command in json.load(sys.stdin):
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]))
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    mebibytes: float  # of the largest single process
    requests: int  # to the cloud's APIs; signing in is not counted
    writes: int  # accepted ones
    app_writes: int
    throttled: int


def rounds() -> range:
    """For a comparison, whose sides take turns so that a slow spell of the machine hits each alike."""
    return range(int(os.environ.get("ROUNDS") or 5))


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median_low, zip(*map(astuple, costs), strict=True)))


@dataclass
class Bench:
    home: Path
    world: Any
    environment: dict[str, str]

    def playbook(self, **play: Any) -> Command:
        _handle, path = tempfile.mkstemp(".yml", dir=self.home)
        Path(path).write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, **play}]))
        return [BIN / "ansible-playbook", path]

    def measure(self, *commands: Command, environment: dict[str, str] | None = None) -> Cost:
        self.world.log.clear()
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER],
            input=json.dumps([list(map(str, command)) for command in commands]),
            env=environment or ansible_environment(self.home, self.environment),
            cwd=self.home,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise SystemExit(done.stderr[-4000:])
        log = [entry for entry in self.world.log if not entry["host"].startswith(("login.", "oauth2."))]
        writes = [entry for entry in log if entry["write"] and entry["status"] < 300]
        wall, cpu, mebibytes = json.loads(done.stdout)
        app_writes = sum("/containerapps/" in entry["path"].lower() for entry in writes)
        return Cost(wall, cpu, mebibytes, len(log), len(writes), app_writes, sum(e["status"] == 429 for e in log))


@contextlib.contextmanager
def bench(scenario: dict[str, Any] | Path) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as home, live_sandbox(Path(home), scenario) as (world, environment):
        yield Bench(Path(home), world, environment)


def show(label: str, cost: Cost) -> None:
    figures = f"{cost.wall:.1f} | {cost.cpu:.1f} | {cost.mebibytes:.0f} | {cost.requests} | {cost.writes}"
    print(f"| {label} | {figures} |", flush=True)
