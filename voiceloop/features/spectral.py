"""Audio to mel or linear spectra, in decibels mapped to 0..1: the Tacotron front end."""

from typing import ClassVar

import numpy as np

from voiceloop.features.pitch import PitchRange
from voiceloop.runtime.settings import SettingsError
from voiceloop.voicefile.config import FeatureConfig
from voiceloop.voicefile.spectral_config import (
    MelConfig,
    SpectralConfig,
    build_mel_filterbank,
    parse_spectral_config,
)
from voiceloop.voicefile.world_columns import INT16_FULL_SCALE


class SpectralFeatures:
    """Extracts spectra as `config` describes. They are linear unless its settings have `bands`."""

    settings_type: ClassVar[type] = SpectralConfig
    vocoders: ClassVar[tuple[str, ...]] = ("griffinlim",)
    is_parametric: ClassVar[bool] = False
    frame_format: ClassVar[str] = "spectrum"

    def __init__(self, config: FeatureConfig) -> None:
        self.config, self._settings = config, parse_spectral_config(config)
        self._stft_arguments = self._settings.get_stft_arguments(config)
        if self._stft_arguments["win_length"] > config.fft_size:
            raise SettingsError(f"fft_size is {config.fft_size}, which is shorter than the window")
        self.column_count = self._settings.bands or config.fft_size // 2 + 1

    def extract_frames(
        self, samples: np.ndarray, pitch_range: PitchRange | None = None
    ) -> np.ndarray:
        import librosa  # not in the plain install

        config, settings = self.config, self._settings
        signal = samples.astype(np.float32) / INT16_FULL_SCALE
        signal[1:] -= settings.preemphasis * signal[:-1]
        magnitudes = np.abs(librosa.stft(signal, **self._stft_arguments))
        if settings.bands:
            filterbank = build_mel_filterbank(settings.bands, config.sample_rate, config.fft_size)
            magnitudes = filterbank @ magnitudes
        decibels = 20 * np.log10(np.maximum(magnitudes.T, 1e-10)) - settings.reference_db
        return (1 - decibels / settings.floor_db).clip(0, 1)

    def get_cepstral_basis(self, count: int) -> np.ndarray:
        column_count, orders = self.column_count, np.arange(count)
        cosines = np.cos(np.pi * np.outer(np.arange(column_count) + 0.5, orders) / column_count)
        # Cepstral coefficients shrink roughly in proportion to their order, which this equalises.
        return (cosines * (orders + 1) * 2**0.5 / column_count).astype(np.float32)

    def compute_loss_weights(self, deviation: np.ndarray, emphasis: float) -> np.ndarray:
        return deviation**emphasis


class MelFeatures(SpectralFeatures):
    """Spectra whose params default to 80 mel bands."""

    settings_type: ClassVar[type] = MelConfig
