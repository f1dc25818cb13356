# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  project:
    description:
      - The project's id. Falls back to E(GCP_PROJECT), then to the project of the credentials.
      - A null or blank one is refused.
    type: str
  auth_kind:
    description:
      - The kind of credentials. By default it follows from the other options, then from E(GCP_AUTH_KIND), then
        from the other variables, and is V(application) when there are none.
      - V(application) is Application Default Credentials, which covers C(gcloud auth application-default login),
        workload identity federation and impersonation.
      - V(machineaccount) is the service account of the Google machine that runs the task.
    type: str
    choices: [accesstoken, application, machineaccount, serviceaccount]
  service_account_file:
    description: A service account's JSON key file. Falls back to E(GCP_SERVICE_ACCOUNT_FILE).
    type: path
  service_account_contents:
    description: The contents of such a file. Falls back to E(GCP_SERVICE_ACCOUNT_CONTENTS).
    type: jsonarg
  service_account_email:
    description: Which of the machine's accounts to use. Falls back to E(GCP_SERVICE_ACCOUNT_EMAIL).
    type: str
  access_token:
    description:
      - An OAuth access token. Falls back to E(GCP_ACCESS_TOKEN).
      - It can't be renewed, so a run that outlasts it fails, and the next run resumes.
    type: str
  scopes:
    description: OAuth scopes. Falls back to E(GCP_SCOPES), then to the C(cloud-platform) scope.
    type: list
    elements: str
requirements:
  - google-auth
  - requests
notes:
  - To give credentials once for a play or a role, use C(module_defaults) on C(group/lastmile.cloud.gcp).
"""

    ROTATION = r"""
options:
  name:
    description:
      - The certificate's lasting name. Each generation is called this plus eight hex digits.
      - A Google-managed certificate with exactly this name is taken over.
    type: str
    required: true
  domains:
    description:
      - The names to add or, with O(state=absent), to remove. A certificate holds at most 100, and no wildcard.
      - Names that the certificate already has are kept, unless O(purge) is set.
    type: list
    elements: str
  state:
    description:
      - V(absent) removes O(domains) by a rotation. An empty list or a null removes nothing.
    type: str
    choices: [present, absent]
    default: present
  remove_certificate:
    description: With O(state=absent) and in place of O(domains), detach and delete the whole certificate.
    type: bool
    default: false
    version_added: 2.0.0
  target_https_proxies:
    description: The global HTTPS proxies that are to serve the certificate, by name or link. At most 100.
    type: list
    elements: str
  target_ssl_proxies:
    description: The same for SSL proxies.
    type: list
    elements: str
  replaces:
    description:
      - Further certificates to take over, by name or link. Their names are kept, and they are deleted in the end.
      - They may be self-managed. One that no longer exists is ignored.
    type: list
    elements: str
  wait:
    description:
      - Whether to stay until the rotation is over, which can take 100 minutes.
      - V(false) makes only the writes that are proved safe now and returns the phase. Run it on a schedule.
    type: bool
    default: true
  settle_time:
    description: Seconds for an ACTIVE certificate to reach all of Google's front ends, before the old one is detached.
    type: int
    default: 1800
  drain_time:
    description: Seconds between detaching the old certificate and deleting it.
    type: int
    default: 600
requirements:
  - cryptography
  - dnspython
  - google-cloud-compute
  - idna
"""
