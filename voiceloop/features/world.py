"""Audio to WORLD frames: 60 mel-cepstral coefficients, voicing, log F0 and band aperiodicity."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from voiceloop.audio.bandwidth import estimate_bandwidth
from voiceloop.features.aperiodicity import estimate_aperiodicity
from voiceloop.features.envelope import convert_to_mel_cepstra, estimate_mel_cepstra
from voiceloop.features.libraries import import_library
from voiceloop.features.pitch import PitchRange, estimate_pitch_range, track_pitch
from voiceloop.voicefile.config import FeatureConfig, parse_stored_settings
from voiceloop.voicefile.world_columns import (
    APERIODICITY,
    CEPSTRUM,
    INT16_FULL_SCALE,
    LOG_F0,
    UNVOICED_APERIODICITY_DB,
    VOICING,
    WORLD_COLUMN_COUNT,
)

_EXCITATION_SAMPLE_RATE = 16_000  # F0 and aperiodicity are estimated below 8 kHz
_UNVOICED_HZ = 200  # CheapTrick's own 500 would see only 6 ms of each hop


@dataclass(frozen=True, kw_only=True)
class WorldConfig:
    """The `world` params."""

    f0: Literal["praat", "dio", "harvest"] = "praat"


class WorldFeatures:
    """Extracts WORLD frames as `config` describes."""

    settings_type: ClassVar[type] = WorldConfig
    vocoders: ClassVar[tuple[str, ...]] = ("learned", "world")
    is_parametric: ClassVar[bool] = True
    frame_format: ClassVar[str] = "world"

    def __init__(self, config: FeatureConfig) -> None:
        self.config, self.column_count = config, WORLD_COLUMN_COUNT

    def extract_frames(
        self, samples: np.ndarray, pitch_range: PitchRange | None = None
    ) -> np.ndarray:
        # Imported here, because training must run with PyTorch and NumPy alone.
        from voiceloop.audio.resampling import resample_audio

        config = self.config
        method = parse_stored_settings(WorldConfig, config.settings, "config.features.settings").f0
        signal = samples.astype(np.float64) / INT16_FULL_SCALE
        downsampled = resample_audio(signal, config.sample_rate, _EXCITATION_SAMPLE_RATE)
        pitch_range = pitch_range or estimate_pitch_range([downsampled], _EXCITATION_SAMPLE_RATE)
        f0, times = track_pitch(
            downsampled, _EXCITATION_SAMPLE_RATE, config.hop_ms, method, pitch_range
        )
        frames = np.empty((len(f0), WORLD_COLUMN_COUNT), np.float32)
        bandwidth_hz = config.sample_rate / 2
        if config.sample_rate > _EXCITATION_SAMPLE_RATE:
            bandwidth_hz = estimate_bandwidth(signal, config.sample_rate)
        # Three periods must fit the FFT. CheapTrick would take a lower F0 for unvoiced.
        voiced, envelope_f0 = f0 > 0, np.maximum(f0, 3.02 * config.sample_rate / config.fft_size)
        if method == "praat":
            frames[:, APERIODICITY] = estimate_aperiodicity(
                downsampled, _EXCITATION_SAMPLE_RATE, f0, times
            )
            voiced &= frames[:, APERIODICITY] <= UNVOICED_APERIODICITY_DB
            frames[:, CEPSTRUM] = estimate_mel_cepstra(
                samples, np.where(voiced, envelope_f0, _UNVOICED_HZ), config, bandwidth_hz
            )
        else:
            pyworld = import_library("pyworld")
            aperiodicity = pyworld.d4c(downsampled, f0, times, _EXCITATION_SAMPLE_RATE)
            frames[:, APERIODICITY:] = pyworld.code_aperiodicity(
                aperiodicity, _EXCITATION_SAMPLE_RATE
            )
            powers = pyworld.cheaptrick(
                signal, envelope_f0 * voiced, times, config.sample_rate, fft_size=config.fft_size
            )
            frames[:, CEPSTRUM] = convert_to_mel_cepstra(
                np.log(powers * INT16_FULL_SCALE**2),
                config.sample_rate,
                config.warping,
                bandwidth_hz,
            )
        frames[:, VOICING] = voiced
        frames[:, LOG_F0] = np.log(pitch_range.floor * pitch_range.ceiling) / 2
        if voiced.any():
            frames[:, LOG_F0] = np.interp(times, times[voiced], np.log(f0[voiced]))
        return frames

    def get_cepstral_basis(self, count: int) -> np.ndarray:
        return np.eye(WORLD_COLUMN_COUNT, count, dtype=np.float32)

    def compute_loss_weights(self, deviation: np.ndarray, emphasis: float) -> np.ndarray:
        """Weight each cepstral coefficient by its `deviation` to the power `emphasis`.

        Standardising makes the high coefficients, mostly noise, count as much as the low ones.
        """
        weights = np.ones_like(deviation)
        weights[CEPSTRUM] = deviation[CEPSTRUM] ** emphasis
        return weights
