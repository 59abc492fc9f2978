"""Implementations by name: the extension point for models, losses, corpora and the like."""

import pkgutil
from collections.abc import Iterator, Mapping

from voiceloop.runtime.errors import make_unknown_name_error

SHAPES_RESULTS = False  # code fingerprints follow each entry from the module that lists it


class Registry[T]:
    """A table of implementations, each of which is imported when it is first requested.

    Args:
        kind: What an entry is called in error messages, such as `vocoder`.
        entries: The built-in implementations, each as an object or as `"module:attribute"`.
    """

    def __init__(self, kind: str, entries: Mapping[str, T | str]) -> None:
        self.kind = kind
        self._entries = dict(entries)

    def register(self, name: str, entry: T | str) -> None:
        """Add `entry`, an object or `"module:attribute"`, under a `name` that is not in use."""
        if name in self._entries:
            raise ValueError(f"the {self.kind} {name!r} is registered already: choose another name")
        self._entries[name] = entry

    def unregister(self, name: str) -> None:
        """Remove the entry called `name`."""
        del self._entries[name]

    def __getitem__(self, name: str) -> T:
        if name not in self._entries:
            raise make_unknown_name_error(self.kind, name, self)
        entry = self._entries[name]
        return pkgutil.resolve_name(entry) if isinstance(entry, str) else entry

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)
