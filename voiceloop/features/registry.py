"""The kinds of features by name. Each defines its analysis, its columns and its loss weights."""

from typing import ClassVar, Protocol

import numpy as np

from voiceloop.features.pitch import PitchRange
from voiceloop.runtime.registry import Registry
from voiceloop.voicefile.config import FeatureConfig


class FeatureExtractor(Protocol):
    """Converts audio to frames. Its constructor raises `SettingsError` for an invalid `config`."""

    settings_type: ClassVar[type]  # the dataclass of its section of params
    vocoders: ClassVar[tuple[str, ...]]  # its defaults, the best first; the last needs no training
    is_parametric: ClassVar[bool]  # whether frames have WORLD's mel-cepstrum and F0 columns
    frame_format: ClassVar[str]  # any vocoder that declares the same format can read the frames
    config: FeatureConfig
    column_count: int

    def __init__(self, config: FeatureConfig) -> None: ...

    def extract_frames(
        self, samples: np.ndarray, pitch_range: PitchRange | None = None
    ) -> np.ndarray:
        """Return the frames [time, columns] of int16 `samples`. Frame n is centred on n hops.

        `pitch_range` is the speaker's. Without it, F0 tracking estimates one from `samples`.
        """

    def get_cepstral_basis(self, count: int) -> np.ndarray:
        """Return the matrix from frames to `count` coefficients of the spectral envelope."""

    def compute_loss_weights(self, deviation: np.ndarray, emphasis: float) -> np.ndarray:
        """Return each standardised column's weight, from its `deviation` and an exponent."""


FEATURES = Registry[type[FeatureExtractor]](
    "features",
    {
        "world": "voiceloop.features.world:WorldFeatures",
        "mel": "voiceloop.features.spectral:MelFeatures",
        "linear": "voiceloop.features.spectral:SpectralFeatures",
    },
)


def create_feature_extractor(config: FeatureConfig) -> FeatureExtractor:
    """Create the extractor of `config.kind`."""
    return FEATURES[config.kind](config)
