"""Importing one module of a library whose packages are slow to import."""

import importlib
import importlib.util
import sys
from types import ModuleType


def import_submodule(name: str) -> ModuleType:
    """Import the module `name` without running the `__init__.py` of any package above it.

    A later ordinary import of the library is unaffected, and gets its own copy of the module.
    """
    parts = name.split(".")
    if parts[0] in sys.modules:
        return importlib.import_module(name)
    try:
        for depth in range(1, len(parts)):
            if spec := importlib.util.find_spec(".".join(parts[:depth])):
                sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        return importlib.import_module(name)
    finally:
        for loaded_name in list(sys.modules):
            if loaded_name.partition(".")[0] == parts[0]:
                del sys.modules[loaded_name]
