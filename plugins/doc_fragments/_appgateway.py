# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  resource_group:
    description: The gateway's resource group.
    type: str
    required: true
  gateway:
    description: The name of an Application Gateway with a v2 SKU and a user-assigned identity.
    type: str
    required: true
  api_version:
    description:
      - The api-version with which the gateway is read and written. An old one may reset settings that it does not know.
      - By default V(2026-05-01), or V(2025-07-01) in a cloud that does not serve that.
    type: str
    version_added: 1.1.0
  allow_start:
    description: Write to a stopped gateway, although that starts it and its billing.
    type: bool
    default: false
  allow_ingress_controller:
    description:
      - Write to a gateway that the Kubernetes ingress controller owns.
      - The controller erases the change unless it runs in shared mode, with these host names prohibited.
    type: bool
    default: false
"""

    SITES = r"""
options:
  state:
    description:
      - V(absent) needs only each site's name. It removes the site's parts, except any that others use.
      - Where C(host_names) is given, V(absent) removes only those names, and the site with its last one.
        A name that another listener still has then fails with C(host_name_taken).
    type: str
    choices: [present, absent]
    default: present
  sites:
    description:
      - The sites, at most 200. Sites that are not listed stay as they are.
      - A new site needs C(host_names), C(key_vault_secret_id), and C(backend) or C(paths).
      - On an existing site, an omitted option leaves that side of it as it is. A backend that is given is given whole.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description:
          - Up to 40 letters, digits, dots, hyphens or underscores, in any case.
          - It is part of the name of everything that the site owns, so another name is another site.
        type: str
        required: true
      host_names:
        description: One to five host names, each perhaps starting with C(*.).
        type: list
        elements: str
      key_vault_secret_id:
        description:
          - The URL of the certificate in Key Vault, or of its secret.
          - Without a version the gateway renews it by itself. With one it stays on that version.
        type: str
      backend:
        description:
          - Where requests go when no path matches.
          - On a new site that has only C(paths), such requests get the status 502.
        type: dict
        suboptions: &backend
          addresses:
            description: The host names or IPv4 addresses of the servers, at most 1200. A scheme sets the protocol.
            type: list
            elements: str
            required: true
          port:
            description: The servers' port. By default 443 for HTTPS and 80 for HTTP.
            type: int
          protocol:
            description: V(https) or V(http). By default V(https), unless a port other than 443 and 8443 is given.
            type: str
          host_name:
            description:
              - The Host header to send. By default the visitor's.
              - App Service and Container Apps need a name that they know, such as their own.
            type: str
          override_path:
            description: What replaces the part of the path that the pattern matched, such as V(/v2/).
            type: str
          timeout:
            description: The seconds to wait for a server's answer.
            type: int
            default: 30
          probe:
            description: A health probe. Without one the gateway asks for V(/).
            type: dict
            suboptions:
              path:
                description: The path to ask for.
                type: str
                default: /
              host:
                description: The Host header. By default the backend's C(host_name), else a site's name.
                type: str
              interval:
                description: The seconds between probes.
                type: int
                default: 30
              timeout:
                description: The seconds that a probe may take, at most the interval. By default up to 30.
                type: int
              threshold:
                description: The failed probes, 1 to 20, after which a server gets no traffic.
                type: int
                default: 3
              status_codes:
                description:
                  - The answers that count as healthy, as codes or ranges, such as V(200-399) and V(401).
                  - When omitted they stay as they are, which on a new probe is V(200-399). V([]) goes back to that.
                type: list
                elements: str
                version_added: 1.1.0
      paths:
        description: Path routes, at most 100. The first that matches wins. V([]) removes them all.
        type: list
        elements: dict
        suboptions:
          name:
            description: Up to 30 letters and digits, with hyphens or underscores between them.
            type: str
            required: true
          paths:
            description: Patterns such as V(/shop/*). Each starts with C(/), and may end with C(*).
            type: list
            elements: str
            required: true
          backend:
            description: Where these paths go.
            type: dict
            required: true
            suboptions: *backend
      priority:
        description:
          - The priority of the site's rule, 1 to 20000. The lowest wins.
          - By default a free one that lets the site receive its traffic and take no one else's. It then stays.
          - Where it can be, that is after the first HTTPS rule, whose certificate goes to clients without SNI.
        type: int
      redirect_http:
        description:
          - Whether port 80 redirects the site's names to HTTPS.
          - By default a new site redirects only where another's listener would get its plain HTTP.
        type: bool
      frontend:
        description:
          - The frontend IP configuration to listen on, or two with a comma between them.
          - By default a new site listens on each public one, so on IPv4 and IPv6 where the gateway has both.
        type: str
requirements:
  - idna
"""
