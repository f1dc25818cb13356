"""Clients for the sandbox's ACME authority and for a vault's certificates, and a visitor who verifies the chain."""

import base64
import socket
import ssl
import time

import josepy
import requests
from acme import challenges, client, messages
from azure.core.rest import HttpRequest
from azure.identity import EnvironmentCredential
from azure.keyvault.secrets import SecretClient
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import NameOID

from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns

PRODUCTION = "https://acme-v02.api.letsencrypt.org/directory"
STAGING = "https://acme-staging-v02.api.letsencrypt.org/directory"
HOUR, DAY = 3600, 86400


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


def request_for(*names, key=None, common_name=None):
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)] if common_name else [])
    builder = x509.CertificateSigningRequestBuilder().subject_name(subject)
    builder = builder.add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), critical=False)
    return builder.sign(key or new_key(), hashes.SHA256())


def set_records(cloud, name, kind, *values):
    with cloud.world.entered():
        public = cloud.world.service(PublicDns)
        public.publish(public.zone_of(name), name, kind, values)


def shown(cloud, name):
    """The certificate that a visitor is shown, or None where its chain, its names or its dates would be refused."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=cloud.world.ca.cert_pem.bytes().decode())
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    try:
        with socket.create_connection((name, 443)) as plain:
            with context.wrap_socket(plain, server_hostname=name) as tls:
                leaf = x509.load_der_x509_certificate(tls.getpeercert(binary_form=True))
    except OSError:
        return None
    is_current = leaf.not_valid_before_utc.timestamp() <= time.time() <= leaf.not_valid_after_utc.timestamp()
    return leaf if is_current else None


class _NewOrder(messages.NewOrder):
    replaces: str = josepy.field("replaces", omitempty=True)


class Subscriber:
    """certbot's client, with an account key of its own. `last` is the authority's last response."""

    def __init__(self, cloud, directory=PRODUCTION, key=None):
        self.cloud, self.private_key = cloud, key or new_key()
        self.key = josepy.JWKEC(key=self.private_key)
        self.net = client.ClientNetwork(self.key, alg=josepy.ES256)
        self.net.session.hooks["response"].append(lambda response, **_options: setattr(self, "last", response))
        self.client = client.ClientV2(client.ClientV2.get_directory(directory, self.net), self.net)

    def register(self, **fields):
        given = {"email": "ops@example.com", "terms_of_service_agreed": True, **fields}
        self.url = self.client.new_account(messages.NewRegistration.from_data(**given)).uri
        return self

    def post(self, url, body=None):
        return self.net.post(url, body, new_nonce_url=self.client.directory["newNonce"])

    def order(self, *names, **fields):
        """An order that has no request yet, and may have `replaces`."""
        identifiers = [messages.Identifier(typ=messages.IDENTIFIER_FQDN, value=name) for name in names]
        response = self.post(self.client.directory["newOrder"], _NewOrder(identifiers=identifiers, **fields))
        body = messages.Order.from_json(response.json())
        authorizations = [
            messages.AuthorizationResource(uri=url, body=messages.Authorization.from_json(self.post(url).json()))
            for url in body.authorizations
        ]
        return messages.OrderResource(body=body, uri=response.headers["Location"], authorizations=authorizations)

    def open_challenges(self, order):
        return [
            (authorization.body.identifier.value, challenge)
            for authorization in order.authorizations
            for challenge in authorization.body.challenges
            if isinstance(challenge.chall, challenges.DNS01) and authorization.body.status == messages.STATUS_PENDING
        ]

    def publish(self, order, at=None):
        values = {}
        for name, challenge in self.open_challenges(order):
            values.setdefault(at or f"_acme-challenge.{name}", []).append(challenge.validation(self.key))
        for where, texts in values.items():
            set_records(self.cloud, where, "TXT", *(f'"{text}"' for text in texts))

    def answer(self, order):
        for _name, challenge in self.open_challenges(order):
            self.client.answer_challenge(challenge, challenge.response(self.key))

    def outcome(self, order):
        """Answer, wait, and give the type of each challenge's error."""
        self.answer(order)
        time.sleep(5)
        found = [self.post(authorization.uri).json() for authorization in order.authorizations]
        errors = [challenge.get("error") for authorization in found for challenge in authorization["challenges"]]
        return [error["type"].rpartition(":")[2] for error in errors if error]

    def ready(self, *names, **fields):
        order = self.order(*names, **fields)
        self.publish(order)
        assert self.outcome(order) == []
        return order

    def finalize(self, order, request):
        """The chain, leaf first."""
        self.client.begin_finalization(order.update(csr_pem=request.public_bytes(Encoding.PEM)))
        time.sleep(5)
        return x509.load_pem_x509_certificates(self.post(self.post(order.uri).json()["certificate"]).content)

    def issue(self, *names, request=None, **fields):
        return self.finalize(self.ready(*names, **fields), request or request_for(*names))

    def window(self, ari_id):
        return requests.get(f"{self.client.directory['renewalInfo']}/{ari_id}", timeout=5)


class Vault:
    """Plain requests, through the SDK's pipeline and so through the authentication challenge."""

    def __init__(self, name="certs"):
        self.url = f"https://{name}.vault.azure.net"
        self.secrets = SecretClient(self.url, EnvironmentCredential(), retry_total=0)

    def call(self, method, path, body=None, **query):
        request = HttpRequest(method, f"{self.url}/{path}", params={"api-version": "7.5", **query}, json=body)
        return self.secrets.send_request(request)

    def get(self, path, **query):
        response = self.call("GET", path, **query)
        assert response.status_code == 200, response.text()
        return response.json()

    def create(self, name, *names, tags=None, **policy):
        described = {"subject": f"CN={names[0]}", "sans": {"dns_names": list(names)}}
        body = {"policy": {"issuer": {"name": "Unknown"}, "x509_props": described, **policy}, "tags": tags}
        return self.call("POST", f"certificates/{name}/create", body)

    def request(self, name, *names, **options):
        created = self.create(name, *names, **options)
        assert created.status_code == 202, created.text()
        return x509.load_der_x509_csr(base64.b64decode(created.json()["csr"]))

    def merge(self, name, chain, **more):
        x5c = [base64.b64encode(certificate.public_bytes(Encoding.DER)).decode() for certificate in chain]
        return self.call("POST", f"certificates/{name}/pending/merge", {"x5c": x5c, **more})

    def obtain(self, subscriber, name, *names, **options):
        """Request, order and merge. Gives the chain."""
        chain = subscriber.issue(*names, request=self.request(name, *names, **options))
        assert self.merge(name, chain).status_code == 201
        return chain
