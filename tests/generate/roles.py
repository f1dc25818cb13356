"""Writes each role's defaults and argument spec, and an HTTPS role's tasks. Run `make generate`.

A role's variables are the options of its module, without the credentials, and with the role's name in front.

To add a variable:

- To one HTTPS role: add the option to the DOCUMENTATION of plugins/modules/_<role>.py, or to one of its fragments.
- To every HTTPS role: add it to the fragment HTTPS in plugins/doc_fragments/_common.py.
- To a role that names no module: add it under `options` in roles/<role>/variables.yml, and use it in the role's tasks.

Then run this, and commit what it wrote. After a merge conflict in a written file, run it again.

roles/<role>/variables.yml has the head of the argument spec (short_description, description, version_added), and:

    module:     the module whose options are the role's variables
    fragments:  doc fragments whose options it takes as well, such as `_common.dns`, `_common.dns_provider`,
                `_common.wait`, `_common.timeout` and `_common.unready`
    without:    options of those that are not variables of this role
    options:    more variables, or the keys in which a variable differs from the option. A null key is taken away.
    engine:     true to have tasks/main.yml written, which hands every variable to roles/common
    passed_as:  for such a role, the expression to hand over where that is not just the variable

roles/common/variables.yml has what holds for a variable in every role that has it. A role takes one that its module
lacks by naming it under `options`, as `slot: {}`.

A variable with no default gets an empty one, which stands for "not given". `default: null` leaves it undefined.
"""

from __future__ import annotations

import ast
import re
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
HEADER = "---\n# Written by `make generate`. To change it, see tests/generate/roles.py.\n"

CREDENTIALS = ("_azure", "_gcp")  # these fragments' options come from module_defaults or the environment
HEAD_KEYS = ("short_description", "version_added", "description")
VARIABLE_KEYS = (
    "description",
    "type",
    "elements",
    "choices",
    "required",
    "default",
    "no_log",
    "version_added",
    "options",
)

ENGINE_TASK = """\
- name: Make the cloud match the role's variables
  ansible.builtin.import_role:
    name: lastmile.cloud.common
    tasks_from: https
  vars:  # noqa: var-naming[no-role-prefix] these belong to the imported role
    common_role: {role}
    common_options:
"""


def roles() -> list[str]:
    return sorted(path.parent.name for path in ROOT.glob("roles/*/variables.yml") if path.parent.name != "common")


def files() -> dict[Path, str]:
    """The text of every file that is written."""
    texts = {}
    for role in roles():
        folder, source, found = ROOT / "roles" / role, _source(role), variables(role)
        texts[folder / "defaults/main.yml"] = _defaults(role, found)
        texts[folder / "meta/argument_specs.yml"] = _argument_spec(role, source, found)
        if source.get("engine"):
            texts[folder / "tasks/main.yml"] = _tasks(role, source, found)
    return texts


def variables(role: str) -> dict[str, Json]:
    """The role's variables, by their names without the prefix. The required ones come first."""
    source, shared = _source(role), _source("common")
    documented, own = _documented_options(source), source.get("options", {})
    left_out = {*shared["without"], *source.get("without", ())}
    found = {}
    for name in {**documented, **own}:
        if name not in left_out:
            found[name] = _as_variable(documented.get(name, {}) | shared["options"].get(name, {}) | own.get(name, {}))
    return dict(sorted(found.items(), key=lambda item: not item[1].get("required")))


def _source(role: str) -> Json:
    return dict(yaml.safe_load((ROOT / "roles" / role / "variables.yml").read_text(encoding="utf-8")))


def _documented_options(source: Json) -> dict[str, Json]:
    """The options of the role's module and fragments. As in Ansible, the first to give a key wins."""
    module = _yaml_constant(f"modules/{source['module']}", "DOCUMENTATION") if "module" in source else {}
    options = dict(module.get("options", {}))
    for full_name in (*module.get("extends_documentation_fragment", ()), *source.get("fragments", ())):
        fragment = full_name.removeprefix("lastmile.cloud.")
        if fragment in CREDENTIALS:
            continue
        file, _dot, section = fragment.partition(".")
        added = _yaml_constant(f"doc_fragments/{file}", section.upper() or "DOCUMENTATION")
        for name, option in added["options"].items():
            options[name] = option | options.get(name, {})
    return options


def _yaml_constant(plugin: str, name: str) -> Json:
    tree = ast.parse((ROOT / "plugins" / f"{plugin}.py").read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            return dict(yaml.safe_load(ast.literal_eval(node.value)))
    raise LookupError(f"plugins/{plugin}.py has no {name}.")


def _as_variable(option: Json) -> Json:
    variable = dict(option)
    if "default" not in variable and not variable.get("required"):
        empty: Json = {"list": [], "dict": {}}
        variable["default"] = empty.get(variable["type"], "")
    if variable.get("default") == "" and variable["type"] in ("int", "bool"):
        variable["type"] = "raw"  # Ansible would refuse the empty default. The module checks the type.
    return {key: variable[key] for key in VARIABLE_KEYS if variable.get(key) is not None}


def _defaults(role: str, found: dict[str, Json]) -> str:
    return _as_yaml({f"{role}_{name}": found[name]["default"] for name in found if "default" in found[name]})


def _argument_spec(role: str, source: Json, found: dict[str, Json]) -> str:
    def link(match: re.Match[str]) -> str:
        """A module's O(purge) is the role's O(<role>_purge). An option that the role lacks is plain code."""
        name, value = match[1], match[2] or ""
        return f"O({role}_{name}{value})" if name in found else f"C({name}{value})"

    def linked(text: str | list[str]) -> str | list[str]:
        if isinstance(text, list):
            return [str(linked(line)) for line in text]
        return re.sub(r"\bO\((\w+)(=[^)]*)?\)", link, text)

    main = {key: source[key] for key in HEAD_KEYS if key in source}
    main["options"] = {
        f"{role}_{name}": variable | {"description": linked(variable["description"])}
        for name, variable in found.items()
    }
    return _as_yaml({"argument_specs": {"main": main}})


def _tasks(role: str, source: Json, found: dict[str, Json]) -> str:
    text = HEADER + ENGINE_TASK.format(role=role)
    for name, variable in found.items():
        expression = f"{role}_{name}"
        if "default" not in variable and not variable.get("required"):
            # Not `default(omit)`: a variable that is set to something undefined must fail, not count as omitted.
            expression += f" if query('ansible.builtin.varnames', '^{role}_{name}$') else omit"
        expression = source.get("passed_as", {}).get(name, expression)
        text += f'      {name}: "{{{{ {expression} }}}}"\n'
    return text


class _Dumper(yaml.SafeDumper):
    """Writes as ansible-lint wants to read: indented lists, and no anchors."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: object) -> bool:
        return True


def _as_yaml(data: Json) -> str:
    return HEADER + yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=120)


if __name__ == "__main__":
    for path, content in files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, encoding="utf-8")
