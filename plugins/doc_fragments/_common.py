# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Predicts the change without making it, and never waits.
    support: full
  diff_mode:
    description: Shows what changed, or would change, with C(--diff).
    support: full
  idempotent:
    description: A second run with the same options sends no write.
    support: full
"""

    INFO = r"""
options: {}
attributes:
  check_mode:
    description: Changes nothing, so it runs in check mode too.
    support: full
  diff_mode:
    description: Changes nothing, so it has no diff.
    support: N/A
    details: This module only reads.
  idempotent:
    description: Sends no write.
    support: full
"""

    TIMEOUT = r"""
options:
  wait_timeout:
    description:
      - The seconds that each wait may take.
      - By default 600 for DNS and for writes, 1800 for Azure's certificates and 5400 for Google's.
    type: int
"""

    UNREADY = r"""
options:
  on_unready:
    description:
      - What to do when some items are not ready, once the others are done.
      - V(fail) fails the task and names each. V(report) only returns them.
      - Faults that are not about one item, such as bad credentials, always fail the task.
    type: str
    choices: [fail, report]
    default: fail
"""

    PURGE = r"""
options:
  purge:
    description: Make O(domains) the whole set, and remove every other name. Refuses to leave none.
    type: bool
    default: false
  max_removals:
    description: The most names that O(purge) may remove. Beyond it the task fails before any write.
    type: int
    default: 10
"""

    PURGE_WAIT = r"""
options:
  purge_wait:
    description: Whether O(purge) keeps the other names until every listed one is served. V(false) removes them now.
    type: bool
    default: true
    version_added: 1.1.0
"""

    VISIT = r"""
options:
  visit:
    description:
      - After a write that changes what a name serves, make a TLS handshake for it at the resource's own address.
      - If the name is worse off than before, the change is undone and the name fails. If this machine could not
        reach or trust it before either, that is only a warning.
    type: bool
    default: true
    version_added: 1.1.0
"""

    UNTRUSTED = r"""
options:
  allow_untrusted:
    description:
      - Whether a certificate that this machine does not trust may replace one that it does.
      - It trusts the authorities in E(REQUESTS_CA_BUNDLE), or else the public ones.
    type: bool
    default: false
    version_added: 2.0.0
"""

    MOVE = r"""
options:
  take_from:
    description:
      - The front ends that may hold the names now, on any platform. The names move here, and are then taken off them.
      - Give the id of a container app, a web or function app, a slot, a gateway or a certificate map. On this role's
        own platform, C(name) or C(group/name) will do.
      - This is consent to replace a record that leads to one of them. A move that must have a gap is refused unless
        O(dns_takeover=now), but for the one write that moves a name within a Container Apps environment.
    type: list
    elements: str
"""

    PROXY = r"""
options:
  behind_proxy:
    description:
      - The names that reach the front end through a CDN or another proxy, or V(true) for all.
      - Their address records are left alone, and they count as serving. Any other name must lead to the front end.
    type: raw
    default: false
    version_added: 2.0.0
"""

    WAIT = r"""
options:
  wait:
    description: Whether to wait for DNS and certificates.
    type: bool
    default: true
"""

    # For a role that has DNS records made.
    DNS_PROVIDER = r"""
options:
  dns:
    description:
      - Who makes the records. V(external) shows them and waits for someone else.
      - V(azure) is Azure DNS, V(gcp) is Cloud DNS, and V(tasks) is O(dns_tasks_file).
    type: str
    choices: [external, azure, gcp, tasks]
    default: external
  dns_fallback:
    description:
      - With V(azure) or V(gcp) DNS, what to do with a name that is in none of your zones.
      - V(external) treats it as a customer's, who makes the records.
    type: str
    choices: [fail, external]
    default: fail
    version_added: 1.1.0
  dns_subscription_id:
    description: The subscription of the Azure DNS zones, when it is not that of the credentials.
    type: str
  dns_resource_group:
    description: Look for Azure DNS zones only in this resource group.
    type: str
  dns_project:
    description: The project of the Cloud DNS zones, when it is not the role's or that of the credentials.
    type: str
  dns_tasks_file:
    description:
      - A task file, relative to the playbook, that makes or removes records at any other provider.
      - It gets C(dns_records), a list of C(name), C(type) and C(value), and C(dns_state), V(present) or V(absent).
    type: str
  instructions_dir:
    description:
      - A folder on the controller, relative to the playbook, for a page C(<name>.txt) to send to the owner of each
        name that waits for DNS.
      - The page goes when the name is live or removed. Its text is also C(instructions) in the name's entry.
    type: str
    version_added: 1.1.0
"""

    # For the private module of an HTTPS role. It goes with dns, dns_provider, timeout, unready, visit and wait.
    HTTPS = r"""
options:
  state:
    description: Whether to add what is listed, or to remove it.
    type: str
    choices: [present, absent]
    default: present
  dns_takeover:
    description:
      - What to do with a name that points somewhere else. V(never) refuses it.
      - V(after_certificate) moves it once it has its certificate here, with no gap. Where the certificate can't be
        had first, the name is refused.
      - V(now) also moves such a name, which is then down until its certificate is issued.
    type: str
    choices: [never, after_certificate, now]
    default: never
  wait_for_owners:
    description: Whether to wait for records that someone else makes. The playbook reconcile does not.
    type: bool
    default: true
  names_elsewhere:
    description: Names that other front ends serve, and that must keep their answers when records go or move.
    type: list
    elements: str
  wildcards_in_use:
    description: Listed wildcards that their old hosts must keep for now, as other names get their site from them there.
    type: list
    elements: str
  memory: {description: What the last pass returned under this name., type: dict}
  dns_outcome: {description: The result of the DNS step since the last pass., type: dict}
"""

    DNS = r"""
options:
  dns_check:
    description: Whether to check public DNS. Set V(false) where this machine sees other answers than the world does.
    type: bool
    default: true
  dns_servers:
    description:
      - DNS servers to ask, each C(host) or C(host:port). Falls back to E(LASTMILE_DNS_SERVERS).
      - By default each zone's own servers are asked, or the system's resolver where those can't be reached.
    type: list
    elements: str
"""
