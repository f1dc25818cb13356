"""An option that selects what is changed never falls back because it is null or blank, in any module."""

import importlib

import pytest
from ansible.module_utils.basic import AnsibleModule

from tests.support.playbooks import ROOT

MODULES = sorted(path.stem for path in ROOT.glob("plugins/modules/*.py"))
BAD = {"slot": (None, "", " \n"), "subscription_id": (None, " "), "project": (None, " "), "max_removals": (-1,)}
SAMPLES = {"str": "name", "path": "name", "raw": "name", "list": [], "dict": {}, "int": 1, "bool": False}


class Declared(Exception):
    pass


def spec_of(name, monkeypatch):
    def declare(_module, argument_spec, **_options):
        raise Declared(argument_spec)

    module = importlib.import_module(f"ansible_collections.lastmile.cloud.plugins.modules.{name}")
    if name == "_installed" or not hasattr(module, "main"):  # starts other modules, or only documents an action
        return {}
    with monkeypatch.context() as patch:
        patch.setattr(AnsibleModule, "__init__", declare)
        with pytest.raises(Declared) as raised:
            module.main()
    return raised.value.args[0]


@pytest.mark.parametrize("option", BAD)
def test_every_module_refuses_before_any_request(make_cloud, monkeypatch, option):
    cloud = make_cloud({})
    specs = {name: spec for name in MODULES if option in (spec := spec_of(name, monkeypatch))}
    assert len(specs) >= 5
    for name, spec in specs.items():
        required = {key: SAMPLES[entry["type"]] for key, entry in spec.items() if entry.get("required")}
        for value in BAD[option]:
            said = cloud.fails(name, "invalid_input", **required | {option: value})["msg"]
            assert f"{option} is " in said, name
    assert not cloud.world.log


def test_every_module_that_takes_secrets_masks_what_is_under_a_mistyped_key(make_cloud, monkeypatch):
    cloud = make_cloud({})
    specs = {name: spec_of(name, monkeypatch) for name in MODULES}
    takers = [name for name, spec in specs.items() if any(option.get("no_log") for option in spec.values())]
    assert len(takers) >= 25
    for name in takers:
        result = cloud.run(name, secert="hunter2-marker", nested_slip={"key": ["hunter2-marker too"]})
        assert (result["failed"], "hunter2" in str(result)) == (True, False), name


def test_a_private_key_is_masked_under_any_key(make_cloud):
    key = "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n"
    result = make_cloud({}).run("appservice_certificate", resource_group="web", app="a", name="own", vault=key)
    assert (result["failed"], "hunter2" in str(result)) == (True, False)
