"""examples/saas/month, through a month and a renewal on the virtual clock."""

import yaml

from ansible_collections.lastmile.cloud.sandbox.services.google.oauth import PROJECT
from tests.support.acme import delegate
from tests.support.certificates import shown
from tests.support.lists import reconcile
from tests.support.moves import never_refused
from tests.support.playbooks import ROOT

EXAMPLE, DAY = ROOT / "examples" / "saas" / "month", 86400
DOCS, STATUS, ADMIN, EU = (f"{name}.example.com" for name in ("docs", "status", "admin", "eu"))
APP, BANK, LATE = "example.com", "bank.example.net", "portal.example.org"
STANDARD, PORTAL = "prod,standard,container_apps,,,,,,", "web,portal,app_service,,,,,,"
EDGE, SITES = "prod,edge,application_gateway,,,,http://10.0.2.4,,", ",sites,certificate_manager,,,,,,"
JOINING = {"a.example.com": STANDARD, "b.example.com": PORTAL, "c.example.com": EDGE, "d.example.com": SITES}


class Office:
    def __init__(self, cloud, home):
        self.cloud, self.records = cloud, home / "records"
        self.variables = yaml.safe_load((EXAMPLE / "group_vars" / "domains_csv.yml").read_text())
        cloud.ok("_export", file=str(home / "customers.csv"), resource_groups=["*"], projects=[PROJECT])
        self.header, *rows = (home / "customers.csv").read_text().splitlines()
        self.rows = dict(row.split(",", 1) for row in rows)

    def run(self, days_later=1, text=None, **options):
        self.cloud.clock.sleep(days_later * DAY)
        text = text or "\n".join([self.header, *map(",".join, self.rows.items())])
        return reconcile(self.cloud, text, variables=self.variables, record_dir=str(self.records), **options)

    def ok(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert not result["failure"], result["failure"]["msg"]
        return result

    def down(self):
        return [name for name in self.rows if not self.cloud.serves(name)]

    def move(self, name, row):
        """No visitor is refused, at any request or pause. By the next day's run the old host has let go."""
        self.rows[name] = row
        with never_refused(self.cloud, name):
            self.ok()
            self.ok()
        assert self.ok(0, check=True)["lines"][:-1] == []


def test_a_month(make_cloud, tmp_path):
    cloud = make_cloud((EXAMPLE / "cloud.yml").read_text().replace("time_scale: 0.005", "time_scale: 1"))

    # The import changes nothing.
    office = Office(cloud, tmp_path)
    assert sorted(office.rows) == [ADMIN, BANK, DOCS, EU, APP, STATUS]
    assert (office.ok()["lines"], cloud.writes) == (["Apps: 4. Names served: 6. Nothing changed."], [])

    # Names join on all four platforms, after a review. One customer is late.
    office.rows |= JOINING | {LATE: STANDARD}
    plan = str(tmp_path / "plan.json")
    lines = office.ok(check=True, plan_file=plan)["lines"]
    assert sorted(line.split()[:2] for line in lines[:-2]) == [["add", name] for name in sorted([*JOINING, LATE])]
    result = office.ok(0, approved=plan)
    assert (sorted(result["added"]), list(result["pending"]), office.down()) == (list(JOINING), [LATE], [LATE])
    delegate(cloud, result["pending"][LATE])
    assert (office.ok(3)["added"], office.down()) == ([LATE], [])

    # From App Service to Container Apps, and from Azure to Google.
    office.rows[DOCS] = STANDARD
    assert "_dnsauth" in office.ok(check=True)["lines"][0]
    office.move(DOCS, STANDARD)
    office.move(APP, SITES)
    assert f"{APP} A 203.0.113.211" in cloud.state()["dns"]["example.com"]

    # A bad export loses two rows. The record of that run brings them back, the bank's with its own certificate.
    banks, lost = shown(cloud, BANK), {name: office.rows.pop(name) for name in (BANK, "c.example.com")}
    assert sorted(office.ok(7)["removed"]) == list(lost)
    office.rows |= lost
    assert office.down() == list(lost)
    assert sorted(office.ok(0, max(office.records.iterdir()).read_text())["added"]) == list(lost)
    assert (office.down(), shown(cloud, BANK)) == ([], banks)

    # The authority asks for an early renewal, which the day's run makes.
    before = shown(cloud, "c.example.com")
    cloud.load({"acme": {"renewal_windows": {"c.example.com": {"start_days": -2, "end_days": -1}}}})
    assert office.ok(7)["ran"] == ["edge"]
    assert (office.ok()["changed"], office.down()) == (False, [])
    assert shown(cloud, "c.example.com") not in (before, None)
