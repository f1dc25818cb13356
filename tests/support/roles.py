"""Runs any HTTPS role in process: the real loop over passes, and between them the DNS module as roles/common calls it.

tests/integration/test_roles.py runs the same cases through the YAML itself.
"""

from ansible_collections.lastmile.cloud.plugins.module_utils._https.passes import repeat_passes

MOST_ROUNDS = 40


class Outcome(dict):
    """The role's result. The rest of what a run gives is in attributes."""

    def __init__(self):
        super().__init__()
        self.passes = []  # each result of the target's module
        self.lines = []  # what was printed
        self.printed_at = []  # when
        self.steps = []  # the DNS work, by round
        self.warnings, self.diffs, self.artifact = [], [], {}

    @property
    def text(self):
        return "\n".join(self.lines)


def run_role(cloud, role, /, check=False, dns_tasks=None, **options):
    """`options` are the role's variables without their prefix. `dns_tasks(records, state)` is the user's tasks file."""
    outcome, previous = Outcome(), {}
    options = {key: value for key, value in options.items() if key in ("domains", "slot") or not _is_blank(value)}
    if options.get("dns") == "tasks":
        options.setdefault("dns_tasks_file", "dns.yml")

    def run(module, **arguments):
        result = cloud.run(module, **{"check": check, **arguments})
        outcome.warnings += result["warnings"]
        return result

    def run_pass(arguments, _waiting):
        outcome.passes.append(run(f"_{role}", **arguments))
        assert len(outcome.passes) < 500, outcome.lines[-5:]
        return outcome.passes[-1]

    def say(lines):
        outcome.lines += lines
        outcome.printed_at += [cloud.clock.now] * len(lines)

    with cloud.measuring():
        while True:
            last = repeat_passes(options | previous, run_pass, say)
            outcome.diffs += last["diff"]
            if last["done"]:
                break
            outcome.steps.append(last["dns"])
            assert len(outcome.steps) < MOST_ROUNDS
            previous = {"memory": last["memory"], "dns_outcome": _dns_step(run, last["dns"], dns_tasks)}
    say(last["summary"])
    outcome.update(last["outcome"])
    outcome.artifact = last["artifact"]
    return outcome


def _is_blank(value):
    return value is None or (isinstance(value, str) and not value.strip())


def _dns_step(run, step, dns_tasks):
    if step["kind"] == "tasks":
        if dns_tasks:
            dns_tasks(step["records"], step["state"])
        return {}
    places = {
        "azure": {"zone_subscription_id": step["subscription_id"], "resource_group": step["resource_group"]},
        "gcp": {"zone_project": step["project"]},
    }
    return run(
        f"{step['kind']}_dns_records",
        check=step["check_mode"],
        **{key: step[key] for key in ("records", "state", "overwrite", "hide_wildcard", "target_names")},
        **places[step["kind"]],
        exclusive=True,
        on_unready="report" if step["state"] == "present" else "fail",
    )
