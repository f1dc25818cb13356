import json
from dataclasses import dataclass, field
from enum import Enum

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._azure.ids import ResourceId
from ansible_collections.lastmile.cloud.plugins.module_utils._typed import from_json, to_json


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


@dataclass(frozen=True)
class Inner:
    colour: Colour = Colour.RED
    names: tuple[str, ...] = ()
    until: int | None = None


@dataclass
class Outer:
    by_name: dict[str, Inner | None] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)
    last: Inner | None = None


INNER = st.builds(Inner, st.sampled_from(Colour), st.lists(st.text()).map(tuple), st.none() | st.integers())


@given(st.builds(Outer, st.dictionaries(st.text(), st.none() | INNER), st.sets(st.text()), st.none() | INNER))
def test_a_record_survives_json(record):
    assert from_json(Outer, json.loads(json.dumps(to_json(record)))) == record


def test_null_keeps_the_default_and_other_keys_are_ignored():
    assert from_json(Inner, {"colour": None, "names": ["a"], "other": 1}) == Inner(Colour.RED, ("a",))


def test_the_parts_of_a_resource_id():
    slot = "/subscriptions/s/resourcegroups/g/providers/Microsoft.Web/sites/shop/slots/next"
    assert ResourceId.parse(slot) == ResourceId("s", "g", "Microsoft.Web/sites", "shop", "next")
    assert ResourceId.parse("shop") == ResourceId.parse("") == ResourceId("", "", "", "", "")
