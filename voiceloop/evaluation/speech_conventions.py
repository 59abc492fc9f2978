"""What the pretrained speech models expect and write. This module imports no model."""

import numpy as np

SAMPLE_RATE = 16_000
UNSPACED_ISO_CODES = ("zh", "ja", "th", "lo", "my", "yue")  # Whisper writes these without spaces


def normalize_level(samples: np.ndarray) -> np.ndarray:
    """Scale `samples` to an ordinary level, by 30 dB at most. The models miss quiet speech."""
    return samples * np.float32(min(0.05 / (samples.std() + 1e-9), 30))
