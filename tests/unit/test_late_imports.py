"""A run with nothing to do loads no SDK that only a write needs."""

import subprocess
import sys

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils import _errors
from tests.support.playbooks import ROOT
from tests.support.roles import run_role

FOR_WRITES = ("azure.mgmt.appcontainers", "azure.mgmt.web", "azure.keyvault.secrets", "google.cloud.compute_v1", "acme")


def loaded_by(*modules):
    code = f"import sys; from ansible_collections.lastmile.cloud.plugins.modules import {', '.join(modules)}"
    command = [sys.executable, "-c", f"{code}; print(*sys.modules)"]
    return set(subprocess.check_output(command, cwd=ROOT / ".collections", text=True).split())


def test_no_module_starts_by_loading_them():
    assert not loaded_by(*(path.stem for path in ROOT.glob("plugins/modules/*.py"))) & set(FOR_WRITES)


@pytest.mark.parametrize(
    ("module", "unused"),
    [
        ("_containerapp_https", {"google.auth"}),
        ("_gcp_certmap_https", {"azure.core"}),
        ("dns_check", {"azure.core", "google.auth", "requests"}),
    ],
)
def test_a_module_loads_only_its_own_cloud(module, unused):
    assert not loaded_by(module) & unused


def test_a_second_run_does_without_them(start, target, monkeypatch):
    cloud, options = start(), {**target.adding(["www.example.com"]), "dns": "azure"}
    assert run_role(cloud, target.role, **options)["changed"]
    for name in set(FOR_WRITES) - {"google.cloud.compute_v1"}:  # test_gcp_api.py covers that one
        monkeypatch.setitem(sys.modules, name, None)  # which makes its import fail
    again = run_role(cloud, target.role, **options)
    assert (again["changed"], again.get("msg") if again["failed"] else None) == (False, None)


def test_an_sdk_that_is_absent_is_noticed_at_the_start(monkeypatch):
    monkeypatch.setattr(_errors, "missing_packages", [])
    _errors.needed_later("azure-mgmt-web", "azure.mgmt.web")
    _errors.needed_later("absent", "azure.mgmt.absent")
    _errors.needed_later("absent-too", "absent.sdk")
    assert _errors.missing_packages == ["absent", "absent-too"]
