"""audit_domains: the first broken link of a name."""

from tests.support.audit import FAULTS, HEALTHY, app, audit, gateway, records, told

LINKS = ["dns", "front_end", "binding", "certificate", "handshake"]
WEB = {
    "app_service": {
        "apps": [
            {
                "name": "portal",
                "resource_group": "prod",
                "address": "203.0.113.50",
                "domains": {"web.example.com": "managed"},
            },
            {"name": "desk", "resource_group": "prod", "address": "203.0.113.51", "domains": {"bare.example.com": ""}},
        ]
    },
    **records("web CNAME portal.azurewebsites.net", "bare A 203.0.113.51"),
}
MORE = [
    WEB,
    app("astray", "astray CNAME desk.azurewebsites.net"),
    gateway("split", "203.0.113.39") | records("split A 203.0.113.39", "split AAAA 2001:db8::9"),
]
BROKEN = {
    "gone.example.net": ("dns", "address_missing"),
    "unheard-of.example.net": ("dns", "address_missing"),
    "dead.example.com": ("dns", "dangling_record"),
    "split.example.com": ("dns", "points_elsewhere"),
    "moved.example.net": ("front_end", "points_elsewhere"),
    "astray.example.net": ("front_end", "points_elsewhere"),
    "old.example.com": ("front_end", "name_not_served"),
    "across.example.com": ("front_end", "name_not_served"),
    "asleep.example.net": ("front_end", "app_stopped"),
    "halted.example.com": ("front_end", "gateway_stopped"),
    "loose.example.net": ("binding", "not_bound"),
    "bare.example.com": ("binding", "not_bound"),
    "stale.example.net": ("certificate", "certificate_expired"),
    "private.example.com": ("handshake", "certificate_mismatch"),
}
UP = ["shop.example.net", "web.example.com", "contoso.example.com", "store.example.dev", "late.example.net"]


def estate(make_cloud):
    cloud = make_cloud({})
    mismatch = gateway("private", "203.0.113.40")
    mismatch["key_vault"][0]["certificates"]["private"] = ["other.example.org"]
    for scenario in [*HEALTHY, *FAULTS.values(), *MORE, mismatch]:
        cloud.load(scenario)
    return cloud


def test_each_name_is_told_its_first_broken_link_and_the_cure(make_cloud):
    result = audit(estate(make_cloud), domains=list(BROKEN))
    trails = {trail["name"]: trail for trail in result["trails"]}
    assert {name: (trail["broken"], trail["code"]) for name, trail in trails.items()} == BROKEN
    for trail in trails.values():
        reached = LINKS.index(trail["broken"])
        assert [(link["link"], link["ok"]) for link in trail["links"]] == [
            (link, index < reached) for index, link in enumerate(LINKS[: reached + 1])
        ]
        assert trail["cure"]
    assert "web app prod/desk" in trails["astray.example.net"]["links"][-1]["found"]
    assert "container app prod/astray" in trails["astray.example.net"]["cure"]
    assert not result["passed"]


def test_names_that_are_up_pass_every_link_and_no_other_name_is_reported(make_cloud):
    result = audit(estate(make_cloud), domains=[", ".join(UP).upper()])
    assert [(trail["name"], trail["broken"], len(trail["links"])) for trail in result["trails"]] == [
        (name, None, 5) for name in UP
    ]
    assert told(result) == ["warning certificate_expiring late.example.net"]
    assert sorted(row["name"] for row in result["domains"]) == sorted(UP)


def test_a_look_at_one_name_leaves_the_report_of_the_whole_audit(make_cloud, tmp_path):
    (tmp_path / "audit.json").write_text("last night's")
    result = audit(estate(make_cloud), domains=UP[:1], report_dir=str(tmp_path))
    assert result["files"] == {}
    assert [file.read_text() for file in tmp_path.glob("audit.*")] == ["last night's"]
