"""`dns_takeover: now` on Azure moves no record for an identity that could not then get the name a certificate."""

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._azure.permissions import allows
from tests.support.roles import run_role
from tests.support.targets import ZONE, appservice, container_app

NAME, OLD_HOST = f"www.{ZONE}", "192.0.2.1"
ON_APP = ["Microsoft.App/containerApps/write", "Microsoft.App/managedEnvironments/managedCertificates/write"]
ON_SITE = ["Microsoft.Web/sites/write", "Microsoft.Web/certificates/write", "Microsoft.Web/serverfarms/write"]
OTHERS = ["*/read", "*/action", "Microsoft.Network/*", "Microsoft.Web/sites/hostNameBindings/*"]
TARGETS = [container_app.TARGET, appservice.TARGET]


@pytest.fixture
def start(make_cloud):
    def start(target, without=None):
        cloud = make_cloud(target.scenario)
        cloud.load({"azure_dns": [{"name": ZONE, "resource_group": "dns", "records": [f"www A {OLD_HOST}"]}]})
        cloud.load({"servers": [{"address": OLD_HOST, "names": [NAME]}]})
        actions = [each for each in (*OTHERS, *ON_APP, *ON_SITE) if each != without]
        cloud.load({"azure_iam": {"grants": [{"actions": actions}]}})
        return cloud

    return start


def move(cloud, target, **more):
    return run_role(cloud, target.role, **target.adding([NAME]), dns="azure", dns_takeover="now", **more)


@pytest.mark.parametrize("dns_check", [True, False])
@pytest.mark.parametrize(
    ("target", "right"), [(t, right) for t, rights in zip(TARGETS, (ON_APP, ON_SITE), strict=True) for right in rights]
)
def test_a_missing_right_stops_the_move_before_any_write(start, target, right, dns_check):
    cloud = start(target, without=right)
    result = move(cloud, target, dns_check=dns_check)
    assert (result["reason"], cloud.writes) == ("forbidden", [])
    assert f"{right} over /subscriptions/" in result["msg"]
    assert cloud.visit(NAME).body == f"server {OLD_HOST}\n".encode()
    assert not move(cloud, target, dns_check=dns_check, check=True)["failed"], "a Reader may still plan"


@pytest.mark.parametrize("answer", ["whole", "empty", "refused"])
@pytest.mark.parametrize("target", TARGETS)
def test_with_the_rights_the_name_moves_whatever_azure_says_of_them(start, target, answer):
    cloud = start(target)
    cloud.load({"switches": {"azure_permissions_hidden": answer == "empty"}})
    if answer == "refused":
        cloud.fault(path="Authorization/permissions", status=403, times=-1)
    assert (move(cloud, target)["added"], cloud.serves(NAME)) == ([NAME], True)
    assert not move(cloud, target)["changed"]
    assert sum(each["path"].endswith("/permissions") for each in cloud.world.log) <= 3


def test_one_roles_exceptions_do_not_bind_another():
    narrowed = {"actions": ["*"], "notActions": ["microsoft.web/*/Write"]}
    assert not allows([narrowed], ON_SITE[0])
    assert allows([narrowed], ON_APP[0])
    assert allows([narrowed, {"actions": ["Microsoft.Web/sites/*"], "notActions": None}], ON_SITE[0])
