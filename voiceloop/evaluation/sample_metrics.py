"""Each sample's measurements, and the metrics over all samples."""

from collections.abc import Mapping, Sequence
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from voiceloop.data.cache import ResultCache
from voiceloop.evaluation.acoustic_metrics import (
    compute_acoustic_distances,
    compute_pitch_spread,
    estimate_f0,
)
from voiceloop.evaluation.metric_scores import MetricScores
from voiceloop.evaluation.perceptual_metrics import METRIC_SUFFIXES, map_clips_cached
from voiceloop.evaluation.samples import AUDIO_KINDS, EvaluationSample
from voiceloop.evaluation.speech_recognition import (
    count_errors,
    list_error_metrics,
    transcribe_joined_clips,
    uses_whisper,
)
from voiceloop.runtime.parallel import map_in_parallel

_COPIED_FIELDS = "id", "speaker", "text", "said", "finished", "language"
_WHISPER_CLIPS_PER_JOB = 24  # they share windows, which cost the same whether full or not


def score_samples(samples: Sequence[EvaluationSample], cache: ResultCache) -> pd.DataFrame:
    """Return a row of measurements for each of `samples`.

    If any sample's language has a recognizer, a column for each kind of audio has its transcript,
    which is kept in `cache`. It is empty for the other samples.
    """
    table = pd.DataFrame(map_in_parallel(measure_sample, zip(samples), len(samples), "Comparing"))
    groups = [
        (kind, list(indices), language)
        for language, rows in table.groupby("language")
        if list_error_metrics(language) and all(table.said)
        for kind in AUDIO_KINDS
        for indices in batched(
            rows.index, _WHISPER_CLIPS_PER_JOB if uses_whisper(language) else 1, strict=False
        )
    ]
    if not groups:
        return table
    jobs = []
    for kind, indices, language in groups:
        clips = [samples[index].audio[kind] for index in indices]
        lengths = tuple(map(len, clips))
        jobs.append((np.concatenate(clips), lengths, samples[0].sample_rate, language))
    results = map_clips_cached(transcribe_joined_clips, jobs, cache, "Transcribing")
    table = table.assign(**dict.fromkeys(AUDIO_KINDS, ""))
    for (kind, indices, _), transcripts in zip(groups, results, strict=True):
        table.loc[indices, kind] = transcripts
    return table


def measure_sample(sample: EvaluationSample) -> dict[str, object]:
    """Measure the spectrum, pitch and duration of `sample` against its recording."""
    synthesized_f0, recorded_f0 = (
        estimate_f0(sample.audio[kind], sample.sample_rate, sample.hop_ms)
        for kind in ("voice", "recording")
    )
    distances = compute_acoustic_distances(
        (sample.frames, sample.recorded_frames), (synthesized_f0, recorded_f0), sample.pace
    )
    return {
        **{name: getattr(sample, name) for name in _COPIED_FIELDS},
        **vars(distances),
        "frame_count": len(sample.frames) / sample.pace,
        "recorded_frame_count": len(sample.recorded_frames),
        "pitch_spread": compute_pitch_spread(synthesized_f0),
        "recorded_pitch_spread": compute_pitch_spread(recorded_f0),
    }


def collect_metric_scores(
    table: pd.DataFrame, perceptual_scores: Mapping[str, MetricScores]
) -> dict[str, MetricScores]:
    """Return every metric's scores, from `score_samples`'s `table` and the `perceptual_scores`."""
    scores = {
        f"{name}{suffix}": metric
        for kind, suffix in METRIC_SUFFIXES.items()
        if kind in table
        for name, metric in count_errors(table.said, table[kind], table.language).items()
    }
    if "voice" in table and table.language.nunique() > 1:
        scores |= {
            f"{name}_{language}": metric
            for language, rows in table.groupby("language")
            for name, metric in count_errors(rows.said, rows.voice, rows.language).items()
        }
    scores |= perceptual_scores
    ratios = {name: (table[name], 1) for name in ("mcd_db", "f0_rmse_hz", "voicing_error")} | {
        "duration_ratio": (table.frame_count, table.recorded_frame_count),
        "pitch_spread_ratio": (table.pitch_spread, table.recorded_pitch_spread),
        "unfinished": (~table.finished, 1),
    }
    return scores | {
        name: MetricScores.from_arrays(amounts, totals, table.text)
        for name, (amounts, totals) in ratios.items()
    }


def summarize_metrics(scores: Mapping[str, MetricScores]) -> dict[str, Any]:
    """Reduce `scores` to the contents of metrics.json.

    DVC ignores lists, so the intervals add no columns to its tables.
    """
    ratios = {name: metric for name, metric in scores.items() if name != "unfinished"}
    unfinished_flags = scores["unfinished"].amounts
    return {name: round(metric.value, 4) for name, metric in ratios.items()} | {
        "unfinished": round(sum(unfinished_flags)),
        "utterances": len(unfinished_flags),
        "intervals": {
            name: [round(bound, 4) for bound in metric.compute_confidence_interval()]
            for name, metric in ratios.items()
            if metric.cluster_count > 1
        },
    }
