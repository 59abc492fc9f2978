"""The speaker embedding of a model with `described_speakers`: statistics of the person's speech.

Training never changes these embeddings, so the network learns to speak as any person whom one
describes. Saved voices depend on the order and the scale of the values.
"""

from collections.abc import Iterable

import numpy as np

from voiceloop.speaker_encoder.encoder import SpeakerEncoder
from voiceloop.speaker_encoder.frontend import compute_band_powers
from voiceloop.voicefile.config import VoiceConfig

_SPEECH_RANGE_NEPERS = 2.3  # 20 dB under the loud frames
# With these, each part's values have a deviation of about 0.5 between speakers.
_VECTOR_SCALE, _LOG_DEVIATION_SCALE = 4.0, 2.5
_MIN_DEVIATION = 0.1  # of a standardized column; voicing can be constant


def describe_speech(
    *,
    frames: np.ndarray,
    clips: Iterable[np.ndarray],
    sample_rate: int,
    encoder: SpeakerEncoder,
    config: VoiceConfig,
    width: int,
) -> np.ndarray:
    """Return each column's mean, the speaker vector, and each column's log deviation.

    Args:
        frames: WORLD frames of one person, in their natural units.
        clips: Mono recordings of that person at `sample_rate`.
        sample_rate: In hertz.
        encoder: Gives the speaker vector.
        config: Standardizes `frames`.
        width: The result is truncated to this length, or padded with zeros.
    """
    standardized = (frames[find_loud_frames(frames)] - config.mean) / config.deviation
    vector = encoder.encode_band_powers(compute_band_powers(clip, sample_rate) for clip in clips)
    log_deviations = np.log(np.maximum(standardized.std(0), _MIN_DEVIATION))
    parts = standardized.mean(0), _VECTOR_SCALE * vector, _LOG_DEVIATION_SCALE * log_deviations
    return np.concatenate([*parts, np.zeros(width)], dtype=np.float32)[:width]


def find_loud_frames(frames: np.ndarray) -> np.ndarray:
    """Return a mask of the WORLD `frames` whose level is that of speech."""
    return frames[:, 0] > np.quantile(frames[:, 0], 0.9) - _SPEECH_RANGE_NEPERS
