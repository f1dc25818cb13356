"""The table of reason codes has each code that the plugins give, once, and no other."""

import re

from ansible_collections.lastmile.cloud.plugins.module_utils._reasons import BY_SUBJECT, CODES
from tests.generate import reasons
from tests.support.playbooks import ROOT

SOURCE = "\n".join(path.read_text() for path in ROOT.glob("plugins/**/*.py") if path.name != "_reasons.py")
GIVEN = re.compile(r'(?:Problem\(|Failure\(|reason=|CRITICAL,|WARNING,|UNKNOWN,|INFO,)\s*"([a-z0-9_]+)"')


def test_every_code_in_the_source_is_in_the_table():
    found = set(GIVEN.findall(SOURCE))
    assert len(found) > 80
    assert sorted(found - CODES) == []


def test_every_code_in_the_table_is_in_the_source():
    assert [code for code in sorted(CODES) if f'"{code}"' not in SOURCE] == []


def test_a_code_has_one_cause_and_a_cause_one_code():
    causes = [reason.cause for subject in BY_SUBJECT.values() for reason in subject.values()]
    assert len(causes) == len(set(causes)) == len(CODES)


def test_the_reference_is_fresh():
    assert reasons.PAGE.read_text(encoding="utf-8") == reasons.page(), "Run `make generate`."
