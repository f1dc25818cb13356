"""Settings for all tests, and the rules for which of them also run on the oldest and newest ansible-core."""

import inspect
import os
import re
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Ansible refuses to start in a locale that is not UTF-8.
os.environ["LC_ALL"] = "C.UTF-8"

TESTS = Path(__file__).parent

# Playbooks that meet what ansible-core's releases do differently: templating, module_defaults, survey text, masking.
VERSIONED_FILES = [
    TESTS / "integration" / f"test_{name}.py"
    for name in ("targets", "roles", "role_slips", "awx", "containerapp_role", "function_secrets")
]
# In a unit test's source: it starts Ansible, or it is about how Ansible checks options or masks secrets.
MEETS_ANSIBLE = re.compile(r"run_playbook|run_program|MARKER|no_log|def test_\w*(null|blank|leak|mask|conceal)")
# Long tests of the collection's own logic, which no version changes.
LONG = re.compile(r"kill|faults|outages")
SLICE = 6  # of a unit file's other tests, the first case of every sixth, for the oldest SDKs and Python


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(config, items):
    if "versioned" not in config.option.markexpr:
        return
    if missing := [str(path) for path in VERSIONED_FILES if not path.exists()]:
        raise pytest.UsageError(f"Correct VERSIONED_FILES in tests/conftest.py: there is no {', '.join(missing)}.")
    unit_files = defaultdict(lambda: defaultdict(list))
    for item in items:
        if item.path in VERSIONED_FILES:
            item.add_marker("versioned")
        elif item.path.is_relative_to(TESTS / "unit") and not LONG.search(item.nodeid):
            unit_files[item.path][item.function].append(item)
    for functions in unit_files.values():
        for item in _versioned_cases(functions):
            item.add_marker("versioned")


def _versioned_cases(functions):
    """`functions` has the cases of each test in one file."""
    for position, (function, cases) in enumerate(functions.items()):
        if MEETS_ANSIBLE.search(inspect.getsource(function)):
            yield from cases
        elif position % SLICE == 0:
            yield cases[0]
