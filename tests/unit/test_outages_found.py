"""Sequences in which the search for outages found a fault, shrunk. None may break what worked."""

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID
from tests.support.outages.draw_https import ACME
from tests.support.outages.places import BACKENDS, DEAD_BACKEND, PLACES, secret_url
from tests.support.outages.search import replay
from tests.support.outages.story import Call, CustomersAct, ListRuns, Row, Setting, Story

WWW, ANY = "www.example.com", "*.example.com"
HURRIED_MOVE = {"dns": "azure", "dns_takeover": "now", "wait": False, "wait_timeout": 40}
AT_PORTAL = ("www CNAME portal.azurewebsites.net", "a CNAME portal.azurewebsites.net", f"asuid.a TXT {VERIFICATION_ID}")
FROM_DEPOT = {"take_from": ["depot"], "dns": "gcp", "wait_timeout": 40}
TO_UNTRUSTED = {"domains": [WWW], "certificate": secret_url("untrusted"), "dns": "azure", "dns_takeover": "now"}
APEX_BY_ACME = {"acme": ACME | {"certificates": [{"domains": ["example.com"]}]}, "dns_takeover": "after_certificate"}
AT_OLD_HOST = ("www A 192.0.2.1",)


def gateway(dns, secret="own", backend=BACKENDS[0], host=WWW, **options):
    site = {"name": host.replace("*", "any"), "host_names": [host], "key_vault_secret_id": secret_url(secret)}
    sites = [site | {"backend": {"addresses": [backend], "port": 80}}]
    return Call("appgateway_https", "edge", {"sites": sites, "dns": dns, "wait_timeout": 40, **options})


STORIES = {
    **{
        f"an alias that would follow a move to the dead backend of {host}": Story(
            Setting(("edge",), "azure", (*AT_OLD_HOST, f"b CNAME {WWW}")),
            (
                Call(
                    "appgateway_site", "edge", {"sites": gateway("azure", "spare", DEAD_BACKEND, host).options["sites"]}
                ),
                gateway("azure", dns_takeover="now"),
            ),
        )
        for host in ("*.example.com", "b.example.com")
    },
    "a listed name that could not follow its wildcard": Story(
        Setting(
            ("shop", "depot"),
            "gcp",
            ("a CNAME example.com", "* 60 CNAME depot.far.eastus.azurecontainerapps.io"),
            {"*.example.com": "depot"},
            ("*.example.com",),
        ),
        (
            Call("containerapp_https", "depot", {"domains": ["example.com"], "dns": "gcp"}),
            Call("containerapp_https", "shop", {"domains": ["*.example.com"], "certificate": "own", **FROM_DEPOT}),
            Call("containerapp_https", "shop", {"domains": ["a.example.com", "*.example.com"], **FROM_DEPOT}),
        ),
    ),
    "a name on the app that takes its wildcard": Story(
        Setting(
            ("shop", "outlet"),
            "tasks",
            ("eu 60 CNAME outlet.main.eastus.azurecontainerapps.io",),
            {"eu.example.com": "outlet", "*.example.com": "shop"},
            ("*.example.com",),
        ),
        (Call("containerapp_https", "outlet", {"domains": ["*.example.com"], "take_from": ["shop"], "dns": "tasks"}),),
    ),
    "a wildcard's row goes while a customer's name still lives on it": Story(
        Setting(("portal", "annex"), "external", ("* CNAME annex.azurewebsites.net",), {ANY: "annex"}, (ANY,)),
        (ListRuns({WWW: Row("portal")}, {"wait_timeout": 40}),),
    ),
    "a name that stays behind its wildcard keeps its mail": Story(
        Setting(("shop", "edge"), "tasks", ("* A 203.0.113.40", "* MX 10 mx.old.test"), {ANY: "edge"}, (ANY,)),
        (ListRuns({ANY: Row("shop", "own"), WWW: Row("edge")}, {"wait_timeout": 40}),),
    ),
    **{
        f"a move from {old} at the same address, to an untrusted certificate": Story(
            Setting((new, old), "azure", (f"www CNAME {PLACES[old].host}",), {WWW: old}),
            (Call(PLACES[new].kind.value, new, TO_UNTRUSTED | {"take_from": [PLACES[old].id]}),),
        )
        for old, new in (("outlet", "shop"), ("staging", "portal"))
    },
    "a wildcard that must stay for a name, on a host with the mark of an earlier move": Story(
        Setting(("depot", "annex"), "tasks", ("* 3600 CNAME annex.azurewebsites.net",), {ANY: "annex"}, (ANY,)),
        (
            ListRuns({ANY: Row("depot", "own")}, {"wait_timeout": 40}, then="undo"),
            ListRuns({ANY: Row("depot", "own"), WWW: Row("annex", "own")}, {"wait_timeout": 40}),
            ListRuns({ANY: Row("depot"), WWW: Row("annex")}, {"wait_timeout": 40}),
        ),
    ),
    "an untrusted certificate that shows only after a short wait_timeout": Story(
        Setting(("portal",), "azure", AT_PORTAL, {WWW: "portal"}, features=("front ends lag",)),
        (ListRuns({WWW: Row("portal", secret_url("untrusted"))}, {"wait_timeout": 2}),),
    ),
    "a name that needs no certificate by ACME once its alias leads here": Story(
        Setting(
            ("shop",),
            "tasks",
            ("www CNAME example.com", "* A 192.0.2.1", "* MX 10 mx.old.test"),
            features=("azure's resolver lags",),
        ),
        (Call("containerapp_https", "shop", {"domains": ["example.com", WWW], "dns": "tasks", **APEX_BY_ACME}),),
    ),
    "the mail beneath a name that gets its own record before its wildcard goes": Story(
        Setting(
            ("portal",),
            "gcp",
            ("* A 203.0.113.30", "* MX 10 mx.old.test", "alias CNAME a.example.com"),
            {ANY: "portal"},
            (ANY,),
        ),
        (Call("appservice_https", "portal", {"domains": [ANY], "state": "absent", "dns": "gcp"}),),
    ),
    "a move now to a dead backend": Story(
        Setting(("edge",), "gcp", AT_OLD_HOST), (gateway("gcp", backend=DEAD_BACKEND, dns_takeover="now"),)
    ),
    "a page that leads to a dead backend": Story(
        Setting(("edge",), "external", AT_OLD_HOST),
        (gateway("external", backend=DEAD_BACKEND, wait=False), CustomersAct()),
    ),
    "a name whose record was just moved is not serving": Story(
        Setting(("portal", "annex"), "azure", AT_PORTAL, {WWW: "portal"}, (WWW,)),
        (
            Call(
                "appservice_https",
                "annex",
                {"domains": ["a.example.com", WWW], "take_from": ["portal"], **HURRIED_MOVE},
            ),
        ),
    ),
    "a name that was down is not serving after a write that fails": Story(
        Setting(("edge",), "external"),
        (gateway("external", secret="wrong", wait=False), gateway("external", secret="missing", dns_check=False)),
    ),
    "a name that shows a wrong certificate is not serving": Story(
        Setting(("edge",), "gcp"), (gateway("gcp", secret="wrong", dns_check=False, wait=False),)
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_the_sequence_breaks_nothing(name):
    find = replay(STORIES[name])
    assert find is None, str(find)
