"""The package's modules import each other in one direction. Stubs, functions and type hints count."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "python" / "opyard"


def import_graph(package):
    files = {}
    for path in [*package.rglob("*.py"), *package.rglob("*.pyi")]:
        files[".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")] = (
            path
        )
    graph = {}
    for module, path in files.items():
        folder = ".".join(path.parent.relative_to(package.parent).parts)
        imported = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), folder)
                members = (f"{source}.{alias.name}" for alias in node.names)
                imported |= {member if member in files else source for member in members}
        graph[module] = imported & files.keys()
    return graph


def test_no_modules_import_each_other_in_a_cycle():
    graph = import_graph(PACKAGE)
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("opyard._core") < order.index("opyard._tensor") < order.index("opyard.torch._mode")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("low.py", "def f():\n    from .high import g"),
        ("low.py", "if TYPE_CHECKING:\n    import sample.high"),
        ("low.py", "from . import g"),
        ("low.pyi", "from . import high"),
    ],
)
def test_a_hidden_cycle_is_found(tmp_path, name, text):
    package = tmp_path / "sample"
    package.mkdir()
    (package / "__init__.py").write_text("from .high import g")
    (package / "high.py").write_text("from . import low")
    (package / name).write_text(text)
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(import_graph(package)).prepare()
