"""Scoring a run's samples, and writing its metrics and report."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.data.manifests import read_rejects
from voiceloop.evaluation.metric_scores import MetricScores
from voiceloop.evaluation.perceptual_metrics import (
    compute_mos_scores,
    compute_speaker_similarity,
    load_reference_clips,
)
from voiceloop.evaluation.provenance import RunProvenance
from voiceloop.evaluation.report import render_report
from voiceloop.evaluation.sample_metrics import (
    collect_metric_scores,
    score_samples,
    summarize_metrics,
)
from voiceloop.evaluation.samples import read_samples


def evaluate_run(
    *,
    samples_directory: Path,
    reports_directory: Path,
    dataset_directory: Path,
    corpus: StoredCorpus,
    loss_curves: Mapping[str, Path],
    provenance: RunProvenance,
    cache: ResultCache,
) -> dict[str, Any]:
    """Score a run, write metrics.json, scores.json and index.html, and return the metrics.

    Args:
        samples_directory: The samples that `write_samples` wrote.
        reports_directory: Where the three files go.
        dataset_directory: The dataset that the voice was trained on.
        corpus: The dataset's recordings.
        loss_curves: Each training phase's loss.csv, by its title.
        provenance: The run's params and code.
        cache: Holds transcripts, MOS values and embeddings between runs.
    """
    samples = read_samples(samples_directory)
    sample_table = score_samples(samples, cache)
    perceptual_scores = compute_mos_scores(samples, cache)
    reference_clips = load_reference_clips(dataset_directory, corpus)
    perceptual_scores |= compute_speaker_similarity(samples, reference_clips, cache)
    cache.remove_unused_entries()
    scores = collect_metric_scores(sample_table, perceptual_scores)
    metrics = write_metrics(reports_directory, scores, provenance)
    page = render_report(
        provenance=provenance,
        has_recordings=not corpus.has_precomputed_features,
        metrics=metrics,
        samples=samples,
        sample_table=sample_table,
        samples_url=Path(os.path.relpath(samples_directory, reports_directory)).as_posix(),
        loss_curves=loss_curves,
        rejects=read_rejects(dataset_directory / "rejects.parquet"),
    )
    (reports_directory / "index.html").write_text(page, encoding="utf-8")
    return metrics


def write_metrics(
    reports_directory: Path, scores: Mapping[str, MetricScores], provenance: RunProvenance
) -> dict[str, Any]:
    """Write `scores` and `provenance` into `reports_directory`, and return the summary metrics."""
    metrics = summarize_metrics(scores)
    (reports_directory / "metrics.json").write_text(json.dumps(metrics, indent=1) + "\n")
    records = json.dumps({**scores, "provenance": provenance}, default=vars)
    (reports_directory / "scores.json").write_text(records)
    return metrics
