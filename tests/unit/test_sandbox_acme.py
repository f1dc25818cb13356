"""The sandbox's ACME authority, as certbot's library meets it."""

import contextlib
import json
import time
from datetime import datetime, timedelta

import josepy
import pytest
import requests
from acme import errors, messages
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from tests.support.certificates import DAY, HOUR, STAGING, Subscriber, new_key, request_for, set_records

WWW, SHOP = "www.example.com", "shop.example.com"
MAC_KEY = josepy.encode_b64jose(b"0123456789abcdef0123456789abcdef")


@pytest.fixture
def cloud(make_cloud):
    return make_cloud({"dns": {"example.com": [], "example.org": []}})


@pytest.fixture
def me(cloud):
    return Subscriber(cloud).register()


@contextlib.contextmanager
def refused(kind, words=""):
    with pytest.raises(messages.Error) as caught:
        yield
    assert caught.value.typ == f"urn:ietf:params:acme:error:{kind}"
    assert words in caught.value.detail


def last_issued(cloud):
    return cloud.state()["acme"]["production"]["certificates"][-1]


def life(leaf):
    return leaf.not_valid_after_utc - leaf.not_valid_before_utc + timedelta(seconds=1)


def test_the_librarys_own_flow_gets_an_apex_and_its_wildcard(cloud, me):
    order = me.client.new_order(request_for("example.com", "*.Example.com").public_bytes(Encoding.PEM))
    assert sorted(len(authorization.body.challenges) for authorization in order.authorizations) == [1, 3]
    me.publish(order)
    me.answer(order)
    pem = me.client.poll_and_finalize(order).fullchain_pem
    leaf, *above = x509.load_pem_x509_certificates(pem.encode())
    names = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert (names.get_values_for_type(x509.DNSName), len(above)) == (["*.example.com", "example.com"], 3)
    above[-1].verify_directly_issued_by(x509.load_pem_x509_certificate(cloud.world.ca.cert_pem.bytes()))
    writes = [entry["path"].split("/")[2] for entry in cloud.writes]
    assert writes == ["new-acct", "new-order", "chall", "chall", "finalize"]
    moment, _next_look = me.client.renewal_time(leaf.public_bytes(Encoding.PEM))
    assert 59 * DAY < moment.timestamp() - time.time() < 61 * DAY


def test_the_key_alone_finds_its_account(cloud, me):
    with pytest.raises(errors.ConflictError) as existing:
        Subscriber(cloud, key=me.private_key).register(only_return_existing=True)
    assert (existing.value.location, len(cloud.writes)) == (me.url, 1)
    with refused("accountDoesNotExist"):
        Subscriber(cloud, STAGING, me.private_key).register(only_return_existing=True)
    with refused("malformed", "terms"):
        Subscriber(cloud).register(terms_of_service_agreed=False)
    with refused("invalidContact"):
        Subscriber(cloud).register(email="ops at example.com")
    me.client.deactivate_registration(me.net.account)
    with refused("unauthorized", "deactivated"):
        me.order(WWW)


def test_a_request_needs_a_fresh_nonce_its_own_url_and_the_accounts_signature(cloud, me):
    def send(body, url=me.url, content_type="application/jose+json"):
        response = requests.post(url, data=body, headers={"Content-Type": content_type}, timeout=5)
        assert response.headers["Replay-Nonce"]
        return response.status_code, response.json().get("type", "").rpartition(":")[2]

    def signed():
        nonce = requests.head(me.client.directory["newNonce"], timeout=5).headers["Replay-Nonce"]
        return me.net._wrap_in_jws(None, josepy.b64decode(nonce), me.url)

    body = signed()
    assert [send(body), send(body)] == [(200, ""), (400, "badNonce")]
    assert send(signed(), me.client.directory["newOrder"]) == (400, "malformed")
    assert send(signed(), content_type="application/json") == (415, "malformed")
    assert send(json.dumps(json.loads(signed()) | {"signature": json.loads(body)["signature"]})) == (400, "malformed")
    assert send("not JSON") == (400, "malformed")
    cloud.load({"acme": {"bad_nonces": 3}})
    with refused("badNonce"):  # the library tries twice
        me.order(WWW)
    assert me.order(WWW).body.status == messages.STATUS_PENDING


def test_external_account_binding(cloud):
    def register(kid, mac_key):
        new = Subscriber(cloud)
        assert new.client.external_account_required()
        binding = messages.ExternalAccountBinding.from_data(new.key.public_key(), kid, mac_key, new.client.directory)
        new.register(external_account_binding=binding)

    cloud.load({"acme": {"eab_keys": {"kid-1": MAC_KEY}}, "switches": {"acme_eab_single_use": True}})
    with refused("externalAccountRequired"):
        Subscriber(cloud).register()
    for wrong in (("kid-2", MAC_KEY), ("kid-1", MAC_KEY[::-1])):
        with refused("unauthorized", "MAC"):
            register(*wrong)
    register("kid-1", MAC_KEY)
    with refused("unauthorized", "used"):
        register("kid-1", MAC_KEY)
    assert [account["eab_kid"] for account in cloud.state()["acme"]["production"]["accounts"]] == ["kid-1"]


def test_orders_that_are_refused(cloud, me):
    cloud.load({"acme": {"forbidden_names": ["example.org"]}})
    for name in (
        "a_b.example.com",
        "www.example.com.",
        "a.*.example.com",
        "com",
        "bücher.example.com",
        "a.example.org",
    ):
        with refused("rejectedIdentifier", name):
            me.order(name)
    with refused("malformed", "redundant"):
        me.order("*.example.com", WWW)
    with refused("malformed", "more than 25"):
        me.order(*(f"n{number}.example.com" for number in range(26)), profile="tlsserver")
    with refused("invalidProfile"):
        me.order(WWW, profile="long")


def test_a_proof_must_be_there_from_the_answer_to_the_verdict(cloud, me):
    late = me.order(WWW)
    me.answer(late)
    me.publish(late)
    assert me.outcome(late) == ["dns"]
    assert me.post(late.uri).json()["status"] == "invalid"
    assert me.outcome(me.order(WWW)) == ["unauthorized"]  # the last order's value
    hasty = me.order(WWW)
    me.publish(hasty)
    me.answer(hasty)
    set_records(cloud, f"_acme-challenge.{WWW}", "TXT")
    assert me.outcome(hasty) == ["dns"]


def test_a_delegated_proof_is_followed(cloud, me):
    set_records(cloud, "_acme-challenge.shop.example.org", "CNAME", "shop.proofs.example.com.")
    order = me.order("shop.example.org")
    me.publish(order, at="shop.proofs.example.com")
    assert me.outcome(order) == []
    assert me.post(order.uri).json()["status"] == "ready"


@pytest.mark.parametrize(
    ("name", "records", "allowed"),
    [
        (WWW, ['0 issue "digicert.com"'], False),
        (WWW, ['0 issue "digicert.com"', '0 issue "letsencrypt.org"'], True),
        (WWW, ['0 issuewild ";"'], True),
        ("*.example.com", ['0 issue "letsencrypt.org"', '0 issuewild ";"'], False),
        ("*.example.com", ['0 issue ";"', '0 issuewild "letsencrypt.org"'], True),
        (WWW, ['0 issue "letsencrypt.org; validationmethods=http-01"'], False),
        (WWW, ['0 issue "letsencrypt.org; validationmethods=http-01,dns-01; accounturi=MINE"'], True),
        (WWW, ['0 issue "letsencrypt.org; accounturi=MINE0"'], False),
        (WWW, ['0 issue "letsencrypt.org; nonsense"'], False),
        (WWW, ['0 issue "letsencrypt.org"', '128 future "x"'], False),
    ],
)
def test_caa(cloud, me, name, records, allowed):
    set_records(cloud, "example.com", "CAA", *(record.replace("MINE", me.url) for record in records))
    order = me.order(name)
    me.publish(order)
    assert me.outcome(order) == ([] if allowed else ["caa"])


def test_caa_follows_a_cname_and_is_asked_again_for_an_old_proof(cloud, me):
    set_records(cloud, "example.org", "CAA", '0 issue ";"')
    set_records(cloud, WWW, "CNAME", "host.example.org.")
    me.issue(WWW)
    set_records(cloud, "host.example.org", "CAA", '0 issue ";"')
    me.issue(WWW)
    time.sleep(8 * HOUR)
    with refused("caa", WWW):
        me.issue(WWW)


def test_open_orders_and_valid_proofs_are_reused(cloud, me):
    assert me.order(WWW).uri == me.ready(WWW).uri
    assert [name for name, _challenge in me.open_challenges(me.order(WWW, SHOP))] == [SHOP]
    other = Subscriber(cloud).register()
    assert other.order(WWW).body.status == messages.STATUS_PENDING
    with refused("malformed", "No order"):
        other.post(me.order(WWW).uri)
    time.sleep(30 * DAY)
    assert me.ready(WWW).body.status == messages.STATUS_PENDING
    cloud.load({"switches": {"acme_orders_not_reused": True, "acme_proofs_not_reused": True}})
    assert me.order(WWW).body.status == messages.STATUS_PENDING


def test_finalize_checks_the_request_and_leaves_the_order_ready(me):
    with refused("orderNotReady"):
        me.post(me.order(WWW).body.finalize, messages.CertificateRequest(csr=request_for(WWW)))
    order = me.ready(WWW)
    for kind, request in (
        ("unauthorized", request_for(WWW, SHOP)),
        ("unauthorized", request_for(WWW, common_name=SHOP)),
        ("malformed", request_for(WWW, key=me.private_key)),
        ("badCSR", request_for(WWW, key=ec.generate_private_key(ec.SECP521R1()))),
    ):
        with refused(kind):
            me.finalize(order, request)
    key = new_key()
    assert me.finalize(order, request_for(WWW, key=key))[0].public_key() == key.public_key()


@pytest.mark.parametrize(("at_once", "status"), [(False, "processing"), (True, "valid")])
def test_finalize_may_take_time(cloud, me, at_once, status):
    cloud.load({"switches": {"acme_finalizes_at_once": at_once}})
    answer = me.post(me.ready(WWW).body.finalize, messages.CertificateRequest(csr=request_for(WWW)))
    assert (answer.json()["status"], "Retry-After" in answer.headers) == (status, not at_once)


@pytest.mark.parametrize(
    ("profile", "hours", "subject", "due_after"),
    [(None, 2160, f"CN={WWW}", 1440), ("tlsserver", 1080, "", 720), ("shortlived", 160, "", 80)],
)
def test_profiles_and_their_windows(cloud, me, profile, hours, subject, due_after):
    leaf = me.issue(WWW, profile=profile)[0]
    assert (life(leaf), leaf.subject.rfc4514_string()) == (timedelta(hours=hours), subject)
    answer = me.window(last_issued(cloud)["ari_id"])
    start, end = (datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z") for text in answer.json()["suggestedWindow"].values())
    assert start < leaf.not_valid_before_utc + timedelta(hours=due_after) < end
    assert (end - start, answer.headers["Retry-After"]) == (life(leaf) / 50, "21600")


def test_replaces_lifts_the_limits_only_inside_the_window(cloud, me):
    me.issue(WWW)
    old = last_issued(cloud)["ari_id"]
    cloud.load({"acme": {"limits": {"per_name_set": 0}}})
    with refused("rateLimited"):
        me.order(WWW, replaces=old)
    cloud.load({"acme": {"renewal_windows": {WWW: {"start_days": -1, "end_days": 1}}}})
    with refused("unauthorized"):
        Subscriber(cloud).register().order(WWW, replaces=old)
    with refused("malformed", "do not match"):
        me.order(SHOP, replaces=old)
    first = me.order(WWW, replaces=old)
    with pytest.raises(errors.ConflictError):  # the library's name for any 409
        me.order(WWW, replaces=old)
    cloud.load({"acme": {"limits": {"per_name_set": 5}}})
    assert me.order(WWW).uri == first.uri
    assert me.window(old[:-4] + "AAAA").status_code == 404


def test_five_certificates_for_one_set_of_names(me):
    for _attempt in range(5):
        me.issue(WWW)
    with refused("rateLimited", "exact set"):
        me.order(WWW)
    wait = int(me.last.headers["Retry-After"])
    assert (me.last.status_code, wait) == (429, pytest.approx(7 * DAY / 5, abs=60))
    time.sleep(wait)
    assert me.issue(WWW)


def test_a_renewal_is_spared_the_limits_on_orders_and_domains(cloud, me):
    cloud.load({"acme": {"limits": {"per_domain": 1, "orders": 2, "accounts": 1}}})
    me.issue(WWW)
    with refused("rateLimited", '"example.com"'):
        me.order(SHOP)
    me.order("example.org")
    with refused("rateLimited", "new orders"):
        me.order("www.example.org")
    with refused("rateLimited", "registrations"):
        Subscriber(cloud).register()
    assert me.issue(WWW)


def test_five_failed_proofs_in_an_hour(me):
    for _attempt in range(5):
        assert me.outcome(me.order(WWW)) == ["dns"]
    with refused("rateLimited", "failed authorizations"):
        me.order(WWW, SHOP)
    assert int(me.last.headers["Retry-After"]) == pytest.approx(720, abs=30)


def test_a_scenario_sets_the_life_and_spoils_certificates(cloud, me):
    cloud.load({"acme": {"certificate_days": 45, "certificate_age_days": 40}})
    cloud.load({"acme": {"defect": "wrong_key"}})
    request = request_for(WWW)
    leaf = me.issue(WWW, request=request)[0]
    assert (life(leaf).days, round((leaf.not_valid_after_utc.timestamp() - time.time()) / DAY)) == (45, 5)
    assert leaf.public_key() != request.public_key()
    cloud.load({"acme": {"defect": "missing_name"}})
    names = me.issue(WWW, SHOP)[0].extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert names.get_values_for_type(x509.DNSName) == ["other.invalid", WWW]


def test_an_authority_without_profiles_or_renewal_information(cloud):
    cloud.load({"switches": {"acme_no_renewal_info": True, "acme_no_profiles": True}})
    me = Subscriber(cloud).register()
    assert ("renewalInfo" in me.client.directory.to_json(), me.client.directory.meta.profiles) == (False, None)
    assert life(me.issue(WWW, profile="shortlived", replaces="a.b")[0]).days == 90
