"""The customer list's parser, and the inventory plugin under a real ansible-playbook."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._errors import BadInput
from ansible_collections.lastmile.cloud.plugins.module_utils._https.places import Place, Platform
from ansible_collections.lastmile.cloud.plugins.module_utils._reconcile.model import Listed, Row
from ansible_collections.lastmile.cloud.plugins.module_utils._reconcile.sheet import as_csv
from ansible_collections.lastmile.cloud.plugins.plugin_utils import _domain_list
from ansible_collections.lastmile.cloud.plugins.plugin_utils._domain_list import read_list
from tests.support.playbooks import BIN, run_playbook, run_program

HEADER = "domain,resource_group,app,plan\n"
CLEAN = f"{HEADER}a.example.com,prod,shop,007\nxn--bcher-kva.example,prod,shop,\n,prod,old,x\n"
APPS = [
    ("prod", "shop", {"a.example.com": {"plan": "007"}, "xn--bcher-kva.example": {"plan": ""}}),
    ("prod", "old", {}),
]
ONE, TWO = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
WIDE = "domain,resource_group,app,platform,subscription,project,slot,backend,certificate,behind_proxy\n"


def apps_of(text, columns=None):
    return [(app.listed.place.group, app.listed.place.name, app.cells) for app in read_list(text.encode(), columns)]


def listed(text, columns=None):
    return [app.listed for app in read_list(text.encode(), columns)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace("\n", "\r").strip(),
        CLEAN.replace(",", " , ").replace("\n", ",,\n\n,,,\n"),
        "Domain,list of 1 May\n\n" + CLEAN.replace(HEADER, "DOMAIN,Resource Group,App,Plan\n"),
        CLEAN.replace("resource_group", "ResourceGroup").replace("shop,\n", "shop\n"),
        CLEAN.replace("a.example.com", "https://A.example.com./").replace(
            "xn--bcher-kva.example,prod,shop", "Bücher.example,PROD,Shop"
        ),
        f"{CLEAN}\ufeff{HEADER}a.example.com,prod,shop,again\n",
    ],
)
def test_files_as_people_save_them(text):
    assert apps_of(text) == APPS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            f"{CLEAN}\nA.example.com,prod,old,\n",
            "Row 6 gives a.example.com to prod/old, but row 2 gives it to prod/shop",
        ),
        ("Title\ndomain;app\na.example.com;shop", "Row 2 has no column resource_group"),
        ("", "Row 1 has no column domain or resource_group or app"),
        (HEADER, "no row below the header"),
        ("domain,resource_group,app,Domain\n", "Row 1 has the column 'domain' twice"),
        (f"{CLEAN}b.example.co", "Row 5: its resource_group is empty"),
        (f'{CLEAN}b.example.com,prod,shop,"cut', "Row 5 is not valid CSV"),
        (f"{CLEAN}b.example.com,prod,shop,Acme, Inc.", "Row 5 has more cells"),
        ("resource_group,app,domain\nprod,shop,a.test\nprod,shop", "Row 3: it is short, and ends before its domain"),
        (f"{CLEAN}www.m?ller.example,prod,shop", "Row 5: 'www.m?ller.example' is not a host name"),
        (f"{WIDE}a.test,web,portal,app_service,,", "Row 2: it is short, and ends before its slot"),
        (f"{WIDE}a.test,web,portal,app_service,,,,,,\nb.test,web,x,heroku,,,,,,", "Row 3: 'heroku' is not a platform"),
        (f"{WIDE}a.test,prod,shop,container_apps,,,staging,,,", "Row 2: it has a slot, which container_apps can't use"),
        (f"{WIDE}a.test,,map,certificate_manager,,,,,acme,", "Row 2: it has a certificate"),
        (f"{WIDE}a.test,web,portal,app_service,Premium,,,,,", "Row 2: 'Premium' is not a valid subscription"),
        (
            f"{WIDE}a.test,web,portal,app_service,,,,,https://v.test/secrets/a,",
            "Row 2: its certificate is not a secret",
        ),
        (f"{WIDE}a.test,web,x,app_service,,,,,https://abc.vault.azure.net/secrets/a/{'0' * 32},", "Row 2: App Service"),
        (f"{WIDE}a.test,prod,edge,application_gateway,,,,,managed,", "Row 2: a gateway has no managed"),
        (f"{WIDE}a.test,web,portal,app_service,,,,,,maybe", "Row 2: its behind_proxy is 'maybe'"),
        (f"{WIDE}a.test,prod,edge,application_gateway,,,,a.test/path,,", "Row 2: 'a.test/path' is not a backend"),
        (f"{WIDE}a.test,web,x,app_service,,,,,one,\na.test,web,x,app_service,,,,,two,", "Rows 2 and 3 ask different"),
        (f"domain,resource_group,app,subscription\na.test,p,x,{ONE}\nb.test,p,x,{TWO}", "set columns: {subscription:"),
        (f"{CLEAN}#N/A,prod,shop", "Row 5: '#N/A' is not a host name"),
        (CLEAN + "b.example.com,prod,{{ x }}", "Row 5: '{{ x }}' is not a valid app"),
        (f"{CLEAN}bücher.example,prod,shop".encode("cp1252"), "Line 5 is not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_row(content, message):
    with pytest.raises(BadInput) as raised:
        read_list(content if isinstance(content, bytes) else content.encode())
    assert message in str(raised.value)


@pytest.mark.parametrize(("limit", "size"), [("MOST_ROWS", 3), ("MOST_APPS", 2)])
def test_the_limits(monkeypatch, limit, size):
    monkeypatch.setattr(_domain_list, limit, size)
    assert apps_of(CLEAN) == APPS
    with pytest.raises(BadInput, match="Row 5 is over the limit"):
        read_list(f"{CLEAN},prod,more".encode())


@given(
    st.lists(st.text(st.sampled_from(',;\t|"\r\n aé{')), min_size=1),
    st.sampled_from(",;\t|"),
    st.permutations(range(4)),
)
def test_any_cell_comes_back_under_any_delimiter_and_order(notes, delimiter, order):
    rows = [HEADER.strip().split(","), *([f"n{n}.example.com", "prod", "shop", note] for n, note in enumerate(notes))]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows([row[n] for n in order] for row in rows)
    (app,) = read_list(file.getvalue().encode())
    assert app.cells == {f"n{n}.example.com": {"plan": note.strip()} for n, note in enumerate(notes)}


def test_version_2_as_people_type_it():
    rows = (
        f"a.test,Web,Portal,App Service,{ONE.upper()},,Staging,,bank,TRUE\n"
        "b.test,prod,shop,,,,production,,ACME,no\n"
        'c.test,prod,edge_1,application-gateway,,,,"HTTP://B.internal:8080/, a.internal",,\n'
        "d.test,,sites,certificate_manager,,My-Project,\n"
    )
    backend = "http://a.internal:8080 http://b.internal:8080"
    assert [(front.place, front.rows) for front in listed(WIDE + rows)] == [
        (Place(Platform.APP_SERVICE, ONE, "Web", "portal", "staging"), {"a.test": Row("bank", "", True)}),
        (Place(Platform.CONTAINER_APPS, "", "prod", "shop"), {"b.test": Row("acme")}),
        (Place(Platform.APPLICATION_GATEWAY, "", "prod", "edge_1"), {"c.test": Row(backend=backend)}),
        (Place(Platform.CERTIFICATE_MANAGER, "my-project", "", "sites"), {}),
    ]


def test_columns_names_the_users_headings_and_no_other_column_is_ours():
    text = "Domain,Host name,Group,Cluster,TLS,Subscription\nacme.test,a.test,prod,shop,bank,Premium\n"
    columns = {"domain": "Host Name", "resource_group": "group", "app": "Cluster", "certificate": "TLS"}
    (app,) = read_list(text.encode(), columns)
    assert app.listed == Listed(
        Place(Platform.CONTAINER_APPS, "", "prod", "shop"), ["a.test"], {"a.test": Row("bank")}, 2
    )
    assert app.cells == {"a.test": {"domain": "acme.test", "tls": "bank", "subscription": "Premium"}}
    with pytest.raises(BadInput, match="Row 1 has no column stage"):
        read_list(text.encode(), columns | {"slot": "Stage"})


@pytest.mark.parametrize(
    ("second", "columns", "scopes"),
    [(ONE, {}, [ONE]), (TWO, {"subscription": "subscription"}, [ONE, TWO]), (TWO, {"subscription": ""}, [""])],
)
def test_a_subscription_column_of_ids(second, columns, scopes):
    text = f"domain,resource_group,app,subscription\na.test,p,x,{ONE}\nb.test,p,x,{second}"
    assert [front.place.scope for front in listed(text, columns)] == scopes


def test_a_blank_subscription_is_that_of_the_environment(monkeypatch):
    monkeypatch.setenv("AZURE_SUBSCRIPTION_ID", ONE)
    rows = "".join(f"n{n}.test,p,x,container_apps,{scope},,\n" for n, scope in enumerate(["", TWO, ONE]))
    assert [(front.place.scope, len(front.names)) for front in listed(WIDE + rows)] == [(ONE, 2), (TWO, 1)]


@given(st.text(st.sampled_from('=+-@a ,;"#'), min_size=1).map(str.strip), st.sampled_from(["prod", "-prod"]))
def test_a_written_list_reads_back_and_has_no_formula(certificate, group):
    rows = {"*.a.test": Row(certificate, "", True)}
    fronts = [Listed(Place(Platform.APP_SERVICE, ONE, group, "portal"), list(rows), rows, 2)]
    fronts.append(Listed(Place(Platform.CERTIFICATE_MANAGER, "project", "", "sites"), version=2))
    assert listed(as_csv(fronts)) == fronts
    assert not [
        cell for row in csv.reader(io.StringIO(as_csv(fronts))) for cell in row if cell.startswith(tuple("=+-@"))
    ]


def test_no_host_has_a_copy_of_the_list(tmp_path):
    (tmp_path / "list.csv").write_text(HEADER + "".join(f"n{n}.test,prod,app{n},\n" for n in range(300)))
    (tmp_path / "domains_csv.yml").write_text("{plugin: lastmile.cloud.domains_csv, file: list.csv}")
    assert run_program([BIN / "ansible-inventory", "-i", "domains_csv.yml", "--list"], tmp_path).count('"app299"') == 3


@pytest.mark.parametrize("sources", [("servers.ini", "domains_csv.yml"), ("domains_csv.yml", "servers.ini")])
def test_a_server_with_an_apps_name_keeps_its_connection(tmp_path, sources):
    (tmp_path / "list.csv").write_text(CLEAN)
    (tmp_path / "domains_csv.yml").write_text("{plugin: lastmile.cloud.domains_csv, file: list.csv}")
    (tmp_path / "servers.ini").write_text("[web]\nshop\n")
    told = "{{ ['shop', 'old'] | map('extract', hostvars, 'ansible_connection') | map('default', 'ssh') | join('+') }}"
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [{"ansible.builtin.debug": {"msg": told}}]}
    (tmp_path / "site.yml").write_text(json.dumps([play]))
    assert "ssh+local" in run_playbook("site.yml", tmp_path, None, "-i", sources[0], "-i", sources[1])


def test_hosts_groups_and_cells_that_stay_text(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "list.csv").write_text(CLEAN.replace("007", "{{ 6*7 }}") + "b.example.com,Test,old,[1]\n")
    config = {
        "plugin": "lastmile.cloud.domains_csv",
        "file": "list.csv",
        "strict": True,
        "compose": {"plans": "rows.values() | map(attribute='plan') | join"},
        "groups": {"empty": "not domains"},
        "keyed_groups": [{"key": "resource_group | lower", "prefix": "in"}],
    }
    (tmp_path / "in" / "my.domains_csv.yml").write_text(json.dumps(config))
    names = ("resource_group", "app", "domains", "other_apps", "rows", "plans", "group_names")
    content = "{{ {" + ", ".join(f"'{name}': {name}" for name in names) + "} | to_json }}"
    task = {"ansible.builtin.copy": {"content": content, "dest": f"{tmp_path}/{{{{ inventory_hostname }}}}.json"}}
    (tmp_path / "site.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [task]}]))
    run_playbook("site.yml", tmp_path, None, "-i", "in/my.domains_csv.yml")
    hosts = {path.stem: json.loads(path.read_text()) for path in tmp_path.glob("*.json")}
    assert hosts["shop"] == {
        "resource_group": "prod",
        "app": "shop",
        "domains": ["a.example.com", "xn--bcher-kva.example"],
        "other_apps": ["old", "old"],
        "rows": {"a.example.com": {"plan": "{{ 6*7 }}"}, "xn--bcher-kva.example": {"plan": ""}},
        "plans": "{{ 6*7 }}",
        "group_names": ["domains_csv", "in_prod"],
    }
    assert (hosts["old.prod"]["domains"], hosts["old.prod"]["group_names"]) == ([], ["domains_csv", "empty", "in_prod"])
    assert hosts["old.test"]["rows"] == {"b.example.com": {"plan": "[1]"}}
