"""Imports run one way, down the layers that docs/architecture.md lists."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYER_ROW = re.compile(r"^\| (\d) [^|]*\| ([^|]+) \|", re.MULTILINE)


def documented_layers():
    rows = LAYER_ROW.findall((ROOT / "docs" / "architecture.md").read_text("utf-8"))
    return {name: int(layer) for layer, names in rows for name in re.findall(r"`(\w+)(?:/|\.py)`", names)}


def imports_at_run_time(node):
    if isinstance(node, ast.ImportFrom) and node.module == "streamgaze":
        yield from (alias.name for alias in node.names if alias.name != "__version__")
    elif isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("streamgaze."):
        yield node.module.removeprefix("streamgaze.")
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports_at_run_time(child)


def modules():
    for path in (ROOT / "devices").rglob("*.py"):
        yield "devices", path
    for path in (ROOT / "streamgaze").rglob("*.py"):
        if not (part := path.relative_to(ROOT / "streamgaze").parts[0]).startswith("__"):
            yield part.removesuffix(".py"), path


def test_the_architecture_page_lists_every_part():
    assert set(documented_layers()) == {part for part, _ in modules()}


def test_no_part_imports_a_higher_layer():
    layers = documented_layers()
    upward = [
        f"{path.relative_to(ROOT)} imports {imported}"
        for part, path in modules()
        for imported in imports_at_run_time(ast.parse(path.read_text("utf-8")))
        # Each stage keeps its own options, which are plain types that the settings gather.
        if layers[imported.partition(".")[0]] > layers[part] and not imported.endswith(".options")
    ]
    assert upward == []
