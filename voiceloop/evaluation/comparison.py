"""How experiments differ from the first, the baseline, as tables and sentences."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from voiceloop.evaluation.experiments import ExperimentResults
from voiceloop.evaluation.provenance import format_setting
from voiceloop.evaluation.significance import MetricDifference, compute_differences

_MISSING_VALUE = "-"
_RECOMMENDED_SENTENCE_COUNT = 30
_MIN_SENTENCE_COUNT = 5  # with fewer, margins are so wide that "alike" would mislead
_MAX_LISTED_MODULES = 5


@dataclass(frozen=True, kw_only=True)
class MetricCell:
    """One experiment's value of one metric, formatted for a table."""

    value: str
    interval: str = ""
    change: str = ""  # from the baseline, with its margin
    verdict: str = ""
    is_significant: bool = False


@dataclass(frozen=True, kw_only=True)
class ExperimentComparison:
    """Tables with a column for each of `names`, and sentences about them."""

    names: list[str]
    params: dict[str, list[str]]  # only those that differ
    metrics: dict[str, list[MetricCell]]
    conclusions: list[str]
    notes: list[str]


def compare_experiments(experiments: Sequence[ExperimentResults]) -> ExperimentComparison:
    """Compare each of `experiments` with the first."""
    baseline, *candidates = experiments
    differences = compute_differences(
        baseline.scores, [candidate.scores for candidate in candidates]
    )
    columns = list(zip(experiments, [{}, *differences], strict=True))
    metric_names = list(dict.fromkeys(name for results in experiments for name in results.metrics))
    notes = [note for results in experiments for note in _list_data_notes(results, metric_names)]
    notes += [note for candidate in candidates for note in _list_confounders(baseline, candidate)]
    return ExperimentComparison(
        names=[results.name for results in experiments],
        params=_find_differing_params(experiments),
        metrics={
            name: [_format_cell(results, name, changes.get(name)) for results, changes in columns]
            for name in metric_names
        },
        conclusions=[_format_conclusion(baseline, *column) for column in columns[1:]],
        notes=list(dict.fromkeys(notes)),
    )


def _find_differing_params(experiments: Sequence[ExperimentResults]) -> dict[str, list[str]]:
    columns = [results.provenance.settings for results in experiments]
    if len({settings["recipe"] for settings in columns if "recipe" in settings}) > 1:
        columns = [
            {re.sub(r"^recipes\.[^.]+", "recipes.*", name): settings[name] for name in settings}
            for settings in columns
        ]
    names = dict.fromkeys(name for settings in columns for name in settings)
    rows = {name: [settings.get(name, _MISSING_VALUE) for settings in columns] for name in names}
    return {
        name: list(map(format_setting, values))
        for name, values in rows.items()
        if any(value != values[0] for value in values)
    }


def _format_cell(
    experiment: ExperimentResults, metric: str, difference: MetricDifference | None
) -> MetricCell:
    if metric not in experiment.metrics:
        return MetricCell(value=_MISSING_VALUE)
    number, bounds = experiment.metrics[metric], experiment.intervals.get(metric)
    value = str(number) if isinstance(number, int) else f"{number:.3f}"
    interval = f"[{bounds[0]:.3f}, {bounds[1]:.3f}]" if bounds else ""
    if not difference:
        return MetricCell(value=value, interval=interval)
    format_spec = ".0%" if metric == "unfinished" else ".3f"  # it is tested as a fraction
    change = f"{difference.change:+z{format_spec}}"
    if math.isfinite(difference.margin):
        change += f" ±{difference.margin:{format_spec}}"
    return MetricCell(
        value=value,
        interval=interval,
        change=change,
        verdict=difference.verdict,
        is_significant=difference.is_significant,
    )


def _format_conclusion(
    baseline: ExperimentResults,
    candidate: ExperimentResults,
    differences: Mapping[str, MetricDifference],
) -> str:
    findings = ", ".join(
        f"{name} is {difference.verdict}"
        for name, difference in differences.items()
        if difference.is_significant
    )
    if findings:
        return f"{candidate.name} is different from {baseline.name}, beyond chance: {findings}."
    if min(map(_count_sentences, (baseline, candidate))) < _MIN_SENTENCE_COUNT:
        return (
            f"{candidate.name} cannot be judged against {baseline.name}: each needs the scores of "
            f"{_MIN_SENTENCE_COUNT} test sentences or more."
        )
    return f"{candidate.name} and {baseline.name} are alike: no difference is beyond chance."


def _count_sentences(experiment: ExperimentResults) -> int:
    metrics = experiment.scores.values()
    return max((metric.cluster_count for metric in metrics if metric.sentences), default=0)


def _list_data_notes(experiment: ExperimentResults, metric_names: Sequence[str]) -> list[str]:
    """List what `experiment` lacks, and the params that have changed since it ran."""
    notes = []
    if missing_metrics := [name for name in metric_names if name not in experiment.metrics]:
        notes.append(
            f"{experiment.name} has no {', '.join(missing_metrics)}. Word error needs English, "
            "similarity needs recordings, and speaker accuracy needs several speakers."
        )
    changed_params = [
        name
        for name, value in experiment.provenance.settings.items()
        if _normalize_value(experiment.current_params.get(name, value)) != _normalize_value(value)
    ]
    if changed_params:
        notes.append(
            f"The params.yaml of {experiment.name} has changed {', '.join(changed_params)} since "
            "these results were made. Either that has no effect on them, or the pipeline has not "
            "run to its end."
        )
    if not experiment.utterances:
        notes.append(
            f"{experiment.name} lacks reports/samples, so has no audio: {experiment.recovery_hint}."
        )
    return notes


def _normalize_value(value: Any) -> object:
    """Equate a param's text in YAML with its parsed value: `1e-4` and 0.0001, or `a/` and `a`."""
    if isinstance(value, list):
        return list(map(_normalize_value, value))
    try:
        return float(value)
    except TypeError, ValueError:
        return PurePosixPath(str(value))


def _list_confounders(baseline: ExperimentResults, candidate: ExperimentResults) -> list[str]:
    """List what, apart from params, limits or distorts the comparison of two experiments."""
    notes, subject = [], f"{baseline.name} and {candidate.name}"
    baseline_utterances, candidate_utterances = set(baseline.utterances), set(candidate.utterances)
    if baseline_utterances and candidate_utterances and baseline_utterances != candidate_utterances:
        shared_count = len(baseline_utterances & candidate_utterances)
        total_count = len(baseline_utterances | candidate_utterances)
        notes.append(
            f"{subject} spoke different sentences, or with different speakers: they share "
            f"{shared_count} of {total_count} utterances. That can move a metric too."
        )
    sentence_count = min(map(_count_sentences, (baseline, candidate)))
    if 0 < sentence_count < _RECOMMENDED_SENTENCE_COUNT:
        notes.append(
            f"With so few test sentences ({sentence_count}), only large differences can show."
        )
    changed_modules = [
        name
        for name, digest in baseline.provenance.code.items()
        if candidate.provenance.code.get(name, digest) != digest
    ]
    if changed_modules:
        listing = ", ".join(changed_modules[:_MAX_LISTED_MODULES])
        if len(changed_modules) > _MAX_LISTED_MODULES:
            listing += f" and {len(changed_modules) - _MAX_LISTED_MODULES} more"
        notes.append(f"{subject} differ in code or inputs: {listing}.")
    return notes
