"""Container Apps and App Service take up a secret's new version, at the end of the time that each documents.

Where the new version can't be read, the old one stays. A gateway polls by itself.
"""

from __future__ import annotations

import contextlib

from ...web import Refusal
from .app_service import AppService
from .app_service_certificates import AppServiceCertificates
from .container_apps import ContainerApps
from .container_issuance import store
from .container_uploads import UploadedCertificates
from .key_vault import SecretFollower, Vault


class VaultRotation(SecretFollower):
    section = "vault_rotation"
    delays = {"container_vault_poll": 12 * 3600.0, "web_vault_poll": 24 * 3600.0}
    switches = {"web_vault_never_polled": "App Service takes up a new version only when the certificate is PUT again"}

    def secret_changed(self, vault: Vault, name: str) -> None:
        self.world.later("container_vault_poll", lambda: self._update_environments(vault, name))
        if not self.world.switches["web_vault_never_polled"]:
            self.world.later("web_vault_poll", lambda: self._update_sites(vault, name))

    def _update_environments(self, vault: Vault, name: str) -> None:
        for home in self.world.service(ContainerApps).environments.values():
            for old in list(home.certificates.values()):
                link = old.properties.get("certificateKeyVaultProperties")
                if link and vault.is_current_url(str(link["keyVaultUrl"]), name):
                    with contextlib.suppress(Refusal):
                        leaf = self.world.service(UploadedCertificates).fetch(home, link)
                        store(home, old.name, leaf, {"certificateKeyVaultProperties": link}).tags = old.tags

    def _update_sites(self, vault: Vault, name: str) -> None:
        service = self.world.service(AppService)
        for certificate in service.certificates.values():
            link = certificate.more
            if (link.get("keyVaultId"), link.get("keyVaultSecretName", "").lower()) == (vault.id.lower(), name.lower()):
                with contextlib.suppress(Refusal):
                    service.renew(certificate, self.world.service(AppServiceCertificates).fetch(link))
