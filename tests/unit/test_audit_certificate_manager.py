"""The audit of a proxy that has a certificate map."""

import pytest

from tests.support.audit import told
from tests.support.certmap import MAPPED, OLD_HOST, STAR, A, scenario

TARGET = "theirs.7.authorize.certificatemanager.goog"
ADDRESS, CHALLENGE = f"a A {MAPPED}", f"_acme-challenge.a CNAME {TARGET}"


def audit(cloud):
    look = cloud.ok("_audit_gcp", projects=["sandbox-project"])
    assert {entry["method"] for entry in cloud.requests} == {"GET"}
    given = {"resource_groups": [], "gcp_projects": ["sandbox-project"], "fail_on": "unknown"}
    return cloud.ok("_audit_report", inventories=[look["inventory"]], **given)["outcome"]


def site(*records, more=(), **certificate):
    return scenario(
        *records,
        authorizations=[{"name": "a", "domain": A, "data": TARGET}],
        certificates=[{"name": "a", "domains": [A], "authorizations": ["a"], **certificate}, *more],
        maps=[{"name": "sites", "entries": [{"name": "a", "hostname": A, "certificates": ["a"]}]}],
    )


@pytest.mark.parametrize(
    ("cloud_of", "findings"),
    [
        (site(ADDRESS, CHALLENGE), []),
        (site(ADDRESS), [f"warning record_missing {A}"]),
        (site(ADDRESS, "_acme-challenge.a CNAME other.test"), [f"warning record_wrong {A}"]),
        (site(CHALLENGE), [f"critical address_missing {A}"]),
        (site(ADDRESS, CHALLENGE, 'a CAA 0 issue "digicert.com"'), [f"warning caa_forbids {A}"]),
        (site(ADDRESS, CHALLENGE, days_left=5), [f"warning certificate_expiring {A}"]),
        (site(ADDRESS, state="PROVISIONING"), [f"critical no_certificate {A}"]),
        (site(ADDRESS, CHALLENGE, state="FAILED"), [f"critical certificate_failed {A}"]),
        (site(ADDRESS, CHALLENGE, f"b A {MAPPED}"), ["warning dangling_record b.example.com"]),
        (site(f"a A {OLD_HOST}", CHALLENGE), [f"info not_pointed_here {A}"]),
        (
            site(
                ADDRESS,
                CHALLENGE,
                more=[{"name": "x", "domains": [STAR], "description": f"lastmile.cloud/v1 map=sites name={STAR}"}],
            ),
            ["info orphaned_certificate x"],
        ),
    ],
)
def test_each_fault_gives_its_finding(make_cloud, cloud_of, findings):
    assert told(audit(make_cloud(cloud_of))) == findings


def test_a_map_that_may_not_be_read_is_unknown_and_its_records_do_not_dangle(make_cloud):
    cloud = make_cloud(site(ADDRESS, CHALLENGE))
    cloud.load({"google_iam": {"denied": ["certificatemanager.*"]}})
    assert told(audit(cloud)) == ["unknown not_checked mapped"]
