# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  auth_source:
    description:
      - Where the credentials come from. Falls back to E(ANSIBLE_AZURE_AUTH_SOURCE), then to V(auto).
      - V(auto) takes the first that has any of the options, the environment, C(~/.azure/credentials) and C(az login).
      - V(env) stops after the options and the environment.
      - V(msi) uses the machine's managed identity, with O(client_id) for a user-assigned one.
    type: str
    choices: [auto, cli, credential_file, env, msi]
  subscription_id:
    description:
      - The subscription. Falls back to E(AZURE_SUBSCRIPTION_ID), then to the one that C(az login) chose.
      - A null or blank one is refused.
    type: str
  tenant:
    description: The Entra tenant. Falls back to E(AZURE_TENANT), then E(AZURE_TENANT_ID).
    type: str
  client_id:
    description: The service principal's client id. Falls back to E(AZURE_CLIENT_ID).
    type: str
  secret:
    description: The service principal's secret. Falls back to E(AZURE_SECRET), then E(AZURE_CLIENT_SECRET).
    type: str
  x509_certificate_path:
    description:
      - A PEM or PFX file with the service principal's certificate and key.
      - An encrypted one is opened with O(password), or else E(AZURE_CLIENT_CERTIFICATE_PASSWORD).
      - E(AZURE_CLIENT_SEND_CERTIFICATE_CHAIN=true) sends its chain, for trust by subject and issuer.
      - Falls back to E(AZURE_X509_CERTIFICATE_PATH), then E(AZURE_CLIENT_CERTIFICATE_PATH).
    type: path
  thumbprint:
    description: That certificate's thumbprint, as azure.azcollection takes it. It is not used, as the file gives it.
    type: str
    version_added: 2.0.0
  oidc_token:
    description: A token for workload identity federation. Falls back to E(AZURE_FEDERATED_TOKEN).
    type: str
  oidc_token_file_path:
    description: A file that holds such a token. Falls back to E(AZURE_FEDERATED_TOKEN_FILE).
    type: path
  ad_user:
    description: A user to sign in as, who must not need a second factor. Falls back to E(AZURE_AD_USER).
    type: str
  password:
    description: That user's password, or without O(ad_user) the certificate's. Falls back to E(AZURE_PASSWORD).
    type: str
  profile:
    description: The section of C(~/.azure/credentials) to use. Falls back to E(AZURE_PROFILE), then to C(default).
    type: str
  cloud_environment:
    description:
      - V(AzureCloud), V(AzureChinaCloud) or V(AzureUSGovernment).
      - Falls back to E(AZURE_CLOUD_ENVIRONMENT), then to V(AzureCloud).
    type: str
requirements:
  - azure-identity
  - azure-mgmt-core
notes:
  - To give credentials once for a play or a role, use C(module_defaults) on C(group/lastmile.cloud.azure).
"""
