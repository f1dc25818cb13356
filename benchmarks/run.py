"""`make bench`: the collection and its peers on the sandbox, in one sitting. `ROWS="live cors"` picks rows."""

from __future__ import annotations

import sys

from benchmarks import acme, appservice, certmap, containerapps, floor, function_apps, gateway, google, saas
from tests.support.peers import require_loopback_only

TOPICS = (floor, containerapps, google, function_apps, gateway, appservice, certmap, saas, acme)
ROWS = {row.__name__: row for topic in TOPICS for row in topic.ROWS}


def main(chosen: list[str]) -> None:
    require_loopback_only()
    if unknown := set(chosen) - ROWS.keys():
        raise SystemExit(f"{', '.join(sorted(unknown))} is not one of {', '.join(ROWS)}")
    print("| Work | Wall s | CPU s | Peak MiB | Requests | Writes |\n|---|--:|--:|--:|--:|--:|")
    targets = [target for name in chosen or ROWS for target in ROWS[name]()]
    print("\n| Target | Measured | At most | |\n|---|--:|--:|---|")
    for label, value, limit in targets:
        print(f"| {label} | {value:.3g} | {limit:.3g} | {'met' if value <= limit else '**missed**'} |")


if __name__ == "__main__":
    main(sys.argv[1:])
