"""When the audit speaks of an expiry: not of a healthy short-lived certificate, and again as the end comes near."""

import pytest

from tests.support import audit as scenarios
from tests.support.audit import audit, told
from tests.support.roles import run_role

DAY = 86400
SECRET = "https://certs.vault.azure.net/secrets/shop"
GATEWAY = """
identities: [{name: edge-identity, resource_group: prod}]
key_vault:
  - {name: certs, resource_group: prod, certificates: {shop: [shop.example.com]}, certificate_days: 45}
dns: {example.com: [shop A 203.0.113.10]}
application_gateways: [{name: edge, resource_group: prod, identity: edge-identity}]
"""


def expiring(cloud, **options):
    findings = audit(cloud, groups=["prod"], read_values=False, **options)["findings"]
    return [finding for finding in findings if finding["code"] == "certificate_expiring"]


def test_a_key_vault_certificate_of_45_days(make_cloud):
    cloud = make_cloud(GATEWAY)
    site = {"name": "shop", "host_names": ["shop.example.com"], "key_vault_secret_id": SECRET}
    sites = [site | {"backend": {"addresses": ["10.0.2.4"]}}]
    assert not run_role(cloud, "appgateway_https", resource_group="prod", gateway="edge", sites=sites, grant=True)[
        "failed"
    ]
    cloud.clock.sleep(30 * DAY)
    assert (len(expiring(cloud)), len(expiring(cloud, min_days=21))) == (0, 1)
    cloud.clock.sleep(4 * DAY)
    assert len(expiring(cloud)) == 1


@pytest.mark.parametrize("kept", [("format", "checked_at", "findings", "domains"), ("checked_at", "findings")])
def test_a_nightly_job_fails_again_as_the_end_comes_near(make_cloud, kept):
    cloud = make_cloud({"dns": {"example.dev": []}})
    cloud.clock.sleep(DAY - cloud.clock.now % DAY + 3600)
    own = {"managed": False, "age": 70 * DAY, "days_left": 20.5}
    cloud.load(scenarios.load_balancer("own", "203.0.113.86", certificate=own))
    baseline, failed_with = {}, []
    for _night in range(21):
        result = audit(cloud, groups=[], baseline=baseline)
        assert told(result) == ["warning certificate_expiring own.example.dev"]
        if not result["passed"]:
            failed_with.append(result["domains"][0]["days_left"])
        baseline = {key: result[key] for key in kept}
        cloud.clock.sleep(DAY)
    assert failed_with == [20, 14, 7, 3, 1]
