"""What the plugins send to Google, and what the sandbox answers, is what Google's discovery documents describe."""

import json
from collections import Counter

import pytest

from ansible_collections.lastmile.cloud.sandbox.web import Request
from ansible_collections.lastmile.cloud.sandbox.world import World
from tests.support.discovery import APIS, api_at
from tests.support.outages.search import try_seed

ENTRIES = (
    "https://certificatemanager.googleapis.com/v1/projects/p/locations/global/certificateMaps/m/certificateMapEntries"
)


def test_every_exchange_of_the_search_for_outages(monkeypatch):
    faults, called, handle = set(), set(), World.handle

    def checked(world, request):
        response = handle(world, request)
        if request.host in APIS:
            api = api_at(request.host)
            faults.update(api.faults_of_request(request), api.faults_of_response(request, response))
            called.add((api.method(request) or {}).get("id"))
        return response

    monkeypatch.setattr(World, "handle", checked)
    for seed in range(150):
        try_seed(seed, Counter(), ("google", "two platforms"))
    assert sorted(faults) == []
    assert called >= {
        "certificatemanager.projects.locations.certificateMaps.certificateMapEntries.create",
        "certificatemanager.projects.locations.dnsAuthorizations.create",
        "compute.sslCertificates.insert",
        "dns.changes.create",
    }


@pytest.mark.parametrize(
    ("url", "body", "fault"),
    [
        (f"{ENTRIES}z", {}, "no method"),
        (f"{ENTRIES}?entryId=e", {}, "no parameter entryId"),
        (ENTRIES, {"hostName": "a.test"}, "no field hostName"),
        (ENTRIES, {"certificates": "c"}, "is no array"),
        (ENTRIES, {"matcher": "DEFAULT"}, "can't be DEFAULT"),
    ],
)
def test_a_wrong_request_is_noticed(url, body, fault):
    request = Request("POST", url, body=json.dumps(body).encode())
    (found,) = api_at(request.host).faults_of_request(request)
    assert fault in found
