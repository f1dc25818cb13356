"""What a run takes of the subscription's quota: the pace of its writes, and the number of its requests."""

import contextlib
import time

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._errors import Throttled
from ansible_collections.lastmile.cloud.plugins.module_utils._pace import Pace
from ansible_collections.lastmile.cloud.sandbox.quota import Bucket
from benchmarks import appservice, containerapps
from tests.support.container_apps import APP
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


def names(count):
    return [f"n{n}.example.org" for n in range(count)]


def test_many_names_on_a_container_app_are_never_throttled_and_seldom_listed(make_cloud):
    cloud = make_cloud(containerapps.scenario(300, 1))
    result = run_role(cloud, "containerapp_https", **APP, domains=names(300), visit=False)
    assert len(result["ready"]) == 300
    assert [entry for entry in cloud.requests if entry["status"] == 429] == []
    assert len(cloud.writes) == 300 + 2
    assert len(cloud.requests) - len(cloud.writes) <= 90


def test_a_name_on_app_service_costs_few_requests(make_cloud):
    cloud = make_cloud(appservice.scenario(20, 1))
    result = run_role(cloud, "appservice_https", resource_group="web", app="portal", domains=names(20), visit=False)
    assert len(result["ready"]) == 20
    assert len(cloud.requests) <= 5.5 * 20
