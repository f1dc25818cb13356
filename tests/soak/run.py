"""`make soak`: the long search for outages, and the proof that it finds known faults once their fixes are taken out."""

import argparse
import itertools
import math
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.support.outages import STEPS, search
from tests.support.playbooks import ROOT

BATCH = 25
MOST_BATCHES = 20  # to find one fault, and that may fail before a soak stops
FAILED = "failed batches"
APP = "containerapp_https"

# Each fault: the role to search on, the file under plugins/module_utils, its fix, and what takes the fix's place.
FAULTS = {
    "a name under a wildcard loses its answer": (
        APP,
        "_dns/plan.py",
        "add_pins(after, self._before, nodes, self._options.marks)",
        "pass",
    ),
    "an alias follows a name that moves": (
        APP,
        "_dns/plan.py",
        "dragged_aliases(self._old, new, self._aliases(), self._addressed, served)",
        "{}",
    ),
    "a name is moved before the app holds it": (
        APP,
        "_azure/containerapps/plan.py",
        'unaccepted = moving and wanted.takeover == "now"',
        "unaccepted = False",
    ),
    "a CNAME ends a wildcard's mail": (APP, "_dns/plan.py", "mail_servers(self._before, self._old.source(name))", "[]"),
    "CAA is judged through the old host": (APP, "_dns/caa.py", "if record.name == name and", "if False and"),
    "a removal strands an alias": ("gcp_https", "_dns/plan.py", "lost_answers(self._old, new, needed)", "{}"),
}


def batch(seed, steps):
    try:
        return search(BATCH, seed, steps=steps)
    except Exception:
        print(f"search({BATCH}, {seed}, steps={steps}) failed:\n{traceback.format_exc(-3)}", flush=True)
        return Counter({FAILED: 1})


def soak(sequences, jobs, first_seed, steps):
    """It goes on after a find, so that one long run shows them all. Returns how many batches failed."""
    tally, seeds = Counter(), itertools.count(first_seed)
    with ProcessPoolExecutor(jobs) as pool:
        while (left := sequences - tally["sequences"]) > 0 and tally[FAILED] < MOST_BATCHES:
            some = itertools.islice(seeds, min(math.ceil(left / BATCH), 10 * jobs))
            for covered in pool.map(batch, some, itertools.repeat(steps)):
                tally += covered
                print(", ".join(f"{count} {what}" for what, count in sorted(tally.items())), flush=True)
    return tally[FAILED]


def finds(role, path, fix, instead):
    """The seed of the batch that finds the fault, in a copy of the collection without its fix."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "ansible_collections", "lastmile", "cloud")
        for part in ("plugins", "sandbox"):
            shutil.copytree(ROOT / part, copy / part)
        file = copy / "plugins" / "module_utils" / path
        assert file.read_text().count(fix) == 1, f"{path} no longer has {fix}"
        file.write_text(file.read_text().replace(fix, instead))
        start = f"import sys; sys.path[:0] = [{folder!r}, {str(ROOT)!r}]; from tests.support.outages import search"
        for number in range(MOST_BATCHES):
            command = [sys.executable, "-c", f"{start}; search({BATCH}, {number}, [{role!r}])"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                assert "down" in done.stderr.partition("AssertionError: ")[2][:60], done.stderr[-3000:]
                return number
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sequences", type=int, default=10_000)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=STEPS, help="the most in one sequence")
    parser.add_argument("--faults", action="store_true", help="take out each known fix instead")
    options = parser.parse_args()
    if not options.faults:
        sys.exit(bool(soak(options.sequences, options.jobs, options.seed, options.steps)))
    missed = False
    for name, fault in FAULTS.items():
        number = finds(*fault)
        missed |= number is None
        print(f"{name}: {'MISSED' if number is None else f'found within {BATCH * (number + 1)} sequences'}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
