"""A zone in either cloud, for the tests of the DNS modules."""

from ansible_collections.lastmile.cloud.plugins.module_utils._dns.records import Record
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.resolver import Resolver
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns

OLD, NEW = "198.51.100.7", "203.0.113.80"


def full(name):
    return "example.com" if name == "@" else f"{name}.example.com"


def parsed(*lines):
    return [Record(full(name), kind, value) for name, kind, value in (line.split(None, 2) for line in lines)]


class Hosted:
    """example.com in one cloud, with names written as in a zone file."""

    def __init__(self, make_cloud, provider, lines, others=None):
        self.module = f"{provider}_dns_records"
        section, extra = ("azure_dns", {"resource_group": "dns"}) if provider == "azure" else ("google_dns", {})
        zones = [
            {"name": name, "records": held, **extra} for name, held in {"example.com": lines, **(others or {})}.items()
        ]
        self._section, self._extra = section, extra
        public = {"example.net": [f"app A {NEW}", f"cdn A {OLD}"]}
        self.cloud = make_cloud({section: zones, "dns": public, "delays": {"dns_propagation": 0}})

    def run(self, *lines, **options):
        return self.cloud.run(self.module, records=[vars(record) for record in parsed(*lines)], **options)

    def change(self, *lines, **options):
        """Check mode foretells the run, and a second run changes nothing."""
        predicted = self.run(*lines, check=True, **options)
        result = self.run(*lines, **options)
        assert not result["failed"], result["msg"]
        assert (predicted["changed"], predicted["diff"]) == (result["changed"], result["diff"])
        assert not self.run(*lines, **options)["changed"]
        return result

    def edit(self, *lines):
        """The owner replaces these sets in the portal."""
        self.cloud.load({self._section: [{"name": "example.com", "records": list(lines), **self._extra}]})

    def add_undelegated(self, name):
        self.cloud.load({self._section: [{"name": name, "delegated": False, **self._extra}]})

    def mail(self, name):
        return Resolver(["127.0.0.1"]).values(full(name), "MX")

    def addresses(self, name):
        with self.cloud.world.entered():
            return self.cloud.world.service(PublicDns).addresses(full(name))

    def sets(self):
        with self.cloud.world.entered():
            lines = self.cloud.world.service(PublicDns).state()["example.com"]
        return {" ".join(line.replace(".example.com", "").split()[:2]) for line in lines} - {
            "example.com NS",
            "example.com SOA",
        }
