"""The sandbox can be read from the bottom up."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[2]


def imported_by(module, path):
    """Imports that are only for annotations count too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield source
            yield from (f"{source}.{alias.name}" for alias in node.names)


def test_no_import_cycle():
    paths = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.glob("sandbox/**/*.py")}
    graph = {module: set(imported_by(module, path)) for module, path in paths.items()}
    order = list(TopologicalSorter(graph).static_order())  # raises CycleError, which names the modules
    assert order.index("sandbox.service") < order.index("sandbox.world")
