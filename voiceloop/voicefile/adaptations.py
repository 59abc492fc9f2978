"""Weight deltas that only fitted speakers use, so that fitting changes no other speaker."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.config import InferenceConfig
from voiceloop.voicefile.validation import ADAPTATION_PREFIX

AdaptationStrengths = tuple[tuple[int, float], ...]  # each active adaptation's number and weight


def compute_adaptation_strengths(
    inference: InferenceConfig, speaker_weights: np.ndarray
) -> AdaptationStrengths:
    """Sum `speaker_weights` for each adaptation that `inference` assigns to those speakers."""
    numbers = np.array(inference.adaptations or [0] * len(speaker_weights))
    # Not np.unique, which imports numpy.ma and so slows the start of `synth`.
    active_numbers = sorted(set(numbers[(numbers > 0) & (speaker_weights > 0)]))
    return tuple(
        (int(number), float(speaker_weights[numbers == number].sum())) for number in active_numbers
    )


def apply_adaptations(voice_file: VoiceFile, strengths: AdaptationStrengths) -> VoiceFile:
    """Return `voice_file` with its adaptations added to the weights, scaled by `strengths`."""
    weights = dict(voice_file.weights)
    for number, strength in strengths:
        for name, delta in voice_file.get_module_weights(f"{ADAPTATION_PREFIX}{number}").items():
            weights[name] = weights[name] + strength * delta.astype(np.float32)
    return replace(voice_file, weights=weights)


def encode_adaptation(number: int, deltas: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the weights that store `deltas` as adaptation `number`.

    Deltas are small, so float16 is precise enough. Those that round to zero are omitted.
    """
    rounded = {name: delta.astype(np.float16) for name, delta in deltas.items()}
    return {
        f"{ADAPTATION_PREFIX}{number}.{name}": delta
        for name, delta in rounded.items()
        if delta.any()
    }
