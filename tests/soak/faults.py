"""`make soak-faults`: takes one safeguard at a time out of a copy of the plugins. The search must find the outage."""

from __future__ import annotations

import re
import sys
from collections import Counter
from dataclasses import dataclass

from tests.soak import copies
from tests.support.outages.search import try_seed

MOST_SEQUENCES = 1500


@dataclass(frozen=True)
class Fault:
    theme: str  # of the worlds to search
    path: str  # under plugins/module_utils
    safeguard: str
    instead: str
    shows_as: str  # how the search's report begins


FAULTS = {
    "a name under a wildcard loses its answer": Fault(
        "app service", "_dns/plan.py", "add_pins(after, self._before, nodes, self._options.marks)", "pass", "down"
    ),
    "an alias follows a name that moves": Fault(
        "container apps",
        "_dns/plan.py",
        "dragged_aliases(self._old, new, self._aliases(), self._addressed, served)",
        "{}",
        "down",
    ),
    "a CNAME ends a wildcard's mail": Fault(
        "container apps", "_dns/plan.py", "mail_servers(self._before, self._old.source(name))", "[]", "mail"
    ),
    "a name moves before it is served": Fault(
        "container apps", "_https/rules.py", "return _only_the_address_is_left(case)", "return True", "down"
    ),
    "a replaced record is not put back": Fault(
        "app service", "_https/moving.py", "= not obstacle, True", "= False, True", "down"
    ),
    "the old host ignores the TTL": Fault(
        "container apps", "_https/moving.py", "time.time() + max(ttls)", "time.time()", "down for resolvers"
    ),
    "a page does not tell of the gap": Fault(
        "app service", "_https/instructions.py", "if not gap:", "if True:", "down"
    ),
    "an untrusted certificate replaces a trusted one": Fault(
        "container apps", "_trust.py", "if _is_vouched_for(certificate, authorities):", "if True:", "down, untrusted"
    ),
    "a null slot means production": Fault(
        "function app", "_task.py", "_refuse_blank_selectors(self.params, self.typed)", "pass", "a blank slot"
    ),
    "a grant opens the whole vault": Fault(
        "function app", "_azure/grants/policies.py", "raise too_wide(vault, names, Verb.ADD)", "pass", "a secret"
    ),
}


def first_find(fault: Fault) -> tuple[str, str] | None:
    """The first seed that fails without the safeguard, and how."""
    with copies.collection(copies.ROOT) as copy:
        file = copy / "plugins" / "module_utils" / fault.path
        file.write_text(file.read_text().replace(fault.safeguard, fault.instead))
        arguments = ["--theme", fault.theme, "--first", "--sequences", str(MOST_SEQUENCES)]
        done = copies.search(copy, arguments, quiet=True)
    found = re.search(r"^Seed (\d+): (.*)", done.stdout, re.MULTILINE)
    assert found or not done.returncode, done.stderr
    if found and try_seed(int(found[1]), Counter(), [fault.theme]):
        return found[1], "it fails with the safeguard too"
    return found and (found[1], found[2])


def main() -> None:
    """Any arguments are parts of the names of the faults to try."""
    missed = False
    for name, fault in FAULTS.items():
        if not any(part in name for part in sys.argv[1:] or [""]):
            continue
        seed, report = first_find(fault) or ("", "")
        is_found = bool(seed) and report.startswith(fault.shows_as)
        missed |= not is_found
        print(f"{name}: {'found' if is_found else 'MISSED'}{seed and f', at seed {seed}: {report[:100]}'}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
