"""A project's root directory, and what its dvc.yaml declares."""

import os
from pathlib import Path
from typing import Any

import yaml

from voiceloop.runtime.errors import VoiceLoopError

SHAPES_RESULTS = False

type StageDefinitions = dict[str, dict[str, Any]]


def get_project_root() -> Path:
    """Return the user's project, also while `dvc exp run --temp` or `--queue` runs a copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def read_yaml_mapping(path: Path) -> dict[str, Any]:
    """Read the YAML file `path`, which is empty or has keys at its top level."""
    try:
        contents = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())
        raise VoiceLoopError(f"{path} is not valid YAML ({cause}): correct it") from None
    if not isinstance(contents, dict):
        raise VoiceLoopError(f"{path} has no keys at its top level: write lines of `key: value`")
    return contents


def read_stages(project_directory: Path) -> StageDefinitions:
    """Return the stages of dvc.yaml in `project_directory`, by name."""
    return read_yaml_mapping(project_directory / "dvc.yaml").get("stages", {})


def list_declared_outputs(
    stages: StageDefinitions, *, include_persistent: bool = True
) -> list[str]:
    """List the path of every output and metrics file of `stages`."""
    return [
        path
        for stage in stages.values()
        for entry in (*stage.get("outs", ()), *stage.get("metrics", ()))
        for path, options in ({entry: {}} if isinstance(entry, str) else entry).items()
        if include_persistent or not (options or {}).get("persist")
    ]


def find_overlapping_output(path: Path) -> Path | None:
    """Find a DVC project's output that is `path`, contains it or lies in it. DVC may delete it."""
    path = path.resolve()
    for directory in (path, *path.parents):
        if (directory / "dvc.yaml").is_file():
            for name in list_declared_outputs(read_stages(directory)):
                output = (directory / name).resolve()
                if path.is_relative_to(output) or output.is_relative_to(path):
                    return directory / name
    return None
