"""Properties of the reference parser and of the planner."""

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._azure.functions.edits import (
    edited,
    edited_connections,
    plan_sticky,
    shown,
    value_of,
)
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.functions.model import Site
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.functions.options import Setting
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.functions.plan import Observed, plan_run
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.functions.references import parse_reference, spell
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.vault_urls import SecretUrl
from tests.support.function_apps import MARKER, SKIP, STORAGE

PUBLIC = "vault.azure.net"
cases = st.sampled_from([str, str.lower, str.upper])
secrets = st.builds(
    SecretUrl,
    st.sampled_from(["one", "Two-2"]),
    st.sampled_from([PUBLIC, "vault.azure.cn", "vault.usgovcloudapi.net"]),
    st.sampled_from(["a", "B-1", "9" * 127]),
    st.sampled_from(["", "25cc889e18c54bc2b7568ebc8681d57a"]),
)
names = st.builds(lambda case, name: case(name), cases, st.sampled_from([*STORAGE, "Db", "a.b", "Key:1"]))
values = st.builds(spell, secrets, st.booleans()) | st.sampled_from(["", MARKER, f"@Microsoft.KeyVault({MARKER})"])
wishes = st.builds(
    lambda name, secret, sticky: Setting(name, secret, spell(secret), sticky), names, secrets, st.none() | st.booleans()
)


@given(secrets, st.booleans(), cases, st.sampled_from(["", " "]), st.randoms())
def test_every_spelling_of_a_reference_names_the_same_secret(secret, by_name, case, gap, random):
    assert parse_reference(spell(secret, by_name), PUBLIC) == secret
    named = [("VaultName", secret.vault), ("SecretName", secret.name), ("SecretVersion", secret.version)]
    random.shuffle(named)
    fields = named if by_name else [("SecretUri", secret.url + random.choice(["", "/"]))]
    inner = f";{gap}".join(f"{key}{gap}={gap}{text}" for key, text in fields)
    assert parse_reference(case(f"{gap}@Microsoft.KeyVault({gap}{inner}){gap}"), secret.suffix) == secret


@given(secrets, st.booleans(), st.integers(0, 200), st.text(";=()/@ \n.?#é", min_size=1, max_size=3))
def test_a_damaged_reference_is_refused_or_still_names_a_valid_secret(secret, by_name, place, damage):
    text = spell(secret, by_name)
    place %= len(text) + 1
    if parsed := parse_reference(text[:place] + damage + text[place:], PUBLIC):
        assert parsed == secret


@given(
    st.lists(wishes, unique_by=lambda setting: setting.name.lower()),
    st.lists(st.tuples(names, values), unique_by=lambda pair: pair[0].lower()).map(dict),
    st.lists(names, unique_by=str.lower),
    st.sampled_from(["Dynamic", "FlexConsumption"]),
)
def test_a_plan_changes_only_what_was_named_and_leaves_nothing_to_do(wanted, settings, marks, sku):
    site, sticky = Site({"properties": {"sku": sku}}), {"appSettingNames": marks, "connectionStringNames": ["theirs"]}
    plan = plan_run(wanted, None, False, Observed(site, settings, sticky, None), PUBLIC)
    after, lists = edited(settings, plan.edits), plan_sticky(sticky, plan.sticky) or sticky
    named = {setting.name.lower() for setting in wanted}

    assert all(parse_reference(value_of(after, setting.name), PUBLIC) == setting.secret for setting in wanted)
    assert all(after[name] == value for name, value in settings.items() if name.lower() not in named)
    assert sorted(map(str.lower, after.keys() - {SKIP})) == sorted(named | set(map(str.lower, settings)))
    assert (SKIP in after) == (sku == "Dynamic" and value_of(after, STORAGE[1]) != value_of(settings, STORAGE[1]))
    assert lists["connectionStringNames"] == ["theirs"]
    assert {name for name in marks if name.lower() not in named} <= set(lists["appSettingNames"])
    assert MARKER not in str(shown(settings, settings, PUBLIC))
    assert not plan_run(wanted, None, False, Observed(site, after, lists, None), PUBLIC).changes


@given(
    st.lists(st.tuples(names, values, st.sampled_from(["SQLAzure", "Custom"])), unique_by=lambda row: row[0].lower()),
    names,
    st.none() | values,
    st.sampled_from([None, "MySql"]),
)
def test_an_edit_of_a_connection_string_keeps_its_type_and_the_others(rows, name, value, kind):
    held = {each: {"value": text, "type": its_kind} for each, text, its_kind in rows}
    label = f"connection string {name}"
    edit = {label: value}, {label: kind} if kind else {}
    after = edited_connections(held, *edit)

    def part(entries, named):
        return [entry for key, entry in entries.items() if (key.lower() == name.lower()) == named]

    assert part(after, False) == part(held, False)
    old = (part(held, True) or [{"type": "Custom"}])[0]
    assert part(after, True) == ([] if value is None else [{"value": value, "type": kind or old["type"]}])
    assert edited_connections(after, *edit) == after
