"""A source-filter model: pulses and noise through each frame's filter, with a gain for each band.

After Agrawal et al., "Ultra-lightweight neural differential DSP vocoder" (arXiv 2401.10460). Bands
and times are the same at every sample rate, so one network serves them all.
"""

from collections.abc import Iterator
from functools import cache, partial
from types import ModuleType
from typing import NamedTuple

import numpy as np

from voiceloop.vocoders.cepstrum import (
    build_log_amplitude_basis,
)
from voiceloop.vocoders.fourier import Array, compute_rfft, invert_rfft, overlap_add
from voiceloop.vocoders.interpolation import interpolate_frames, iter_block_slices
from voiceloop.voicefile.cepstral_bases import build_spectrum_bases, warp_frequencies
from voiceloop.voicefile.config import FeatureConfig
from voiceloop.voicefile.world_columns import (
    CEPSTRUM,
    INT16_FULL_SCALE,
    LOG_F0,
    fade_above_bandwidth,
)

HOP_MS = 10  # of the frames that the network reads; the filters change twice as often
LEAD_MS = 10
BAND_COUNT = 64
NOISE_INPUT_COUNT = 8
_MAX_FREQUENCY_HZ = 12_000
# Spaced like the mel scale.
BAND_FREQUENCIES_HZ = (
    warp_frequencies(np.linspace(0, np.pi, BAND_COUNT), -0.6) * _MAX_FREQUENCY_HZ / np.pi
)

RESPONSE_STEP_COUNT = (
    6  # of 5 ms in a filter's response: one of lead, two of its window, and its ringing
)
_F0_RANGE_HZ = 35, 1200
_PULSE_HALF_WIDTH = 10  # samples
_NOISE_STEPS = 509


class FilterBases(NamedTuple):
    """Matrices from a cepstrum followed by gains, to the bins of a filter."""

    amplitude: Array  # as a logarithm
    phase: Array


class SourceFilter:
    """Computes the network's input and the excitation signals for frames of `config`."""

    def __init__(self, config: FeatureConfig) -> None:
        self._config, self.step_samples = config, config.sample_rate * HOP_MS // 2000
        fft_size = RESPONSE_STEP_COUNT * self.step_samples
        frequencies_hz = np.fft.rfftfreq(fft_size, 1 / config.sample_rate)
        bands = np.stack(
            [np.interp(frequencies_hz, BAND_FREQUENCIES_HZ, row) for row in np.eye(BAND_COUNT)]
        )
        causal_cepstra = (
            np.fft.irfft(bands)
            * np.r_[1, np.full(fft_size // 2 - 1, 2), 1, np.zeros(fft_size // 2 - 1)]
        )
        amplitude, phase = build_spectrum_bases(len(frequencies_hz), config.warping)
        self.bases = FilterBases(
            np.vstack([amplitude, bands], dtype=np.float32),
            np.vstack([phase, np.fft.rfft(causal_cepstra).imag], dtype=np.float32),
        )
        # In float32 the product's rounding follows the count of BLAS threads, and the network's
        # 8-bit arithmetic would magnify that.
        self._band_basis = build_log_amplitude_basis(BAND_FREQUENCIES_HZ, config).astype(np.float64)

    def compute_conditioning(self, frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the network's input: each band's level, the other three columns, and noise."""
        sample_rate = self._config.sample_rate
        levels = (
            frames[:, CEPSTRUM] @ self._band_basis - np.log(sample_rate / 2 / _MAX_FREQUENCY_HZ) / 2
        )
        if sample_rate / 2 < _MAX_FREQUENCY_HZ:
            levels = fade_above_bandwidth(levels, BAND_FREQUENCIES_HZ, sample_rate / 2)
        noise = rng.standard_normal((frames.shape[0], NOISE_INPUT_COUNT))
        return np.concatenate([levels, frames[:, CEPSTRUM.stop :], noise], 1, dtype=np.float32)

    def iter_source_blocks(
        self, frames: np.ndarray, rng: np.random.Generator, block_steps: int
    ) -> Iterator[list[np.ndarray]]:
        """Yield the cepstra, pulse spectra and noise spectra of each `block_steps` steps."""
        steps, step_samples = np.arange(2 * frames.shape[0], like=frames), self.step_samples
        cepstra = interpolate_frames(frames[:, CEPSTRUM], steps / 2)
        pulses = _split_windows(self.generate_pulse_train(frames[:, LOG_F0]), step_samples)
        noise_spectra = np.asarray(get_noise_spectra(step_samples), like=frames)
        noise_indices = (rng.integers(_NOISE_STEPS) + steps) % _NOISE_STEPS
        for block in iter_block_slices(steps, block_steps):
            yield [
                cepstra[block],
                _compute_spectra(pulses[block], step_samples),
                noise_spectra[noise_indices[block]],
            ]

    def generate_pulse_train(self, log_f0: np.ndarray) -> np.ndarray:
        """Return pulses of power 1 and mean 0 at `log_f0`, from a step before the first frame."""
        step_samples, sample_rate = self.step_samples, self._config.sample_rate
        create_range, frame_count = partial(np.arange, like=log_f0), log_f0.shape[0]
        step_count = 2 * frame_count + 1
        step_centres = create_range(step_count) / 2 - 0.25  # of the steps, in frames
        step_log_f0 = np.interp(step_centres, create_range(frame_count), log_f0)
        f0 = np.exp(step_log_f0.clip(*np.log(_F0_RANGE_HZ))) / sample_rate
        cycles = np.concatenate([[0.0], np.cumsum(f0 * step_samples)])
        pulse_positions = np.interp(
            create_range(0.5, cycles[-1]), cycles, create_range(step_count + 1) * step_samples
        )
        tap_indices = pulse_positions.astype(int)[:, None] + np.arange(
            1 - _PULSE_HALF_WIDTH, 1 + _PULSE_HALF_WIDTH
        )
        offsets = (tap_indices - pulse_positions[:, None]).astype(np.float32)
        taps = np.sinc(offsets) * np.cos(offsets * (np.pi / 2 / _PULSE_HALF_WIDTH)) ** 2
        pulse_train = np.bincount(
            tap_indices.clip(0, step_count * step_samples - 1).ravel(),
            taps.ravel(),
            step_count * step_samples,
        )
        f0 = f0.astype(np.float32)[:, None]
        return (
            (pulse_train.astype(np.float32).reshape(-1, step_samples) - f0) / np.sqrt(f0)
        ).ravel()


def _split_windows(signal: np.ndarray, step_samples: int) -> np.ndarray:
    steps = signal.reshape(-1, step_samples)
    return np.concatenate([steps[:-1], steps[1:]], 1)


def _compute_spectra(windows: np.ndarray, step_samples: int) -> np.ndarray:
    """Return [steps, 2, bins]: real and imaginary parts, whose gradients are cheaper apart."""
    windowed = windows * get_analysis_window(step_samples)
    return compute_rfft(
        windowed, 2 * step_samples, step_samples, RESPONSE_STEP_COUNT * step_samples
    )


@cache
def get_analysis_window(step_samples: int) -> np.ndarray:
    """Return a Hann window of two steps that undoes the FFT's norm and the cepstrum's scale."""
    return (
        np.hanning(2 * step_samples + 1)[:-1]
        * (RESPONSE_STEP_COUNT * step_samples / INT16_FULL_SCALE)
    ).astype(np.float32)


@cache
def get_noise_spectra(step_samples: int) -> np.ndarray:
    """Return the spectra of a loop of white noise, one for each `step_samples`."""
    noise = np.random.default_rng(0).standard_normal(_NOISE_STEPS * step_samples, np.float32)
    windows = _split_windows(np.concatenate([noise, noise[:step_samples]]), step_samples)
    return _compute_spectra(windows, step_samples)


def render_waveform(
    xp: ModuleType, bases: FilterBases, gains: Array, cepstra: Array, pulses: Array, noise: Array
) -> Array:
    """Return samples [batch, time] from log `gains` [batch, steps, 2, bands].

    `xp` is the arrays' library, and `cepstra`, `pulses` and `noise` are batches of source blocks.
    The samples start `LEAD_MS` before the first frame, and include the last filter's decay.
    """
    voiced, unvoiced = (xp.concatenate([cepstra, gains[:, :, index]], -1) for index in (0, 1))
    voiced_amplitude, unvoiced_amplitude = (
        xp.exp((coefficients @ bases.amplitude).clip(-30, 30))
        for coefficients in (voiced, unvoiced)
    )
    phase = voiced @ bases.phase
    real, imaginary = (
        pulses[:, :, index] * voiced_amplitude + noise[:, :, index] * unvoiced_amplitude
        for index in (0, 1)
    )
    cos, sin = xp.cos(phase), xp.sin(phase)
    fft_size = 2 * (bases.phase.shape[1] - 1)
    responses = invert_rfft(
        xp, real * cos - imaginary * sin, real * sin + imaginary * cos, fft_size
    )
    segments = responses.reshape(*responses.shape[:2], RESPONSE_STEP_COUNT, -1)
    return overlap_add(xp, segments, RESPONSE_STEP_COUNT)
