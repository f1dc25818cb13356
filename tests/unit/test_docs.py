"""The manual's links lead somewhere, and it keeps up with the code. tests/integration/test_manual.py runs it."""

import re

import pytest

from tests.generate import roles, variables
from tests.support.manual import PAGES, name_of, prose
from tests.support.playbooks import ROOT

INDEX = ROOT / "docs" / "README.md"


def links(page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    assert [target for target, _anchor in links(page) if not target.exists()] == []
    assert [(target, anchor) for target, anchor in links(page) if anchor and anchor not in anchors(target)] == []


def test_the_index_has_every_page():
    listed = {target for target, _anchor in links(INDEX)}
    assert set(ROOT.glob("docs/**/*.md")) - listed == {INDEX}


def test_the_index_has_every_public_role_and_module():
    names = [*roles.roles(), *(path.stem for path in ROOT.glob("plugins/modules/[!_]*.py"))]
    assert [name for name in names if f"`{name}`" not in prose(INDEX)] == ["sandbox"]


def test_pages_that_the_code_names_exist():
    files = [path for folder in ("plugins", "roles", "playbooks", "examples") for path in (ROOT / folder).rglob("*")]
    source = "\n".join(path.read_text() for path in files if path.suffix in (".py", ".yml"))
    named = set(re.findall(r"\bdocs/[\w/-]+\.md", source))
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_role_variables_that_the_manual_names_exist():
    known = {f"{role}_{name}" for role in roles.roles() for name in (*roles.variables(role), "result")}
    text = "\n".join(page.read_text() for page in PAGES)
    used = set(
        re.findall(r"\b((?:(?:app|container|gcp)\w*_https|functionapp_secrets|key_vault_acme)_[a-z_]+)[:=]", text)
    )
    assert len(used) > 30
    assert used - known == set()


def test_the_page_of_variables_is_fresh():
    text = variables.page()
    own, _heading, shared = text.partition("## Shared variables")
    assert "| `dns` | `external` | Who makes the records. `external` shows them" in shared
    assert "| `gateway` | Required |" in own
    assert variables.PAGE.read_text(encoding="utf-8") == text, "Run `make generate`."
