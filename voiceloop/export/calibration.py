"""Matching each speaker's pace, rhythm, pitch range and spectral variance to their recordings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from voiceloop.dataset.examples import ExampleStore, TrainingExample
from voiceloop.dataset.utterances import (
    exclude_training_only,
    read_utterances,
    select_first_seconds,
)
from voiceloop.export.config import VocodeConfig
from voiceloop.features.registry import FEATURES
from voiceloop.runtime.progress import track_progress
from voiceloop.synthesis.intonation import compute_pitch_centre
from voiceloop.synthesis.synthesizer import UtteranceSynthesizer
from voiceloop.text.inventory import PAUSE
from voiceloop.text.words import deserialize_words
from voiceloop.vocoders.enhancement import scale_duration_contrast
from voiceloop.vocoders.variance import IDENTITY_VARIANCE_TRANSFORM, fit_variance_transform
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.validation import VARIANCE_WEIGHT_NAME
from voiceloop.voicefile.world_columns import LOG_F0, VOICING

_SECONDS_PER_SPEAKER = 90
_PITCH_GAIN_RANGE = 1.0, 1.6
_PACE_RANGE = 0.8, 1.25
_RHYTHM_RANGE = 1.0, 1.4
_DURATION_OFFSET_SECONDS = 0.01  # the aligner's resolution


def calibrate_speakers(
    voice: VoiceFile, dataset_directory: Path, settings: VocodeConfig
) -> VoiceFile:
    """Return `voice` with corrections by `settings`, for the speakers in `dataset_directory`.

    Squared error flattens spectra, pitch and rhythm, and small errors in timing add up.
    """
    config, synthesizer = voice.config, UtteranceSynthesizer(voice)
    # Validation sentences first, because the network's output varies more on its training data.
    splits = {name: ExampleStore(dataset_directory / name) for name in ("validation", "train")}
    table = exclude_training_only(read_utterances(dataset_directory))
    table = pd.concat([table[table.split == name] for name in splits])
    table = select_first_seconds(table, _SECONDS_PER_SPEAKER)
    is_parametric = FEATURES[config.features.kind].is_parametric
    is_pause = np.array(config.phones) == PAUSE
    names = ["paces"] * voice.model.aligned  # the paper's networks keep the pace that they learned
    names += ["pitch_gains"] * is_parametric
    if voice.model.aligned and voice.inference.vocoder == "learned":
        names += ["modulations", "rhythms"]
    names += ["pitch_centres"] * voice.inference.early_start
    values: dict[str, Any] = {name: voice.inference.get_speaker_values(name) for name in names}
    transforms = list(voice.weights.get(VARIANCE_WEIGHT_NAME, ()))
    transforms += [IDENTITY_VARIANCE_TRANSFORM] * (len(config.speakers) - len(transforms))
    for speaker, rows in track_progress(table.groupby("speaker"), "Calibrating"):
        index = config.speakers.index(speaker)
        recorded = [splits[row.split][row.Index] for row in rows.itertuples()]
        generated = [_generate_example(synthesizer, index, words) for words in rows.words]
        recorded_speech, generated_speech = (
            [example.select_speech_frames(is_pause, config.hop_ms) for example in examples]
            for examples in (recorded, generated)
        )
        all_generated, all_recorded = map(np.concatenate, (generated_speech, recorded_speech))
        recorded_durations, durations = (
            _list_phone_durations(examples, is_pause) for examples in (recorded, generated)
        )
        # The root, because the aligner's errors add to the recordings' spread.
        rhythm = _compute_clipped_ratio(
            _compute_duration_spread(recorded_durations) ** 0.5,
            _compute_duration_spread(durations) ** 0.5,
            _RHYTHM_RANGE,
        )
        stretch = 1.0
        if "rhythms" in names:
            stretch = scale_duration_contrast(durations, rhythm).sum() / durations.sum()
        pace = _compute_clipped_ratio(stretch * len(all_generated), len(all_recorded), _PACE_RANGE)
        corrections = {"paces": pace, "modulations": settings.modulation, "rhythms": rhythm}
        if is_parametric:
            corrections["pitch_centres"] = compute_pitch_centre(all_generated)
            corrections["pitch_gains"] = _compute_clipped_ratio(
                sum(map(_compute_f0_spread, recorded_speech)),
                sum(map(_compute_f0_spread, generated_speech)),
                _PITCH_GAIN_RANGE,
            )
            transforms[index] = fit_variance_transform(
                all_generated, all_recorded, settings.variance
            )
        for name in names:
            values[name][index] = corrections[name]
    variance_weights = {VARIANCE_WEIGHT_NAME: np.array(transforms)} if is_parametric else {}
    return replace(
        voice,
        inference=replace(voice.inference, **values),
        weights=voice.weights | variance_weights,
    )


def _generate_example(
    synthesizer: UtteranceSynthesizer, speaker_index: int, serialized_words: str
) -> TrainingExample:
    speaker = synthesizer.config.speakers[speaker_index]
    output = synthesizer.run_acoustic_model(
        deserialize_words(serialized_words), synthesizer.get_one_hot_speaker_weights(speaker)
    )
    return TrainingExample(
        speaker_index=speaker_index,
        tokens=output.tokens.ids,
        token_end_seconds=output.generation.token_end_times,
        frames=output.frames,
    )


def _list_phone_durations(examples: list[TrainingExample], is_pause: np.ndarray) -> np.ndarray:
    """Return the seconds of each token but pauses. `is_pause` is indexed by phone id."""
    return np.concatenate(
        [
            np.diff(example.token_end_seconds, prepend=0)[~is_pause[example.tokens[:, 0]]]
            for example in examples
        ]
    )


def _compute_duration_spread(durations: np.ndarray) -> float:
    return float(np.log(durations + _DURATION_OFFSET_SECONDS).std())


def _compute_f0_spread(frames: np.ndarray) -> float:
    """Compute the range of log F0 by quantiles, which ignore creak and pitch tracking errors."""
    log_f0 = frames[frames[:, VOICING] >= 0.5, LOG_F0]
    return float(np.ptp(np.quantile(log_f0, [0.15, 0.9]))) if len(log_f0) else 0.0


def _compute_clipped_ratio(
    numerator: float, denominator: float, limits: tuple[float, float]
) -> float:
    if not (numerator and denominator):
        return 1.0
    return round(float(np.clip(numerator / denominator, *limits)), 3)
