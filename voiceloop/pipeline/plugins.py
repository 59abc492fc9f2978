"""A project's own modules, which the param `plugins` lists so that they can register entries."""

import pkgutil
from collections.abc import Iterable
from functools import cache

from voiceloop.runtime.plugins import import_plugins

SHAPES_RESULTS = False

_REGISTRIES = (
    "voiceloop.corpora.registry:CORPORA",
    "voiceloop.features.registry:FEATURES",
    "voiceloop.model.registry:ACOUSTIC_MODELS",
    "voiceloop.text.languages:LANGUAGES",
    "voiceloop.training.losses.registry:LOSSES",
    "voiceloop.vocoders.registry:VOCODERS",
)


@cache
def load_plugin(module_name: str) -> frozenset[str]:
    """Import the plugin `module_name`, and return the modules of the registries that it extends."""
    registries = {path.partition(":")[0]: pkgutil.resolve_name(path) for path in _REGISTRIES}
    names_before = {module: set(registry) for module, registry in registries.items()}
    import_plugins([module_name])
    return frozenset(
        module for module, registry in registries.items() if set(registry) != names_before[module]
    )


def is_stage_affected(plugin_name: str, stage_files: Iterable[str]) -> bool:
    """Return whether the plugin `plugin_name` can affect a stage whose code is in `stage_files`.

    It can if the stage uses a registry that it extends. One that extends none may do anything.
    """
    stage_modules = {
        file.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for file in stage_files
    }
    registry_modules = load_plugin(plugin_name)
    return not registry_modules or bool(registry_modules & stage_modules)
