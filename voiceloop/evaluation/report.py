"""The report: one page with a run's metrics, samples, loss curves and settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from voiceloop.data.records import RejectedRecording
from voiceloop.evaluation.pages import encode_audio_url, encode_figure_url, render_page
from voiceloop.evaluation.plots import plot_loss_curves, plot_sample
from voiceloop.evaluation.provenance import RunProvenance, format_setting
from voiceloop.evaluation.samples import AUDIO_KINDS, EvaluationSample, get_audio_file_name
from voiceloop.evaluation.speech_recognition import count_errors

_EMBEDDED_SAMPLE_COUNT = 8  # the others are linked, which bounds the page's size
# The stage's code fingerprint covers the files that are named here.
_INCLUDED_TEMPLATES = "page/head.html", "page/style.css"


def render_report(
    *,
    provenance: RunProvenance,
    has_recordings: bool,
    metrics: Mapping[str, Any],
    samples: Sequence[EvaluationSample],
    sample_table: pd.DataFrame,
    samples_url: str,
    loss_curves: Mapping[str, Path],
    rejects: Sequence[RejectedRecording],
) -> str:
    """Render the report, which lists every sample from the worst to the best.

    Args:
        provenance: The run's params.
        has_recordings: False for a corpus of precomputed features.
        metrics: The contents of metrics.json.
        samples: The held-out utterances.
        sample_table: Their rows from `score_samples`.
        samples_url: The directory of their audio files, relative to the page.
        loss_curves: Each training phase's loss.csv, by its title.
        rejects: The recordings that the dataset left out.
    """
    rows = sample_table.to_dict("records")
    for index, row in enumerate(rows):
        row["index"] = index
        row["audio_urls"] = {
            kind: quote(f"{samples_url}/{get_audio_file_name(index, kind)}") for kind in AUDIO_KINDS
        }
        if "voice" in row:
            scores = count_errors([row["said"]], [row["voice"]], [row["language"]])
            row |= {name: metric.value for name, metric in scores.items()}
    rows.sort(key=_rank_row, reverse=True)
    cards = [row | _embed_sample(samples[row["index"]]) for row in rows[:_EMBEDDED_SAMPLE_COUNT]]
    losses = {title: pd.read_csv(path).to_numpy() for title, path in loss_curves.items()}
    return render_page(
        Path(__file__).with_name("report.html"),
        settings={name: format_setting(value) for name, value in provenance.settings.items()},
        has_recordings=has_recordings,
        metrics=metrics,
        cards=cards,
        rows=rows,
        samples_url=samples_url,
        loss_image_url=encode_figure_url(plot_loss_curves(losses)),
        rejects=rejects,
    )


def _rank_row(row: Mapping[str, Any]) -> tuple[bool, float, float]:
    return not row["finished"], row.get("wer", row.get("cer", 0)), row["mcd_db"]


def _embed_sample(sample: EvaluationSample) -> dict[str, object]:
    return {
        "audio_urls": {
            kind: encode_audio_url(sample.audio[kind], sample.sample_rate) for kind in AUDIO_KINDS
        },
        "image_url": encode_figure_url(plot_sample(sample)),
    }
