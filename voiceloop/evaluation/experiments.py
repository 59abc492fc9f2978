"""Reading a finished run's results, from a directory or from DVC's cache."""

import io
import json
import posixpath
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import yaml

from voiceloop.evaluation.metric_scores import MetricScores
from voiceloop.evaluation.provenance import RunProvenance, flatten_params
from voiceloop.evaluation.samples import INDEX_FILE_NAME
from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error

# It takes a path relative to the reports directory, and may raise FileNotFoundError.
type FileReader = Callable[[str], bytes]

_PARSE_ERRORS = (
    ValueError,
    TypeError,
    KeyError,
    AttributeError,
    msgspec.MsgspecError,
    yaml.YAMLError,
)


@dataclass(frozen=True, kw_only=True)
class ExperimentResults:
    """The contents of a run's reports directory.

    Attributes:
        name: The experiment as the user named it.
        origin: The directory or commit that `name` resolved to.
        metrics: The values in metrics.json.
        intervals: Their confidence intervals.
        scores: Each sentence's or window's contribution to the metrics.
        provenance: The params and code that produced the results.
        current_params: Its params.yaml, flattened, which may have changed since the run.
        utterances: Each sample's speaker and text. It is empty if the samples are missing.
        read_file: Reads any other of its files.
        recovery_hint: How to restore missing files.
    """

    name: str
    origin: str
    metrics: dict[str, float]
    intervals: dict[str, list[float]]
    scores: dict[str, MetricScores]
    provenance: RunProvenance
    current_params: dict[str, Any]
    utterances: list[tuple[str, str]]
    read_file: FileReader
    recovery_hint: str


def open_experiment(name: str, stack: ExitStack) -> ExperimentResults:
    """Open the results of `name`, whose files can be read until `stack` closes.

    `name` is `workspace`, a project or its reports directory, an experiment or a git revision.
    """
    if name == "workspace":
        return _open_directory(name, Path(_open_dvc_project(name).root_dir, "reports"))
    for directory in Path(name, "reports"), Path(name):
        if (directory / "metrics.json").is_file():
            return _open_directory(name, directory)
    return _open_revision(name, stack)


def _open_directory(name: str, directory: Path) -> ExperimentResults:
    def read_file(path: str) -> bytes:
        if path.startswith("..") and directory.resolve().name != "reports":
            raise FileNotFoundError(path)  # the params beside a renamed copy may be another run's
        return (directory / path).read_bytes()

    origin = f"the directory {directory}"
    return _read_results(name, origin, read_file, "run `dvc repro` in its project")


def _open_dvc_project(name: str) -> Any:
    from dvc.exceptions import NotDvcRepoError
    from dvc.repo import Repo

    try:
        return Repo()
    except NotDvcRepoError:
        raise VoiceLoopError(
            f"{name!r} is not a directory with a metrics.json, and this is not a DVC project: "
            "go to the project, or name its directory"
        ) from None


def _open_revision(name: str, stack: ExitStack) -> ExperimentResults:
    from dvc.api import DVCFileSystem
    from dvc.exceptions import NotDvcRepoError
    from dvc.repo.experiments.utils import exp_refs
    from dvc.scm import RevError, resolve_rev

    project = stack.enter_context(_open_dvc_project(name))
    try:
        commit = resolve_rev(project.scm, name)
    except RevError:
        if Path(name).is_dir():
            raise VoiceLoopError(
                f"the directory {name} has no reports/metrics.json: run `dvc repro` there"
            ) from None
        known_names = [reference.name for reference in exp_refs(project.scm)]
        if known_names.count(name) > 1:
            raise VoiceLoopError(
                f"several commits have an experiment {name!r}: give its hash from `dvc exp list -A`"
            ) from None
        choices = ["workspace", *sorted(set(known_names))]
        raise make_unknown_name_error("experiment", name, choices) from None
    try:  # DVCFileSystem's own `rev` would look for the project at the root of the git repository
        stack.enter_context(project.switch(commit))
    except NotDvcRepoError:
        raise VoiceLoopError(f"{name} is older than this project: name a later commit") from None
    file_system = DVCFileSystem(project)

    def read_file(path: str) -> bytes:
        return file_system.read_bytes(posixpath.normpath(f"/reports/{path}"))

    hint = f"add the DVC remote that has it, or run `dvc exp apply {commit[:7]}` and `dvc repro`"
    return _read_results(name, f"the commit {commit[:7]}", read_file, hint)


def _read_results(
    name: str, origin: str, read_file: FileReader, recovery_hint: str
) -> ExperimentResults:
    def load_file[T](path: str, parse: Callable[[bytes], T], default: T | None = None) -> T:
        try:
            return parse(read_file(path))
        except FileNotFoundError:
            if default is not None:
                return default
            raise VoiceLoopError(
                f"{name} has no reports/{path}, because it never finished or DVC's cache lacks "
                f"the file: {recovery_hint}"
            ) from None
        except _PARSE_ERRORS:
            raise VoiceLoopError(
                f"{path} of {name} is corrupt or in another format: {recovery_hint}"
            ) from None

    metrics, intervals = load_file("metrics.json", _parse_metrics)
    scores, provenance = load_file("scores.json", _parse_scores)
    return ExperimentResults(
        name=name,
        origin=origin,
        metrics=metrics,
        intervals=intervals,
        scores=scores,
        provenance=provenance,
        current_params=load_file("../params.yaml", _parse_params, {}),
        utterances=load_file(f"samples/{INDEX_FILE_NAME}", _parse_utterances, []),
        read_file=read_file,
        recovery_hint=recovery_hint,
    )


def _parse_metrics(data: bytes) -> tuple[dict[str, float], dict[str, list[float]]]:
    values = json.loads(data)
    intervals = values.pop("intervals")
    metrics = {name: value for name, value in values.items() if isinstance(value, int | float)}
    return metrics, intervals


def _parse_scores(data: bytes) -> tuple[dict[str, MetricScores], RunProvenance]:
    records = json.loads(data)
    provenance = msgspec.convert(records.pop("provenance"), RunProvenance)
    return msgspec.convert(records, dict[str, MetricScores]), provenance


def _parse_params(data: bytes) -> dict[str, Any]:
    return flatten_params(yaml.safe_load(data) or {})


def _parse_utterances(data: bytes) -> list[tuple[str, str]]:
    table = pd.read_parquet(io.BytesIO(data))
    return list(zip(table.speaker, table.text, strict=True))
