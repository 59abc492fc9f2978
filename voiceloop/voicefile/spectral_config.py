"""The settings and the mel filterbank that spectral analysis and Griffin-Lim share."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from voiceloop.voicefile.config import FeatureConfig, parse_stored_settings

_BandCount = Annotated[int, Meta(ge=20, le=160)]


@dataclass(frozen=True, kw_only=True)
class SpectralConfig:
    """The settings of linear or mel spectra."""

    bands: _BandCount | None = None  # of the mel filterbank; None keeps the linear bins
    window_ms: Annotated[int, Meta(ge=25, le=64)] = 50
    preemphasis: Annotated[float, Meta(ge=0, lt=1)] = 0.97
    reference_db: Annotated[float, Meta(ge=-100, le=100)] = 20.0
    floor_db: Annotated[float, Meta(ge=-1000, lt=0)] = -100.0

    def get_stft_arguments(self, config: FeatureConfig) -> dict[str, Any]:
        """Return librosa's framing arguments for `config`."""
        return {
            "n_fft": config.fft_size,
            "hop_length": config.hop_samples,
            "win_length": self.window_ms * config.sample_rate // 1000,
        }


@dataclass(frozen=True, kw_only=True)
class MelConfig(SpectralConfig):
    """The same, with the defaults of the `mel` params."""

    bands: _BandCount | None = 80


def parse_spectral_config(config: FeatureConfig) -> SpectralConfig:
    """Validate and return `config.settings`."""
    return parse_stored_settings(SpectralConfig, config.settings, "config.features.settings")


@cache
def build_mel_filterbank(bands: int, sample_rate: int, fft_size: int) -> np.ndarray:
    """Return the weights [bands, bins]."""
    import librosa  # not in the plain install

    return librosa.filters.mel(sr=sample_rate, n_fft=fft_size, n_mels=bands)
