"""Importing a project's own modules, which add entries to the registries."""

from collections.abc import Iterable
from importlib import import_module

from voiceloop.runtime.errors import VoiceLoopError

SHAPES_RESULTS = False

_imported_names: dict[str, None] = {}  # an ordered set


def import_plugins(names: Iterable[str]) -> None:
    """Import the modules `names`, and record them for worker processes."""
    for name in names:
        try:
            import_module(name)
        except ModuleNotFoundError as error:
            raise VoiceLoopError(
                f"plugin {name!r} needs the module {error.name!r}: add it to the project or "
                "install it"
            ) from None
        _imported_names[name] = None


def get_imported_plugins() -> tuple[str, ...]:
    """Return the names that a worker process must pass to `import_plugins`."""
    return tuple(_imported_names)
