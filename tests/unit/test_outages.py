"""A short run of the search for outages, and tests of its own eyes. `make soak` runs the long one."""

from collections import Counter
from unittest import mock

import pytest

from tests.soak.faults import FAULTS
from tests.support.outages import play
from tests.support.outages.consent import Consent
from tests.support.outages.draw_world import THEMES
from tests.support.outages.gaps import GAPS
from tests.support.outages.places import PRINCIPALS
from tests.support.outages.search import replay, shrink, try_seed
from tests.support.outages.story import Call, Setting, Story, TimePasses
from tests.support.playbooks import ROOT

WWW = "www.example.com"
SHOP = Setting(("shop",), "azure", ("www CNAME shop.main.eastus.azurecontainerapps.io", "b A 192.0.2.1"), {WWW: "shop"})
ORDERS = Setting(("orders", "canary"), "external")
REMOVAL = Call("containerapp_https", "shop", {"domains": [WWW], "state": "absent", "dns": "azure", "wait_timeout": 40})
GRANT = {"vault": "roles", "principal_id": PRINCIPALS["stranger"], "secret_names": ["db"]}


@pytest.fixture
def no_consent():
    """The search is told that no call asks for anything, so that it must report what a call rightly ends."""
    with mock.patch.object(play, "consent_of", return_value=Consent()):
        yield


@pytest.mark.parametrize("theme", THEMES)
def test_no_sequence_of_runs_breaks_what_worked(theme):
    covered = Counter()
    finds = [str(find) for seed in range(10) if (find := try_seed(seed, covered, [theme]))]
    assert not finds, "\n\n".join(finds)
    assert covered["writes"] > 10


@pytest.mark.parametrize(
    ("setting", "call", "kind"),
    [
        (SHOP, REMOVAL, "down"),
        (SHOP, Call("containerapp_cors", "shop", {"state": "absent"}), "an origin is refused"),
        (ORDERS, Call("key_vault_access", options=GRANT), "a secret that nobody named can be read"),
        (
            ORDERS,
            Call("functionapp_kv_settings", "orders", {"settings": [{"name": "DB"}], "state": "absent"}),
            "settings",
        ),
    ],
)
def test_the_search_sees_what_nobody_asked_for(request, setting, call, kind):
    assert replay(Story(setting, (call,))) is None
    request.getfixturevalue("no_consent")
    assert replay(Story(setting, (call,))).outage.kind.startswith(kind)


@pytest.mark.usefixtures("no_consent")
def test_a_find_is_shrunk_to_its_cause():
    story = shrink(replay(Story(SHOP, (TimePasses(400), REMOVAL, TimePasses(400))))).story
    assert ([step.tool for step in story.steps], story.setting.records) == ([REMOVAL.tool], SHOP.records[:1])


@pytest.mark.parametrize("title", GAPS)
def test_each_gap_that_the_search_allows_is_listed_once(title):
    assert (ROOT / "docs" / "reliability.md").read_text().count(f"| {title} |") == 1


@pytest.mark.parametrize("name", FAULTS)
def test_the_soak_can_still_take_out_each_safeguard(name):
    fault = FAULTS[name]
    assert (ROOT / "plugins" / "module_utils" / fault.path).read_text().count(fault.safeguard) == 1
