"""Writes slow down before they use up the subscription's quota, and speed up again when they can."""

import contextlib
import time

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._errors import Throttled
from ansible_collections.lastmile.cloud.plugins.module_utils._pace import Pace
from ansible_collections.lastmile.cloud.sandbox.quota import Bucket
from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID
from tests.support.container_apps import APP, FQDN, SCENARIO
from tests.support.roles import run_role


@pytest.mark.parametrize("says_what_is_left", [True, False])
@pytest.mark.parametrize("per_second", [0.4, 2, 10])
def test_few_writes_are_refused_and_the_quota_is_used(make_cloud, per_second, says_what_is_left):
    bucket, pace, refused = Bucket(make_cloud({}).world, 200, per_second), Pace(), []
    start = time.monotonic()

    def write():
        if bucket.take():
            refused.append(1)
            raise Throttled("")
        pace.left = int(bucket.left) if says_what_is_left else None
        return True

    accepted = 0
    while accepted < 600:
        with contextlib.suppress(Throttled):
            accepted += pace.send(write, time.monotonic() + 100)
    assert len(refused) < (20 if says_what_is_left else 80)
    assert time.monotonic() - start < 1.15 * 400 / per_second


def test_a_role_keeps_to_azures_quota(make_cloud):
    cloud, labels = make_cloud(SCENARIO), [f"n{n}" for n in range(300)]
    records = [line for label in labels for line in (f"{label} CNAME {FQDN}", f"asuid.{label} TXT {VERIFICATION_ID}")]
    cloud.world.load({"dns": {"example.org": records}})
    result = run_role(cloud, "containerapp_https", **APP, domains=[f"{n}.example.org" for n in labels], visit=False)
    assert len(result["ready"]) == 300
    assert [entry for entry in cloud.requests if entry["status"] == 429] == []
