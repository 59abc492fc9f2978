"""A self-contained page for comparing experiments by ear, starting with a blind test."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from voiceloop.evaluation.comparison import ExperimentComparison
from voiceloop.evaluation.experiments import ExperimentResults
from voiceloop.evaluation.pages import encode_audio_url, render_page
from voiceloop.evaluation.samples import get_audio_file_name
from voiceloop.runtime.errors import VoiceLoopError


@dataclass(frozen=True, kw_only=True)
class _UtteranceRow:
    speaker: str
    text: str
    recording_url: str | None
    voice_urls: list[str | None]  # each experiment's audio, if it has this utterance


def render_comparison_page(
    comparison: ExperimentComparison, experiments: Sequence[ExperimentResults], utterance_count: int
) -> str:
    """Render `comparison`, with the audio of `experiments` for `utterance_count` at most."""
    utterances = _select_utterances(experiments, utterance_count)
    rows = [_build_row(utterance, experiments) for utterance in utterances]
    return render_page(
        Path(__file__).with_name("comparison.html"),
        comparison=comparison,
        experiments=experiments,
        rows=rows,
        has_blind_test=any(sum(map(bool, row.voice_urls)) > 1 for row in rows),
    )


def _select_utterances(
    experiments: Sequence[ExperimentResults], count: int
) -> list[tuple[str, str]]:
    """Select among those that the most experiments share, evenly so as to cover the speakers."""
    frequencies = Counter(
        utterance for results in experiments for utterance in dict.fromkeys(results.utterances)
    )
    max_frequency = max(frequencies.values(), default=0)
    shared = [utterance for utterance in frequencies if frequencies[utterance] == max_frequency]
    indices = np.linspace(0, len(shared) - 1, min(count, len(shared)))
    return [shared[round(index)] for index in indices]


def _build_row(
    utterance: tuple[str, str], experiments: Sequence[ExperimentResults]
) -> _UtteranceRow:
    recording_urls = (_load_audio_url(results, utterance, "recording") for results in experiments)
    return _UtteranceRow(
        speaker=utterance[0],
        text=utterance[1],
        voice_urls=[_load_audio_url(results, utterance, "voice") for results in experiments],
        recording_url=next(filter(None, recording_urls), None),
    )


def _load_audio_url(
    experiment: ExperimentResults, utterance: tuple[str, str], kind: str
) -> str | None:
    if utterance not in experiment.utterances:
        return None
    path = f"samples/{get_audio_file_name(experiment.utterances.index(utterance), kind)}"
    try:
        samples, sample_rate = soundfile.read(io.BytesIO(experiment.read_file(path)), dtype="int16")
    except FileNotFoundError, soundfile.LibsndfileError:
        raise VoiceLoopError(
            f"{path} of {experiment.name} is missing or corrupt: {experiment.recovery_hint}"
        ) from None
    return encode_audio_url(samples, sample_rate)
