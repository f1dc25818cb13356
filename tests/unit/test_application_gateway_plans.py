"""The planners on generated gateways, judged by the sandbox's own validation and routing."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._azure.gateway import marks
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.gateway.edits import difference, reverse
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.gateway.model import Gateway
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.gateway.options import (
    Backend,
    Probe,
    Route,
    Site,
)
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.gateway.pending import Pending
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.gateway.proof import (
    changes,
    showing,
    with_proof_listeners,
)
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.gateway.site_plan import plan_absent, plan_present
from ansible_collections.lastmile.cloud.sandbox.services.azure import gateway_document as azure
from ansible_collections.lastmile.cloud.sandbox.services.azure.arm import Group, resource_id
from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION
from ansible_collections.lastmile.cloud.sandbox.services.azure.gateway_scenario import (
    CustomerSpec,
    GatewaySpec,
    first_body,
)
from ansible_collections.lastmile.cloud.sandbox.services.azure.gateway_traffic import choose_rule
from tests.support.gateways import secret

ID = resource_id(Group(SUBSCRIPTION, "prod"), azure.KIND, "edge")
THEIR_HOSTS = [[], ["*.example.com"], ["*.eu.example.com"], ["x.example.com"], ["y.eu.example.com", "y.example.org"]]
OUR_HOSTS = ["a.example.com", "b.eu.example.com", "c.example.org", "*.example.org", "*.us.example.com"]


def through_azure(body, normalise=False):
    document = azure.stored(ID, body, normalise)
    azure.validate(document)
    wire = azure.rendered(document, 'W/"1"', "Succeeded")
    wire["properties"]["provisioningState"] = "Succeeded"
    return Gateway.parse({**wire, "name": "edge", "etag": 'W/"1"'})


@st.composite
def gateways(draw):
    places = draw(st.lists(st.tuples(st.sampled_from(range(5)), st.sampled_from([80, 443, 8443])), unique=True))
    numbers = draw(st.lists(st.integers(20, 19900), min_size=len(places), max_size=len(places), unique=True))
    customers = [
        CustomerSpec(name=f"lm1.a-{n}", host_names=THEIR_HOSTS[hosts], https=port != 80, port=port, priority=n)
        for (hosts, port), n in zip(places, numbers, strict=True)
    ]
    unknown = {"future": draw(st.dictionaries(st.sampled_from(["id", "type", "etag"]), st.integers()))}
    spec = GatewaySpec(name="edge", resource_group="prod", identity="i", customers=customers, properties=unknown)
    return through_azure(first_body(spec))


backends = st.builds(
    Backend,
    addresses=st.lists(st.sampled_from(["10.0.0.1", "app.example.net"]), min_size=1, unique=True).map(tuple),
    protocol=st.sampled_from(["Http", "Https"]),
    host_name=st.sampled_from([None, "app.example.net"]),
    override_path=st.sampled_from([None, "/v2/"]),
    probe=st.sampled_from([None, Probe("/", None, 30, 30, 3), Probe("/up", "p.example.net", 5, 5, 1)]),
)
routes = st.dictionaries(st.sampled_from(["shop", "default", "https"]), backends).map(
    lambda drawn: tuple(Route(name, (f"/{name}/*",), backend) for name, backend in drawn.items())
)


def sites(name):
    return st.builds(
        Site,
        name=st.just(name),
        host_names=st.lists(st.sampled_from(OUR_HOSTS), min_size=1, max_size=2, unique=True).map(tuple),
        secret_id=st.sampled_from([secret("one"), secret("two")]),
        backend=backends,
        routes=routes,
        redirect_http=st.booleans(),
    )


def written(gateway, wanted, normalise=False):
    plan = plan_present(wanted, gateway, {})
    assert {problem.reason for problem in plan.problems.values()} <= {"host_name_taken", "no_free_priority"}
    return through_azure(plan.goal.body, normalise), [site for site in wanted if site.name not in plan.problems]


def listener_for(gateway, host, port=443):
    rule = choose_rule(gateway.body, f"{ID}/frontendIPConfigurations/public", port, host.replace("*", "any"))
    return rule and rule["httpListener"]["id"].rpartition("/")[2]


def default_for(gateway):
    """The listener of a client that sends no name."""
    rule = choose_rule(gateway.body, f"{ID}/frontendIPConfigurations/public", 443, None)
    return listener_for(gateway, "203.0.113.10") or (rule and rule["httpListener"]["id"].rpartition("/")[2])


@given(gateways(), sites("a"))
def test_a_site_becomes_the_default_only_where_it_must_and_with_a_warning(original, site):
    plan = plan_present([site], original, {})
    was, now = default_for(original), default_for(through_azure(plan.goal.body))
    assert bool(plan.warnings) == (was not in (None, now))
    if plan.warnings:
        assert any(listener_for(original, host) for host in site.host_names)


@given(gateways(), sites("a"))
def test_plain_http_for_a_new_site_reaches_no_other_customer(original, site):
    added, made = written(original, [replace(site, redirect_http=None)])
    takers = {listener_for(added, host, 80) for host in site.host_names if made}
    assert takers <= {None, "lm1.a.http"}
    assert "lm1.a.http" not in takers or any(listener_for(original, host, 80) for host in site.host_names)


@given(gateways(), sites("a"), sites("a-b"))
def test_adding_then_removing_gives_back_the_original(original, one, other):
    for start in (original, written(original, [other])[0]):
        added, _made = written(start, [one])
        assert through_azure(plan_absent([one], added).goal.body) == start


@given(gateways(), sites("a"), sites("a-b"), st.booleans())
def test_a_site_gets_its_traffic_takes_no_other_and_settles(original, one, other, normalise):
    original = through_azure(original.body, normalise)
    added, made = written(original, [one, other], normalise)
    assert all(edit.old is None for edit in difference(original, added))
    for site in made:
        for host in site.host_names:
            assert listener_for(added, host) == f"lm1.{site.name}.https"
            assert not site.redirect_http or listener_for(added, host, 80) == f"lm1.{site.name}.http"
    for host in ("x.example.com", "y.eu.example.com", "y.example.org"):
        served = listener_for(original, host)
        if served and host in azure.host_names(original.properties("httpListeners", served)):
            assert listener_for(added, host) == served
    assert plan_present(made, added, {}).goal == added


@given(gateways(), sites("a"), sites("a"))
def test_a_change_leaves_no_orphan_and_can_be_reversed(original, first, second):
    start, _made = written(original, [first])
    plan = plan_present([second], start, {})
    changed = through_azure(plan.goal.body)
    if not plan.problems:
        fresh = written(original, [second])[0]
        assert all(edit.old and edit.new for edit in difference(fresh, changed))
    edits = difference(start, plan.goal)
    undone = through_azure(reverse(changed, edits).body)
    assert difference(start, undone) == []
    assert difference(undone, reverse(undone, edits)) == []


@given(gateways(), sites("a"))
def test_a_proof_shows_the_new_certificate_to_no_visitor_and_leaves_nothing(original, site):
    start, made = written(original, [site])
    wanted = [replace(each, secret_id=secret("three")) for each in made]
    plan = plan_present(wanted, start, {})
    staged = through_azure(with_proof_listeners(plan.with_proofs(start), changes(start, plan.goal, {}), ()).body)
    assert all(listener_for(staged, host) == listener_for(start, host) for host in (*OUR_HOSTS, "x.example.com"))
    assert default_for(staged) == default_for(start)
    if shown := showing(staged, secret("three")):
        assert listener_for(staged, shown.host_names[0]) == shown.name
    assert difference(written(staged, wanted)[0], through_azure(plan.goal.body)) == []


@given(st.from_regex(marks.SITE_NAME, fullmatch=True), st.from_regex(marks.PATH_NAME, fullmatch=True))
def test_every_name_fits_azure_and_leads_back_to_its_site(site, path):
    for part in (marks.HTTPS, marks.HTTP + marks.SECOND, marks.path_part(path), marks.certificate_part(secret(path))):
        name = marks.child_name(site, part)
        assert (marks.site_of(name.upper()), len(name) <= 80) == (site, True)
    assert marks.site_of(marks.port_name(443)) is marks.site_of(marks.proof_name(site)) is None


LISTED = ["a.example.com", "b.example.com", "c.example.com", "d.example.com"]


@st.composite
def allotments(draw):
    """Up to three sites, with no name on two of them."""
    owners = draw(st.dictionaries(st.sampled_from(LISTED), st.sampled_from("pqr")))
    hosts = {site: tuple(host for host in owners if owners[host] == site) for site in owners.values()}
    backend = Backend((draw(st.sampled_from(["10.0.0.1", "10.0.0.2"])),))
    return [Site(site, names, secret("one"), backend) for site, names in hosts.items()]


@given(allotments(), allotments(), st.sets(st.sampled_from(LISTED)))
def test_a_write_for_some_names_moves_no_other_and_one_for_all_leaves_nothing(first, second, names):
    empty = through_azure(first_body(GatewaySpec(name="edge", resource_group="prod", identity="i")))
    start = written(empty, first)[0]
    pending = Pending(start, second, {})
    partly = through_azure(pending.plan(pending.for_write(names)[0]).goal.body)
    for host in LISTED:
        if host not in names:
            assert listener_for(partly, host) == listener_for(start, host)
        elif host not in pending.leaving and listener_for(start, host):
            assert listener_for(partly, host)
    whole = through_azure(pending.plan(pending.for_write(LISTED)[0]).goal.body)
    left = Pending(whole, pending.sites, {})
    assert (left.leaving, list(filter(left.is_due, left.sites_of))) == ({}, [])
