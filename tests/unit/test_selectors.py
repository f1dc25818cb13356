"""An option that selects what is changed never falls back because it is null or blank, in any module."""

import importlib

import pytest

from tests.support.playbooks import ROOT

MODULES = sorted(path.stem for path in ROOT.glob("plugins/modules/*.py"))
BAD = {"slot": (None, "", " \n"), "subscription_id": (None, " "), "project": (None, " "), "max_removals": (-1,)}
SAMPLES = {"str": "name", "path": "name", "raw": "name", "list": [], "dict": {}, "int": 1, "bool": False}


class Declared(Exception):
    pass


def spec_of(name, monkeypatch):
    def declare(argument_spec, **_options):
        raise Declared(argument_spec)

    module = importlib.import_module(f"ansible_collections.lastmile.cloud.plugins.modules.{name}")
    if not hasattr(module, "AnsibleModule"):  # only documents an action
        return {}
    with monkeypatch.context() as patch:
        patch.setattr(module, "AnsibleModule", declare)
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
