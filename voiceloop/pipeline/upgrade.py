"""Merging the installed package's dvc.yaml and params.yaml into a project's.

A project keeps the baseline that it was made from, which separates its user's changes from ours.
"""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError  # it keeps comments, as `dvc exp run -S` does

from voiceloop.pipeline.template import read_template
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import write_atomically

SHAPES_RESULTS = False

BASELINE_DIRECTORY = ".voiceloop"
# DVC would take a second file named dvc.yaml for a second pipeline.
BASELINE_PATHS = {
    "dvc.yaml": f"{BASELINE_DIRECTORY}/pipeline.yaml",
    "params.yaml": f"{BASELINE_DIRECTORY}/params.yaml",
}
_UNORDERED_LISTS = "deps", "params", "outs", "metrics", "plots"  # of dvc.yaml


def upgrade_project(directory: Path) -> list[str]:
    """Merge the template into the project in `directory`, and return a line for each change."""
    if not (directory / BASELINE_DIRECTORY).is_dir():
        raise VoiceLoopError(
            f"{directory} is not a project from `voiceloop init`: name one that is"
        )
    template, editor, changes, new_files = read_template(), YAML(), [], {}
    editor.indent(sequence=4, offset=2)
    editor.width = 1000
    for name, baseline_name in BASELINE_PATHS.items():
        current_text, baseline_text = ((directory / n).read_bytes() for n in (name, baseline_name))
        try:
            current, baseline = editor.load(current_text) or {}, editor.load(baseline_text)
        except YAMLError:
            raise VoiceLoopError(f"{directory / name} is not valid YAML: correct it") from None
        if file_changes := list(_merge_changes(current, baseline, editor.load(template[name]))):
            editor.dump(current, merged_text := io.StringIO())
            is_edited = current_text != baseline_text
            new_files[name] = merged_text.getvalue() if is_edited else template[name]
        new_files[baseline_name] = template[name]
        changes += [f"{name}: {change}" for change in file_changes]
    for name, text in new_files.items():
        with write_atomically(directory / name) as temporary_path:
            temporary_path.write_bytes(text.encode())
    return changes


def _merge_changes(current: Any, baseline: Any, latest: Any, prefix: str = "") -> Iterator[str]:
    """Apply the changes from `baseline` to `latest` to `current`, keeping its user's own."""
    for key in [key for key in baseline if key not in latest and key in current]:
        if key in _UNORDERED_LISTS and (entries := _merge_lists(current[key], baseline[key], [])):
            current[key] = entries
            yield f"kept only your own {prefix}{key}"
        else:
            yield f"removed {prefix}{key}, which was {current.pop(key)}"
    for key, value in latest.items():
        if key not in baseline and key not in current:
            current[key] = value
            yield f"added {prefix}{key}"
        elif (
            key not in current
            or current[key] == value
            or (key in baseline and baseline[key] == value)
        ):
            continue
        elif all(isinstance(version.get(key), dict) for version in (current, baseline, latest)):
            yield from _merge_changes(current[key], baseline[key], value, f"{prefix}{key}.")
        elif key in baseline and current[key] == baseline[key]:
            current[key] = value
            yield f"changed {prefix}{key} from {baseline[key]} to {value}"
        elif key in _UNORDERED_LISTS:
            current[key] = _merge_lists(current[key], baseline.get(key, []), value)
            yield f"merged your {prefix}{key} with the new ones"
        else:
            yield f"kept your {prefix}{key}, whose default is now {value}"


def _merge_lists(current: list[Any], baseline: list[Any], latest: list[Any]) -> list[Any]:
    retained = [entry for entry in current if entry in latest or entry not in baseline]
    return retained + [entry for entry in latest if entry not in (*baseline, *retained)]
