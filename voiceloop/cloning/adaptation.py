"""Adapting a voice's post-net to a few seconds of a person's frames, in closed form.

The network speaks fixed sentences. Each recorded frame is matched to a generated frame of a similar
sound, and a regression from the post-net's activations to the differences changes its output layer.
Activations encode the phone and its context, so each sound gets its own correction.
"""

from dataclasses import dataclass

import numpy as np

from voiceloop.cloning.description import find_loud_frames
from voiceloop.cloning.path_search import compute_relative_distances, find_cheapest_path
from voiceloop.cloning.probe import OUTPUT_LAYER_NAME, ProbeSpeech
from voiceloop.cloning.regression import fit_ridge_regression
from voiceloop.synthesis.intonation import compute_pitch_centre
from voiceloop.vocoders.interpolation import smooth_frames
from voiceloop.vocoders.variance import fit_variance_transform
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.world_columns import CEPSTRUM, LOG_F0, VOICING

_MATCHED_COEFFICIENT_COUNT = 24  # finer ones show the speaker more than the phone
_DELTA_WEIGHT, _VOICING_WEIGHT = 2.0, 0.7
_RECORDING_SMOOTHING_FRAMES = 0.7  # generated frames are smoother than recorded ones
_MATCHING_PASSES = 3
_MATCHING_PENALTY, _FINAL_PENALTY, _SHRINKAGE_PENALTY = 300.0, 15.0, 0.3
# The fraction of each generated coefficient that is removed: the fine ones are another person's.
_SHRINKAGE = np.interp(np.arange(CEPSTRUM.stop), [2, 16], [0, 0.7]).astype(np.float32)
_PITCH_GAIN_RANGE = 1.0, 1.6


@dataclass(frozen=True, kw_only=True)
class SpeakerAdaptation:
    """What a voice stores for a cloned speaker, beside their embedding."""

    weight_deltas: dict[str, np.ndarray]
    variance_transform: np.ndarray
    pitch_gain: float
    pitch_centre: float


def fit_speaker_adaptation(
    voice_file: VoiceFile, probe: ProbeSpeech, recorded: np.ndarray
) -> SpeakerAdaptation:
    """Fit the changes that turn `voice_file`'s `probe` speech into the `recorded` WORLD frames."""
    deviation = np.array(voice_file.config.deviation, np.float32)
    generated, activations = probe.frames, probe.activations
    path, costs = _match_frames(probe, recorded, deviation)
    # Matching in reverse too gives a target to the sounds that the recording lacks.
    reverse_path = find_cheapest_path(np.ascontiguousarray(costs.T))
    sources = np.concatenate([path, np.arange(len(generated))])
    targets = np.concatenate([recorded, recorded[reverse_path]])
    weights = np.ones(len(sources), np.float32)
    weights[len(path) :] = len(recorded) / len(generated)
    removed = np.zeros_like(generated)
    removed[:, CEPSTRUM] = _SHRINKAGE * generated[:, CEPSTRUM]
    removal = fit_ridge_regression(activations, removed, _SHRINKAGE_PENALTY)
    addition = fit_ridge_regression(
        activations[sources], targets - (generated - removed)[sources], _FINAL_PENALTY, weights
    )
    matrix, offset = map(np.subtract, addition, removal, strict=True)
    # Matched frames do not share their intonation, so F0 gets only a shift and a gain.
    recorded_f0, generated_f0 = map(_compute_f0_quantiles, (recorded, generated))
    matrix[:, [VOICING, LOG_F0]] = offset[VOICING] = 0
    offset[LOG_F0] = recorded_f0[1] - generated_f0[1]
    adapted, is_speech = (
        (generated + offset + activations @ matrix)[path],
        find_loud_frames(recorded),
    )
    step_frames, scale = voice_file.model.frames_per_step, np.maximum(deviation, 1e-6)
    return SpeakerAdaptation(
        weight_deltas={
            f"{OUTPUT_LAYER_NAME}.weight": np.tile((matrix / scale).T, (step_frames, 1)),
            f"{OUTPUT_LAYER_NAME}.bias": np.tile(offset / scale, step_frames),
        },
        variance_transform=fit_variance_transform(adapted[is_speech], recorded[is_speech], 1.0),
        pitch_centre=compute_pitch_centre(generated + offset),
        pitch_gain=round(
            float(np.clip(np.ptp(recorded_f0) / (np.ptp(generated_f0) + 1e-6), *_PITCH_GAIN_RANGE)),
            3,
        ),
    )


def _match_frames(
    probe: ProbeSpeech, recorded: np.ndarray, deviation: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a frame index of `probe` for each `recorded` frame, and the costs of all pairs.

    Each pass moves the generated frames nearer to the person's, which improves the next match.
    """
    generated, activations = probe.frames, probe.activations
    recorded_mean, generated_mean = (x[find_loud_frames(x)].mean(0) for x in (recorded, generated))
    adapted = generated + recorded_mean - generated_mean
    adapted[:, VOICING] = generated[:, VOICING]
    rows = _compute_matching_features(
        smooth_frames(recorded, _RECORDING_SMOOTHING_FRAMES), deviation
    )
    for _ in range(_MATCHING_PASSES):
        costs = compute_relative_distances(rows, _compute_matching_features(adapted, deviation))
        path = find_cheapest_path(costs)
        matrix, offset = fit_ridge_regression(
            activations[path], recorded - generated[path], _MATCHING_PENALTY
        )
        adapted = generated + offset + activations @ matrix
    return path, costs


def _compute_matching_features(frames: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    count = _MATCHED_COEFFICIENT_COUNT
    cepstra = frames[:, :count] / np.sqrt(deviation[:count])
    deltas = np.gradient(smooth_frames(cepstra, 1.0), axis=0)
    voicing = frames[:, [VOICING]].clip(0, 1)
    return np.hstack([cepstra, _DELTA_WEIGHT * deltas, _VOICING_WEIGHT * voicing], dtype=np.float32)


def _compute_f0_quantiles(frames: np.ndarray) -> np.ndarray:
    """Return a low quantile of the voiced frames' log F0, its median and a high quantile."""
    is_voiced = frames[:, VOICING] >= min(0.5, frames[:, VOICING].max())
    return np.quantile(frames[is_voiced, LOG_F0], [0.15, 0.5, 0.9])
