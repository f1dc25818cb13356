"""`make soak`: the long search for outages. Each seed is one sequence, and the same seed gives the same one."""

from __future__ import annotations

import argparse
import functools
import sys
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.soak import copies
from tests.support.outages.draw_world import THEMES
from tests.support.outages.search import STEPS, shrink, try_seed

BATCH = 25
FOUND = "sequences that failed"


def run_batch(options: argparse.Namespace, seeds: range) -> Counter[str]:
    tally: Counter[str] = Counter()
    for seed in seeds:
        try:
            find = try_seed(seed, tally, options.theme or tuple(THEMES), options.steps)
            report = find and str(shrink(find) if options.shrink else find)
        except Exception:
            report = f"the search itself failed\n{traceback.format_exc()}"
        if report:
            tally[FOUND] += 1
            print(f"\nSeed {seed}: {report}", flush=True)
        if report and options.first:
            break
    return tally


def batches(options: argparse.Namespace) -> Iterator[Counter[str]]:
    seeds = range(options.seed, options.seed + options.sequences)
    parts = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    run = functools.partial(run_batch, options)
    if options.jobs == 1 or options.first:
        yield from map(run, parts)
        return
    with ProcessPoolExecutor(options.jobs) as pool:
        yield from pool.map(run, parts)


def soak(options: argparse.Namespace) -> int:
    """It goes on after a find, so that one long run shows them all. Returns how many sequences failed."""
    tally: Counter[str] = Counter()
    start = time.perf_counter()
    for covered in batches(options):
        tally.update(covered)
        if tally["sequences"] % 250 == 0:
            print(f"{tally['sequences']} sequences, {tally[FOUND]} failed", flush=True)
        if options.first and tally[FOUND]:
            break
    print(
        f"\nIn {time.perf_counter() - start:.0f} s:",
        *(f"{tally[key]:>8}  {key}" for key in sorted({*tally, FOUND})),
        sep="\n",
    )
    return tally[FOUND]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sequences", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0, help="of the first sequence")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--steps", type=int, default=STEPS, help="in one sequence")
    parser.add_argument(
        "--theme", action="append", choices=THEMES, help="draw only such worlds; a seed then gives another"
    )
    parser.add_argument("--shrink", action="store_true", help="shorten each sequence that fails")
    parser.add_argument("--first", action="store_true", help="stop at the first sequence that fails")
    parser.add_argument("--plugins-of", type=Path, help="judge the plugins of this checkout, such as an older release")
    options, arguments = parser.parse_args(), sys.argv[1:]
    if options.plugins_of and not copies.is_in_use():
        with copies.collection(options.plugins_of) as copy:
            sys.exit(copies.search(copy, arguments).returncode)
    sys.exit(bool(soak(options)))


if __name__ == "__main__":
    main()
