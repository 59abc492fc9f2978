"""Importing the analysis libraries on first use."""

import importlib
import warnings
from functools import cache
from types import ModuleType

from voiceloop.runtime.errors import report_missing_extra


@cache
def import_library(name: str) -> ModuleType:
    """Import `name` without the `pkg_resources` warning of pyworld and pysptk."""
    with warnings.catch_warnings(), report_missing_extra("pipeline", "the dio or harvest tracker"):
        warnings.filterwarnings("ignore", "pkg_resources is deprecated")
        return importlib.import_module(name)
