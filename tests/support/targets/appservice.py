import contextlib

import yaml

from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service import AppService
from ansible_collections.lastmile.cloud.sandbox.services.azure.arm import Group
from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION
from ansible_collections.lastmile.cloud.sandbox.web import Refusal
from tests.support.targets import Adapter

SCENARIO = """
dns:
  web.test: [www CNAME portal.azurewebsites.net]
app_service:
  apps:
    - {name: portal, resource_group: web, address: 203.0.113.220, domains: {www.web.test: managed}}
"""


class WebApp(Adapter):
    role, neighbour, address = "appservice_https", "www.web.test", "203.0.113.220"
    scenario = yaml.safe_load(SCENARIO)
    takeovers = ("now",)  # after_certificate needs a certificate of one's own

    def adding(self, names):
        return {"resource_group": "web", "app": "portal", "domains": list(names)}

    def rival(self, cloud):
        service = cloud.world.service(AppService)
        with contextlib.suppress(Refusal):  # the app is busy already
            service.patch(service.find(Group(SUBSCRIPTION, "web"), "portal").site, {"hostNameSslStates": []})


TARGET = WebApp()
