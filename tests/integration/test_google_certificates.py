"""Real processes and real TLS, through the sandbox's proxy on loopback."""

import contextlib
import http.client
import ssl
import threading
import time
from urllib.parse import urlsplit

import pytest
import requests
import yaml
from google.auth.transport.requests import Request
from google.oauth2 import service_account

from tests.support.google import ADDRESS, SHOP, A, B, scenario
from tests.support.playbooks import live_sandbox, run_playbook

# At this scale Google issues in 0.9 s, a certificate spreads in 1.5 s, and a proxy's change in 0.12 s.
LIVE = scenario(delays={}) | {"time_scale": 0.001}
COMPUTE = "https://compute.googleapis.com/compute/v1/projects/sandbox-project"


@pytest.fixture
def environment(tmp_path):
    with live_sandbox(tmp_path, LIVE) as (_world, leading_there):
        yield leading_there


@contextlib.contextmanager
def handshaking(environment, name):
    """Verified handshakes for `name`, one after another. Yields each one's outcome: a serial number, or the error."""
    context = ssl.create_default_context(cafile=environment["SSL_CERT_FILE"])
    proxy, outcomes, stop = urlsplit(environment["HTTPS_PROXY"]), [], threading.Event()

    def shake():
        while not stop.is_set():
            connection = http.client.HTTPSConnection(proxy.hostname, proxy.port, context=context, timeout=30)
            connection.set_tunnel(name)
            try:
                connection.connect()
                outcomes.append(connection.sock.getpeercert()["serialNumber"])
            except OSError as error:
                outcomes.append(error)
            finally:
                connection.close()

    thread = threading.Thread(target=shake)
    thread.start()
    try:
        while not outcomes:
            time.sleep(0.01)
        yield outcomes
    finally:
        stop.set()
        thread.join()


@contextlib.contextmanager
def signed_in(environment):
    with requests.Session() as session:
        session.trust_env, session.verify = False, environment["SSL_CERT_FILE"]
        session.proxies = {"https": environment["HTTPS_PROXY"]}
        key = service_account.Credentials.from_service_account_file(
            environment["GCP_SERVICE_ACCOUNT_FILE"], scopes=["scope"]
        )
        transport = Request(session)
        key.refresh(transport)
        key.apply(session.headers)
        yield session


def play(tmp_path, environment, *tasks):
    (tmp_path / "play.yml").write_text(
        yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": list(tasks)}])
    )
    return run_playbook(tmp_path / "play.yml", tmp_path, environment)


def test_no_handshake_fails_during_a_rotation(tmp_path, environment):
    rotate = {"lastmile.cloud.gcp_managed_cert_rotate": {**SHOP, "domains": [B], "settle_time": 2, "drain_time": 1}}
    with handshaking(environment, A) as outcomes:
        play(tmp_path, environment, rotate)
    assert [outcome for outcome in outcomes if isinstance(outcome, OSError)] == []
    assert len(outcomes) > 50
    assert len(set(outcomes)) == 2  # the old certificate, then the new


def test_handshakes_fail_when_the_new_certificate_is_swapped_in_at_once(environment):
    with handshaking(environment, A) as outcomes:
        with signed_in(environment) as session:
            new = {"name": "new", "type": "MANAGED", "managed": {"domains": [A, B]}}
            session.post(f"{COMPUTE}/global/sslCertificates", json=new).raise_for_status()
            time.sleep(0.1)
            links = {"sslCertificates": [f"{COMPUTE}/global/sslCertificates/new"]}
            session.post(f"{COMPUTE}/targetHttpsProxies/web/setSslCertificates", json=links).raise_for_status()
        time.sleep(2)
    assert isinstance(outcomes[0], str)
    assert any(isinstance(outcome, OSError) for outcome in outcomes)


def test_the_role_with_azure_dns_shows_progress_and_leaves_a_result_on_failure(tmp_path):
    zone = {"name": "example.org", "resource_group": "dns", "records": ["taken A 192.0.2.1"]}
    options = {**SHOP, "dns": "azure", "settle_time": 7, "drain_time": 0}

    def role(name):
        variables = {f"gcp_https_{key}": value for key, value in {**options, "domains": [name]}.items()}
        return {"include_role": {"name": "lastmile.cloud.gcp_https"}, "vars": variables}

    with live_sandbox(tmp_path, LIVE | {"azure_dns": [zone]}) as (world, environment):
        output = play(
            tmp_path,
            environment,
            role("www.example.org"),
            {"assert": {"that": ["gcp_https_result.changed", "'www.example.org' in gcp_https_result.ready"]}},
            {"block": [role("taken.example.org")], "rescue": [{"debug": {"msg": "refused"}}]},
            {
                "assert": {
                    "that": ["gcp_https_result.reason == 'points_elsewhere'", "gcp_https_result.phase == 'blocked'"]
                }
            },
        )
        assert world.state()["azure_dns"]["dns/example.org"]["www A"]["ARecords"] == [{"ipv4Address": ADDRESS}]
        assert world.site("www.example.org")
    assert "s left" in " ".join(output.split())


def test_the_role_removes_the_whole_certificate_only_when_told_to(tmp_path, environment):
    def predict(removed, **more):
        variables = {f"gcp_https_{key}": value for key, value in {**SHOP, "state": "absent", **more}.items()}
        return (
            {"import_role": {"name": "lastmile.cloud.gcp_https"}, "vars": variables, "check_mode": True},
            {
                "assert": {
                    "that": f"gcp_https_result.removed == {removed} and gcp_https_result.changed == {bool(removed)}"
                }
            },
        )

    assert (
        play(tmp_path, environment, *predict([], domains=None), *predict([A], remove_certificate=True)).count(
            "All assertions passed"
        )
        == 2
    )


def test_the_sandbox_takes_what_gcloud_sends(environment):
    """Its requests, without gcloud itself: a PATCH of the whole proxy, and a wait on each operation."""
    with signed_in(environment) as session:
        url = f"{COMPUTE}/global/targetHttpsProxies/web?alt=json"
        proxy = session.get(url).json()
        proxy["sslCertificates"].reverse()
        operation = session.patch(url, json=proxy).json()
        time.sleep(0.1)
        assert session.post(f"{COMPUTE}/global/operations/{operation['name']}/wait?alt=json").json()["status"] == "DONE"
        assert session.get(url).json()["sslCertificates"] == proxy["sslCertificates"]
        assert session.patch(url, json=proxy).status_code == 412
