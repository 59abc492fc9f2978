"""Hashes of the code that shapes a result, found by parsing that code and without running it.

A module depends on the modules that it imports or lists as `"module:attribute"` in a registry, on
the versions of the installed libraries that it imports, and on each file of its package that it
names in one string, such as `"english/acoustic-model.zip"`. A module that only reports, checks or
schedules says `SHAPES_RESULTS = False`, and is left out.
"""

import ast
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.hashing import compute_fingerprint

SHAPES_RESULTS = False

# Another version of these gives the same results. To forget one here costs only a rerun.
_NEUTRAL_LIBRARIES = {
    "filelock",
    "huggingface_hub",
    "msgspec",
    "platformdirs",
    "requests",
    "urllib3",
}
_IMPORT_FUNCTIONS = {"import_module", "import_library", "import_submodule"}  # of a module's name
_REGISTRY_ENTRY = re.compile(r"([A-Za-z_][\w.]*):[A-Za-z_][\w.]*", re.ASCII)


@dataclass(frozen=True)
class _ParsedModule:
    digest: str
    imports: frozenset[str]  # `from a import b` gives a and a.b, which may be no module
    strings: frozenset[str]  # those that may name a data file


@cache
def compute_code_fingerprint(module: str) -> str:
    """Hash `module` and its dependencies, but no comment, docstring, layout or install path."""
    return compute_fingerprint(hash_code_dependencies(module))


def hash_code_dependencies(module: str) -> dict[str, str]:
    """Return the hash of each file, and the version of each library, that `module` depends on.

    Source is followed in VoiceLoop, in the package of `module`, and in any module that is not
    an installed library, such as those of a user's project.
    """
    own_packages = {"voiceloop", module.partition(".")[0]}
    hashes: dict[str, str] = {}
    pending, visited = [module], set()
    while pending:
        name = pending.pop()
        if name in visited:
            continue
        visited.add(name)
        top_level = name.partition(".")[0]
        if top_level in sys.stdlib_module_names:
            continue
        locations = _find_locations(top_level)
        if top_level not in own_packages and all(map(_is_installed, locations)):
            hashes |= _get_library_versions(top_level)
            continue
        if (found := _find_module_file(name, locations)) is None:
            if name == module:
                raise ModuleNotFoundError(f"there is no module {module}", name=module)
            continue
        location, path = found
        if top_level != "voiceloop" and "." in name:  # VoiceLoop's own __init__ files do nothing
            pending.append(name.rpartition(".")[0])
        if parsed := _parse_module(path):
            hashes[path.relative_to(location.parent).as_posix()] = parsed.digest
            for file in _find_data_files(path, location, parsed.strings):
                hashes[file.relative_to(location.parent).as_posix()] = compute_fingerprint(file)
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            pending += [resolve_name(imported, package) for imported in parsed.imports]
    return dict(sorted(hashes.items()))


def _find_locations(top_level: str) -> list[Path]:
    """Return a package's directories, or a single module's file.

    Once imported, a user's `stages` has two directories: their own scripts, then VoiceLoop's.
    """
    spec = None if top_level == "__main__" else find_spec(top_level)
    if spec is None:
        return []
    origins = [spec.origin] if spec.origin and spec.has_location else []
    return [Path(location) for location in spec.submodule_search_locations or origins]


@cache
def _is_installed(location: Path) -> bool:
    """Return whether an installer put `location` there, as it did not a project's own module."""
    return any(location.parent.glob("*.dist-info"))


def _find_module_file(name: str, locations: list[Path]) -> tuple[Path, Path] | None:
    """Return the first of `locations` that has the source of the module `name`, and that file."""
    for location in locations:
        stem = location.joinpath(*name.split(".")[1:])
        for path in stem / "__init__.py", stem.with_suffix(".py"):
            if path.is_file():
                return location, path
    return None


def _parse_module(path: Path) -> _ParsedModule | None:
    try:
        return _parse_source(path.read_bytes())
    except SyntaxError as error:
        raise VoiceLoopError(f"{path} is not valid Python: {error}") from None


@cache
def _parse_source(source: bytes) -> _ParsedModule | None:
    tree = ast.parse(source)
    assignments = (ast.unparse(node) for node in tree.body if isinstance(node, ast.Assign))
    if "SHAPES_RESULTS = False" in assignments:
        return None
    imports, strings, uses_own_path = set(), set(), False
    for node in _walk_executed_nodes(tree):
        match node:
            case ast.Import(aliases):
                imports |= {alias.name for alias in aliases}
            case ast.ImportFrom(module, aliases, level):
                parent = "." * level + (module or "")
                separator = "." if module else ""
                imports |= {parent, *(f"{parent}{separator}{alias.name}" for alias in aliases)}
            case ast.Call(ast.Name(call) | ast.Attribute(_, call), [ast.Constant(str(name))]):
                imports |= {name} if call in _IMPORT_FUNCTIONS else set()
            case ast.Constant(str(text)):
                strings.add(text)
                if entry := _REGISTRY_ENTRY.fullmatch(text):
                    imports.add(entry[1])
            case ast.Name("__file__"):
                uses_own_path = True
    digest = compute_fingerprint(_serialize_tree(tree))
    return _ParsedModule(digest, frozenset(imports), frozenset(strings if uses_own_path else ()))


def _is_never_executed(node: object) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())) | ast.If(ast.Name("TYPE_CHECKING"), _, []):
            return True
    return False


def _walk_executed_nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not _is_never_executed(child):
            yield from _walk_executed_nodes(child)


def _serialize_tree(node: object) -> object:
    """Convert a tree to lists, without empty fields, because each Python version adds some."""
    if isinstance(node, list):
        return [_serialize_tree(child) for child in node if not _is_never_executed(child)]
    if isinstance(node, ast.AST):
        fields = ((name, _serialize_tree(value)) for name, value in ast.iter_fields(node))
        return [type(node).__name__, *(field for field in fields if field[1] not in (None, []))]
    return ascii(node) if node is not None else None


def _find_data_files(module_path: Path, location: Path, strings: frozenset[str]) -> Iterator[Path]:
    """Yield the files that `strings` name from the module's directory, or one above it."""
    for directory in module_path.parents:
        if directory == module_path.parent or directory.is_relative_to(location):
            for path in (directory / text for text in strings):
                is_inside = path.is_relative_to(directory) and ".." not in path.parts
                # Unlike Path's, this test accepts any string, such as one with a NUL.
                if is_inside and path.suffix != ".py" and os.path.isfile(path):  # noqa: PTH113
                    yield path


@cache
def _get_library_versions(library: str) -> dict[str, str]:
    """Omit a build's label, such as `+cpu`, so that other machines can use pulled results."""
    names = [] if library in _NEUTRAL_LIBRARIES else _get_distributions().get(library, [])
    return {name: metadata.version(name).partition("+")[0] for name in names}


_get_distributions = cache(metadata.packages_distributions)
