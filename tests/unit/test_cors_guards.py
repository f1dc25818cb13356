"""What both CORS modules refuse."""

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure.function_apps import FunctionApps
from tests.support import app_service, container_apps

A = "https://a.example"
MANY = [f"https://c{number}.example" for number in range(11)]


@pytest.fixture(params=["containerapp_cors", "appservice_cors"])
def cors(request, make_cloud):
    """Runs the module. With a `reason` it must fail for that, and write nothing."""
    if request.param == "containerapp_cors":
        cloud, app = make_cloud(container_apps.SCENARIO), container_apps.APP
    else:
        cloud, app = make_cloud(app_service.scenario()), app_service.APP

    def run(reason=None, **options):
        if reason is None:
            return cloud.ok(request.param, **app, **options)
        result = cloud.fails(request.param, reason, **app, **options)
        assert (result.get("changed", False), cloud.writes) == (False, [])
        return result

    return run


@pytest.mark.parametrize("anyone", ["*", "NULL"])
def test_no_order_of_tasks_gives_every_site_credentials(cors, anyone):
    cors("invalid_input", allowed_origins=[anyone], allow_credentials=True, check=True)
    cors(allowed_origins=[A], allow_credentials=True)
    assert "with credentials" in cors("invalid_input", allowed_origins=[anyone], purge_origins=False)["msg"]
    cors(allowed_origins=[anyone], allow_credentials=False)
    cors("invalid_input", allow_credentials=True)


def test_a_list_that_was_cut_off_removes_nothing(cors):
    cors(allowed_origins=[A, *MANY])
    for check in (True, False):
        assert "leaves out 11" in cors("purge_refused", allowed_origins=[A], check=check)["msg"]
    assert cors(allowed_origins=[A, MANY[0]], check=True)["changed"]
    assert cors(state="absent", allowed_origins=MANY, check=True)["changed"]
    assert cors(allowed_origins=["https://new.example"], purge_origins=False, max_removals=0, check=True)["changed"]
    cors("invalid_input", allowed_origins=[A], max_removals=-1)
    assert cors(allowed_origins=[A], max_removals=11)["cors"]["allowed_origins"] == [A]


@pytest.mark.parametrize("grant_is_gone", [False, True])
def test_references_in_doubt_are_checked_after_the_write(make_cloud, grant_is_gone):
    principal, vault = "55555555-5555-5555-5555-555555555555", {"name": "keys", "resource_group": "web"}
    settings = {"DB": "@Microsoft.KeyVault(VaultName=keys;SecretName=db)"}
    cloud = make_cloud({"key_vault": [vault | {"secrets": {"db": "1"}, "readers": [principal]}]})
    app = {"name": "portal", "resource_group": "web", "principal_id": principal, "settings": settings}
    cloud.load({"function_apps": [app]})
    cloud.load({"key_vault": [vault | {"revoked": [principal] if grant_is_gone else []}]})
    cloud.fault(path="Microsoft.KeyVault", times=-1, status=403)
    (site,) = cloud.world.service(FunctionApps).all_sites()
    cloud.world.observers.append(lambda request: request["method"] == "PATCH" and site.restart())

    result = cloud.run("appservice_cors", **app_service.APP, allowed_origins=[A], purge_origins=False)
    assert result.get("reason") == ("reference_broken" if grant_is_gone else None)
    assert (result["changed"], A in result["cors"]["allowed_origins"]) == (True, True)
    assert "fetch DB again" in result["warnings"][0]
    again = cloud.ok("appservice_cors", **app_service.APP, allowed_origins=[A], purge_origins=False)
    assert (again["changed"], again["warnings"]) == (False, [])
    assert not any("configreferences" in request["path"] for request in cloud.requests)
