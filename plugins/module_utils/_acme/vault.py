"""A vault's certificates, and the one secret that holds the account key. No certificate's key is ever read."""

from __future__ import annotations

import base64
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._azure.arm import PIPELINE, Arm, check_reply
from .._azure.vault_urls import SecretUrl
from .._errors import CloudError, require_packages, third_party
from .._task import Json

with third_party("azure-core"):
    from azure.core.paging import ItemPaged
    from azure.core.rest import HttpRequest

with third_party("cryptography"):
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

_API_VERSION = "7.4"
_LONGEST_COMMON_NAME = 64
_NO_VERSION = "0" * 32


@dataclass(frozen=True)
class Stored:
    """A certificate's current version. Until the first merge that is a version with no certificate."""

    version: str
    tags: Mapping[str, str]
    enabled: bool
    leaf: x509.Certificate | None

    @classmethod
    def from_wire(cls, bundle: Json) -> Stored:
        leaf = x509.load_der_x509_certificate(base64.b64decode(bundle["cer"])) if bundle.get("cer") else None
        enabled = bundle["attributes"].get("enabled") is not False
        return cls(bundle["id"].rpartition("/")[2], bundle.get("tags") or {}, enabled, leaf)

    @property
    def serial(self) -> str:
        return f"{self.leaf.serial_number:x}" if self.leaf else ""


class Vault:
    def __init__(self, arm: Arm, name: str) -> None:
        with third_party("azure-keyvault-secrets"):  # late, as most runs of an HTTPS role do without it
            from azure.keyvault.secrets import SecretClient
        require_packages()
        self._arm, self.name = arm, name
        self._url = f"https://{name}.{arm.cloud.vault_suffix}"
        self._client = SecretClient(self._url, arm.credential, connection_timeout=30, read_timeout=120, **PIPELINE)
        self._signing_in, self._is_signed_in = threading.Lock(), False

    def secret_url(self, name: str) -> SecretUrl:
        return SecretUrl(self.name, self._arm.cloud.vault_suffix, name)

    def certificate(self, name: str) -> Stored | None:
        """A renewal that was never merged may be what a GET shows, so then the newest merged version is looked for."""
        bundle = self._find(f"read the certificate {name}", f"/certificates/{name}")
        if bundle is None:
            return None
        merged = [] if bundle.get("cer") else [item for item in self._versions(name) if item.get("x5t")]
        if merged:
            version = max(merged, key=lambda item: item["attributes"]["created"])["id"].rpartition("/")[2]
            bundle = self._send(f"read the certificate {name}", "GET", f"/certificates/{name}/{version}")
        return Stored.from_wire(bundle)

    def is_deleted(self, name: str) -> bool:
        """Whether a deleted certificate holds the name. A vault without soft deletion refuses the question."""
        with suppress(CloudError):
            return bool(self._send(f"look for a deleted certificate {name}", "GET", f"/deletedcertificates/{name}"))
        return False

    def open_request(self, name: str) -> str | None:
        """The signing request that waits for a merge, as base64."""
        operation = self._find(f"read the request for {name}", f"/certificates/{name}/pending") or {}
        return str(operation.get("csr", "")) if operation.get("status", "").lower() == "inprogress" else None

    def require_rights(self, name: str, to_renew: bool) -> None:
        """Raise if the caller may not store a certificate. The vault checks rights first, and then finds no work."""
        probes: list[tuple[str, str, str, Json]] = [("create", "POST", "pending/merge", {"x5c": []})]
        if to_renew:
            probes.append(("update", "PATCH", _NO_VERSION, {}))
        for verb, method, path, body in probes:
            try:
                self._send(f"{verb} the certificate {name}", method, f"/certificates/{name}/{path}", body)
            except CloudError as error:
                if error.status in (401, 403):
                    raise

    def create(self, name: str, domains: Sequence[str], tags: Mapping[str, str]) -> str:
        """Have the vault make a key. Returns its signing request, as base64."""
        body = {"policy": _policy(domains), "tags": dict(tags)}
        return str(self._send(f"create a key for {name}", "POST", f"/certificates/{name}/create", body)["csr"])

    def drop_request(self, name: str) -> None:
        self._find(f"delete the open request for {name}", f"/certificates/{name}/pending", "DELETE")

    def set_tags(self, name: str, version: str, tags: Mapping[str, str]) -> None:
        self._send(f"tag the certificate {name}", "PATCH", f"/certificates/{name}/{version}", {"tags": dict(tags)})

    def merge(self, name: str, chain: Sequence[x509.Certificate], tags: Mapping[str, str]) -> None:
        x5c = [base64.b64encode(certificate.public_bytes(Encoding.DER)).decode() for certificate in chain]
        body = {"x5c": x5c, "tags": dict(tags)}
        self._send(f"merge the certificate {name}", "POST", f"/certificates/{name}/pending/merge", body)

    def delete(self, name: str) -> None:
        self._find(f"delete the certificate {name}", f"/certificates/{name}", "DELETE")

    def secret(self, name: str) -> str | None:
        bundle = self._find(f"read the secret {name}", f"/secrets/{name}")
        return None if bundle is None else str(bundle["value"])

    def set_secret(self, name: str, value: str, content_type: str) -> None:
        self._send(f"store the secret {name}", "PUT", f"/secrets/{name}", {"value": value, "contentType": content_type})

    def _versions(self, name: str) -> list[Json]:
        def fetch(link: str | None) -> Json:
            return self._send(f"list the versions of {name}", "GET", link or f"/certificates/{name}/versions")

        return list(ItemPaged(fetch, lambda page: (page.get("nextLink") or None, page.get("value") or ())))

    def _find(self, action: str, path: str, method: str = "GET") -> Json | None:
        try:
            return self._send(action, method, path)
        except CloudError as error:
            if error.status == 404:
                return None
            raise

    def _send(self, action: str, method: str, path: str, body: Json | None = None) -> Json:
        """`path` may also be a link that the vault gave."""
        action = f"{action} in the vault {self.name}"
        url = f"{self._url}{path}?api-version={_API_VERSION}" if path.startswith("/") else path

        def exchange() -> Json:
            request = HttpRequest(method, url, json=body)
            response: Any = self._client.send_request(request, raw_response_hook=partial(check_reply, action))
            self._is_signed_in = True
            response.raise_for_status()
            return dict(response.json())

        def one_at_first() -> Json:
            """The first request meets the vault's challenge and gets the token, which the others then share."""
            with self._signing_in:
                if not self._is_signed_in:
                    return exchange()
            return exchange()

        return self._arm.send(action, one_at_first)


def _policy(domains: Sequence[str]) -> Json:
    """An exportable RSA key in PKCS #12 is what a gateway, App Service and Container Apps all take."""
    fitting = [name for name in domains if len(name) <= _LONGEST_COMMON_NAME]
    subject = {"subject": f"CN={fitting[0]}"} if fitting else {}
    return {
        "issuer": {"name": "Unknown"},
        "key_props": {"kty": "RSA", "key_size": 2048, "exportable": True, "reuse_key": False},
        "secret_props": {"contentType": "application/x-pkcs12"},
        "x509_props": {**subject, "sans": {"dns_names": list(domains)}},
    }
