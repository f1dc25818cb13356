import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._azure.containerapps.model import App, Certificate
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.records import Record
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.zone_plan import (
    RecordSet,
    Zone,
    plan_absent,
    plan_present,
)
from ansible_collections.lastmile.cloud.plugins.module_utils._errors import BadInput
from ansible_collections.lastmile.cloud.plugins.module_utils._names import host_name, host_names

labels = st.from_regex(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", fullmatch=True)
names = st.lists(labels, min_size=1, max_size=3).map(lambda parts: ".".join([*parts, "com"]))
spellings = st.sampled_from([str.upper, "{}.".format, " {}\t".format, "https://{}/".format, "HTTP://{}:443/a?b".format])


@given(st.lists(st.tuples(names, spellings), max_size=5), st.sampled_from([",", ";", " ", "\r\n", ",\n\n"]))
def test_any_spelling_gives_the_clean_list(typed, separator):
    clean = list(dict.fromkeys(name for name, _spell in typed))
    spelt = [spell(name) for name, spell in typed]
    assert host_names([separator.join(spelt * 2)]) == host_names([*spelt, "", None]) == clean


@given(st.text(max_size=40) | st.from_regex(r"[a-zßüé。．*_-]{1,9}\.(com|рф)", fullmatch=True))  # noqa: RUF001
def test_any_text_is_refused_or_safe_in_a_url(text):
    try:
        name = host_name(text)
    except BadInput:
        return
    assert re.fullmatch(r"(\*\.)?[a-z0-9.-]+", name)
    assert host_name(name) == name


def test_international_names_follow_idna_2008():
    assert host_names(["Straße.de", "BÜCHER。example"]) == ["xn--strae-oqa.de", "xn--bcher-kva.example"]


@pytest.mark.parametrize(
    "text", ["shop", "192.0.2.1", "a..com", "-a.com", "a.com:8443", "me@a.com", "a.*.com", "a_b.com"]
)
def test_what_is_no_host_name(text):
    with pytest.raises(BadInput, match="not a host name"):
        host_name(text)


SHOP = App({"id": "/subscriptions/0/resourceGroups/prod/providers/Microsoft.App/containerapps/shop"})


@given(names)
def test_certificate_names_are_valid_and_marked(subject):
    first = SHOP.certificate_name(subject, ())
    second = SHOP.certificate_name(subject, {first})
    assert first != second
    for name in (first, second):
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)
        assert len(name) <= 64
        assert App({"id": SHOP.id.upper()}).requested(Certificate({"name": name}))
        assert not App({"id": SHOP.id + "2"}).requested(Certificate({"name": name}))


def test_the_stored_certificate_name_never_changes():
    assert SHOP.certificate_name("www.example.com", ()) == "lm1-www-example-com-b4e0b9-c3da6a3d"


values = st.lists(st.sampled_from("abcde"), unique=True)


@given(held=values, added=values.filter(bool))
def test_adding_then_removing_text_gives_back_the_others(held, added):
    zone, name = Zone("example.com", "id"), "t.example.com"
    wanted = [Record(name, "TXT", value) for value in added]

    def apply(current, plan):
        changes = plan([RecordSet(name, "TXT", current, {})] if current else [])
        return changes[0].values if changes else current

    grown = apply(tuple(held), lambda sets: plan_present(zone, wanted, sets, overwrite=True, exclusive=True))
    assert set(grown) == {*held, *added}
    assert plan_present(zone, wanted, [RecordSet(name, "TXT", grown, {})], True, True) == []
    assert apply(grown, lambda sets: plan_absent(zone, wanted, sets)) == tuple(v for v in held if v not in added)


@pytest.mark.parametrize(
    "text", ["www.m?ller.example", "https://www.m?ller.example/", "a.b#c.example", "a.example/b.example"]
)
def test_nothing_is_cut_off_what_is_not_plainly_a_url(text):
    with pytest.raises(BadInput):
        host_names([text])
