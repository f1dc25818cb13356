"""What the audit says of certificates by ACME."""

import pytest

from tests.support.acme import THEIRS, asking_for, delegate, front_ends, obtained, serve
from tests.support.audit import audit, told
from tests.support.certificates import DAY, HOUR, set_records

ROLES = ("containerapp_https", "appservice_https", "appgateway_https")
CUSTOMERS = {"challenge_domain": "acme.example.com", **asking_for(THEIRS)}


def findings(cloud):
    result = audit(cloud, groups=["prod"], projects=[], read_values=False)
    assert not [entry for entry in cloud.requests if entry["host"].endswith(".vault.azure.net")]
    return [line.removesuffix(f" {THEIRS}") for line in told(result) if line.endswith(THEIRS)]


@pytest.mark.parametrize("role", ROLES)
def test_it_says_what_will_not_renew_what_is_overdue_and_what_is_not_served_yet(make_cloud, role):
    cloud = make_cloud(front_ends())
    for _page in range(3):
        result = serve(cloud, role, THEIRS, acme=CUSTOMERS, dns_fallback="external", wait=False)
        delegate(cloud, result)
    assert (result["ready"], findings(cloud)) == ([THEIRS], [])

    set_records(cloud, f"_acme-challenge.{THEIRS}", "CNAME")
    set_records(cloud, "example.org", "CAA", '0 issue "digicert.com"')
    assert findings(cloud) == ["warning caa_forbids", "warning record_missing"]
    set_records(cloud, "example.org", "CAA")
    delegate(
        cloud, obtained(cloud, {"name": "other", "domains": [THEIRS]}, challenge_domain="acme.example.com", check=True)
    )

    cloud.clock.sleep(61 * DAY)
    assert findings(cloud) == []
    cloud.clock.sleep(2 * DAY)
    assert findings(cloud) == ["warning renewal_overdue"]

    obtained(
        cloud, {"name": result["certificates"][0]["name"], "domains": [THEIRS]}, challenge_domain="acme.example.com"
    )
    assert findings(cloud) == ["info renewal_not_served"]
    cloud.clock.sleep(25 * HOUR)
    assert findings(cloud) == []


def test_a_renewal_that_is_never_taken_up_becomes_a_warning(make_cloud):
    cloud = make_cloud({**front_ends(), "switches": {"web_vault_never_polled": True}})
    serve(cloud, "appservice_https", "*.example.com")
    cloud.clock.sleep(61 * DAY)
    obtained(cloud, "*.example.com")
    cloud.clock.sleep(3 * DAY)
    assert "warning renewal_not_served *.example.com" in told(audit(cloud, groups=["prod"], projects=[]))
