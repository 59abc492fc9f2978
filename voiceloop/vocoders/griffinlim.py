"""Mel or linear frames to audio."""

from typing import ClassVar

import numpy as np

from voiceloop.runtime.errors import report_missing_extra
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.spectral_config import build_mel_filterbank, parse_spectral_config

_SILENCE_AMPLITUDE = 10 ** (-40 / 20)
_MAX_TRAILING_SECONDS = 0.8


class GriffinLimVocoder:
    """Estimates the phase of `voice_file`'s spectra iteratively."""

    frame_format: ClassVar[str] = "spectrum"
    needs_training: ClassVar[bool] = False

    def __init__(self, voice_file: VoiceFile) -> None:
        config = voice_file.config.features
        with report_missing_extra("pipeline", f"a {config.kind} voice"):
            from librosa import griffinlim
            from scipy.signal import lfilter
        self._griffinlim, self._lfilter = griffinlim, lfilter
        self._config, self._inference = config, voice_file.inference
        self._settings = parse_spectral_config(config)
        self._inverse_filterbank = None
        if bands := self._settings.bands:
            filterbank = build_mel_filterbank(bands, config.sample_rate, config.fft_size)
            self._inverse_filterbank = np.linalg.pinv(filterbank)

    def enhance_frames(self, frames: np.ndarray) -> np.ndarray:
        """Return a copy. Sharpening helps recorded frames too, so `vocode_frames` does it."""
        return frames.copy()

    def vocode_frames(self, frames: np.ndarray) -> np.ndarray:
        """Invert each step of the analysis. A `power` above 1 deepens the spectral valleys."""
        settings, inference = self._settings, self._inference
        padded = np.vstack([frames, frames[-1:]]).clip(0, 1)  # so that each frame gets a whole hop
        magnitudes = 10 ** (((1 - padded.T) * settings.floor_db + settings.reference_db) / 20)
        if self._inverse_filterbank is not None:
            magnitudes = np.maximum(self._inverse_filterbank @ magnitudes, 0)
        sharpened = magnitudes**inference.power
        sharpened *= np.linalg.norm(magnitudes) / np.linalg.norm(sharpened)
        # Another bit generator would change the audio of saved voices.
        rng = np.random.default_rng(np.random.RandomState(0))
        stft_arguments = settings.get_stft_arguments(self._config)
        signal = self._griffinlim(sharpened, n_iter=inference.iterations, rng=rng, **stft_arguments)
        samples = self._lfilter([1], [1, -settings.preemphasis], signal).astype(np.float32)
        return trim_trailing_silence(samples, self._config.sample_rate)


def trim_trailing_silence(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Cut `samples` at most 0.8 s after the last sound. Pauses before it are kept."""
    audible_indices = np.flatnonzero(np.abs(samples) > _SILENCE_AMPLITUDE)
    end = audible_indices.max(initial=0) + 1
    return samples[: end + round(_MAX_TRAILING_SECONDS * sample_rate)]
