"""Entra ID: tokens for the sandbox's own fake principal, and for nobody else."""

from __future__ import annotations

import os
import secrets
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import jwt
from cryptography import x509

from ...service import Service, Spec
from ...web import Refusal, Request, Response, route

if TYPE_CHECKING:
    from ...world import World

SUBSCRIPTION = "00000000-0000-0000-0000-000000000000"
TENANT = "11111111-1111-1111-1111-111111111111"
CLIENT = "22222222-2222-2222-2222-222222222222"
OBJECT = "99999999-9999-9999-9999-999999999999"  # the id of its service principal
SECRET = "sandbox-fake-client-secret"
FEDERATED_TOKEN = "sandbox-fake-federated-token"
USER, PASSWORD = "user@sandbox.test", "sandbox-fake-password"

_HOSTS = ("login.microsoftonline.com", "login.microsoftonline.us", "login.chinacloudapi.cn", "login.windows.net")
_LIFETIME = 3599  # not scaled: clients renew by their own clock


def _refuse(status: int, error: str, number: int, text: str) -> Refusal:
    description = f"AADSTS{number}: {text} Trace ID: {TENANT} Correlation ID: {CLIENT}"
    return Refusal(status, {"error": error, "error_description": description, "error_codes": [number]})


class Principal(Spec):
    """How else the sandbox's service principal may sign in."""

    certificates: list[str] = []  # each in PEM, without its key


class Entra(Service):
    section = "entra"
    spec = Principal

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._tokens: dict[str, tuple[str, float]] = {}
        self._public_keys: list[Any] = []

    def load(self, spec: Principal) -> None:
        self._public_keys += [x509.load_pem_x509_certificate(pem.encode()).public_key() for pem in spec.certificates]

    def answers(self, host: str) -> bool:
        return host in _HOSTS

    def environment(self) -> dict[str, str]:
        # Every other way of signing in is blanked, so that real credentials in the shell are never picked up.
        blanked = "AD_USER PASSWORD PROFILE X509_CERTIFICATE_PATH CLIENT_CERTIFICATE_PATH"
        # azure.azcollection takes even an empty federated token before a secret, so it is replaced, and only if set.
        federated = {"AZURE_FEDERATED_TOKEN": FEDERATED_TOKEN, "AZURE_FEDERATED_TOKEN_FILE": ""}
        return {
            **{f"AZURE_{name}": "" for name in blanked.split()},
            **(federated if federated.keys() & os.environ.keys() else {}),
            "ANSIBLE_AZURE_AUTH_SOURCE": "env",
            "AZURE_CLOUD_ENVIRONMENT": "AzureCloud",
            "AZURE_CONFIG_DIR": str(self.world.directory / "azure"),
            "AZURE_SUBSCRIPTION_ID": SUBSCRIPTION,
            "AZURE_TENANT": TENANT,
            "AZURE_TENANT_ID": TENANT,
            "AZURE_CLIENT_ID": CLIENT,
            "AZURE_SECRET": SECRET,
            "AZURE_CLIENT_SECRET": SECRET,
            # Terraform's azurerm.
            **{f"ARM_{name}": "" for name in ("CLIENT_CERTIFICATE", "CLIENT_CERTIFICATE_PATH", "METADATA_HOSTNAME")},
            **{f"ARM_USE_{way}": "false" for way in ("CLI", "MSI", "OIDC", "AKS_WORKLOAD_IDENTITY")},
            "ARM_ENVIRONMENT": "public",
            "ARM_SUBSCRIPTION_ID": SUBSCRIPTION,
            "ARM_TENANT_ID": TENANT,
            "ARM_CLIENT_ID": CLIENT,
            "ARM_CLIENT_SECRET": SECRET,
            "ARM_RESOURCE_PROVIDER_REGISTRATIONS": "none",
            "ARM_PROVIDER_ENHANCED_VALIDATION": "false",
        }

    def token_status(self, request: Request, *audiences: str) -> str:
        """One of valid, missing, invalid, audience and expired."""
        if not request.bearer():
            return "missing"
        if request.bearer() not in self._tokens:
            return "invalid"
        audience, expiry = self._tokens[request.bearer()]
        if audience not in audiences:
            return "audience"
        return "valid" if self.world.now() < expiry else "expired"

    def expire_tokens(self) -> None:
        self._tokens = {token: (audience, 0.0) for token, (audience, _expiry) in self._tokens.items()}

    @route("GET", "/{tenant}/v2.0/.well-known/openid-configuration")
    def configuration(self, request: Request, tenant: str) -> Response:
        self._check_tenant(tenant)
        base = f"https://{request.host}/{tenant}"
        return Response(
            200,
            {
                "token_endpoint": f"{base}/oauth2/v2.0/token",
                "authorization_endpoint": f"{base}/oauth2/v2.0/authorize",
                "issuer": f"{base}/v2.0",
            },
        )

    @route("GET", "/common/discovery/instance")
    def instance(self, request: Request) -> Response:
        endpoint = f"https://{request.host}/{TENANT}/v2.0/.well-known/openid-configuration"
        return Response(200, {"tenant_discovery_endpoint": endpoint, "api-version": "1.1", "metadata": []})

    @route("GET", "/common/userrealm/{user}")
    def realm(self, request: Request, user: str) -> Response:
        return Response(200, {"ver": "1.0", "account_type": "Managed", "domain_name": user.partition("@")[2]})

    @route("POST", "/{tenant}/oauth2/v2.0/token", reads=True)
    def token(self, request: Request, tenant: str) -> Response:
        self._check_tenant(tenant)
        form = request.form()
        if form.get("grant_type") == "password":
            if (form.get("username"), form.get("password")) != (USER, PASSWORD):
                raise _refuse(
                    400, "invalid_grant", 50126, "Error validating credentials: invalid username or password."
                )
        elif form.get("client_id") != CLIENT:
            raise _refuse(400, "unauthorized_client", 700016, "Application was not found in the directory.")
        elif form.get("client_assertion", "").count(".") == 2:
            self._check_signature(form["client_assertion"])
        elif form.get("client_secret") != SECRET and form.get("client_assertion") != FEDERATED_TOKEN:
            raise _refuse(401, "invalid_client", 7000215, "Invalid client secret provided.")
        scope = next((scope for scope in form.get("scope", "").split() if scope.endswith("/.default")), None)
        if scope is None:
            raise _refuse(400, "invalid_scope", 1002012, "The scope must be a resource followed by /.default.")
        audience, now = scope.removesuffix("/.default"), int(self.world.now())
        times = {"iat": now, "exp": now + _LIFETIME}
        caller = {"aud": audience, "appid": CLIENT, "oid": OBJECT, "tid": TENANT, "idtyp": "app"}
        token = jwt.encode(caller | times, secrets.token_bytes(32))  # Terraform reads who it is from the token
        self._tokens[token] = (audience, self.world.now() + _LIFETIME)
        body = {"token_type": "Bearer", "expires_in": _LIFETIME, "access_token": token}
        if form.get("grant_type") == "password":
            issuer = f"https://{request.host}/{TENANT}/v2.0"
            claims = {"aud": form["client_id"], "iss": issuer, "sub": USER, "preferred_username": USER, "tid": TENANT}
            body["id_token"] = jwt.encode(claims | times, secrets.token_bytes(32))
        return Response(200, body)

    def _check_signature(self, assertion: str) -> None:
        for key in self._public_keys:
            with suppress(jwt.InvalidTokenError):
                jwt.PyJWS().decode(assertion, key, algorithms=["RS256", "PS256"])
                return
        text = "The certificate used to sign the client assertion is not registered on application."
        raise _refuse(401, "invalid_client", 700027, text)

    @staticmethod
    def _check_tenant(tenant: str) -> None:
        if tenant not in (TENANT, "organizations", "common"):
            raise _refuse(400, "invalid_tenant", 90002, f"Tenant '{tenant}' not found.")
