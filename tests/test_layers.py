"""The rules of the package's layout, which docs/architecture.md describes."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "voiceloop"
LAYERS = [
    "__init__ __main__ synth check commands server studio",
    "fitting",
    "pipeline",
    "evaluation export prepare cloning",
    "training align dataset",
    "corpora features synthesis",
    "model vocoders documents speaker_encoder",
    "voicefile audio text",
    "data runtime",
]
DEPTHS = {package: depth for depth, layer in enumerate(LAYERS) for package in layer.split()}
SOURCES = {
    path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")
}


def list_imports(tree):
    """Yield the dotted name of each import, registry entries included."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module, aliases, level):
                assert level == 0, f"the import of {module} is relative"
                yield from (f"{module}.{alias.name}" for alias in aliases)
            case ast.Constant(str(text)) if re.fullmatch(r"voiceloop[\w.]+:\w+", text):
                yield text.partition(":")[0]


def list_package_imports():
    for path, tree in SOURCES.items():
        importer = path.parts[0].removesuffix(".py")
        for top_level, *parts in (name.split(".") for name in list_imports(tree)):
            imported = parts[0] if parts and parts[0] in DEPTHS else "__init__"
            if top_level == "voiceloop" and imported != importer:
                yield path, importer, imported


def test_no_package_imports_from_higher_layer():
    violations = [
        f"{path} imports {imported}"
        for path, importer, imported in list_package_imports()
        if DEPTHS[imported] < DEPTHS[importer]
    ]
    assert violations == []


def test_packages_have_no_import_cycle():
    graph = defaultdict(set)
    for _, importer, imported in list_package_imports():
        graph[importer].add(imported)
    assert set(TopologicalSorter(graph).static_order()) == set(DEPTHS)


@pytest.mark.parametrize(
    ("library", "module"),
    [
        ("onnxruntime", "runtime/onnx_sessions.py"),
        ("huggingface_hub", "runtime/hugging_face.py"),
        ("tqdm", "runtime/terminal.py"),
        ("argparse", None),
        ("pydantic", None),
    ],
)
def test_library_is_imported_by_one_module_at_most(library, module):
    importers = {
        path.as_posix()
        for path, tree in SOURCES.items()
        if any(name.partition(".")[0] == library for name in list_imports(tree))
    }
    assert importers == {module} - {None}


def test_only_entry_points_print():
    printing_modules = {
        path.as_posix()
        for path, tree in SOURCES.items()
        for code in [ast.unparse(tree)]
        if re.search(r"\bprint\(", code) and "__name__ == '__main__'" not in code
    }
    assert {name for name in printing_modules if not name.startswith("commands/")} == {
        "runtime/terminal.py"
    }
