"""WORLD frames to audio: a pulse for each pitch period and noise, through the frame's filter.

This is WORLD's model. A mel-cepstrum is already the logarithm of a minimum-phase filter, so all
the filters are one matrix product, where pyworld spends several transforms on each pulse.
"""

from functools import cache
from typing import Any, ClassVar

import numpy as np

from voiceloop.vocoders.enhancement import enhance_world_frames
from voiceloop.vocoders.fourier import Array, invert_rfft, overlap_add
from voiceloop.vocoders.interpolation import interpolate_frames, iter_block_slices
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.cepstral_bases import build_spectrum_bases
from voiceloop.voicefile.tracing.array import is_symbolic
from voiceloop.voicefile.world_columns import (
    APERIODICITY,
    CEPSTRUM,
    INT16_FULL_SCALE,
    LOG_F0,
    UNVOICED_APERIODICITY_DB,
    VOICING,
)

_F0_RANGE_HZ = 40, 1600
_RESPONSE_MS = 32  # of a filter
_LEAD_MS = 1.5  # of that comes before the pulse, which rings both ways between two samples
_NOISE_HOP_MS = 5
_BLOCK_SIZE = 256  # filters at a time, which stay in the processor's cache


class WorldVocoder:
    """Synthesizes `voice_file`'s frames by signal processing alone."""

    frame_format: ClassVar[str] = "world"
    needs_training: ClassVar[bool] = False

    def __init__(self, voice_file: VoiceFile) -> None:
        config = voice_file.config.features
        self._config, self._inference = config, voice_file.inference
        self._response_samples, self._lead_samples, self._noise_hop = (
            round(duration_ms * config.sample_rate / 1000)
            for duration_ms in (_RESPONSE_MS, _LEAD_MS, _NOISE_HOP_MS)
        )
        self._angles = np.linspace(0, np.pi, self._response_samples // 2 + 1, dtype=np.float32)
        frequencies_hz = np.linspace(0, config.sample_rate / 2, len(self._angles))
        # WORLD's aperiodicity is -60 dB at 0 Hz, the coded value at 3 kHz and 0 dB from 8 kHz.
        decibels = [
            np.interp(frequencies_hz, [0, 3000, 8000], anchors_db)
            for anchors_db in ([-60, 0, 0], [0, 1, 0])
        ]
        self._noise_ratio_basis = (np.array(decibels) * np.log(10) / 20).astype(np.float32)
        self._amplitude_basis, self._phase_basis = build_spectrum_bases(
            len(frequencies_hz), config.warping
        )
        window = np.hanning(self._response_samples)
        self._mean_remover = (window / window.sum()).astype(np.float32)

    def enhance_frames(self, frames: np.ndarray) -> np.ndarray:
        return enhance_world_frames(frames, self._config, self._inference)

    def vocode_frames(self, frames: np.ndarray) -> np.ndarray:
        frames, sample_count = frames.astype(np.float32), frames.shape[0] * self._config.hop_samples
        samples = self._synthesize_noise(frames)
        self._add_pulses(frames, samples)
        return samples[self._noise_hop :][:sample_count] / INT16_FULL_SCALE

    def trace_samples(self, frames: Array, rng: Any) -> Array:
        """Record `vocode_frames` of symbolic `frames`. Its noise is constant: `rng` is unused."""
        return self.vocode_frames(frames)

    def _compute_log_noise_ratio(self, frames: np.ndarray) -> np.ndarray:
        """Return the log of the noise's fraction of the amplitude, at each frequency."""
        voiced = _get_voiced_mask(frames).astype(np.float32)
        return np.stack([voiced, voiced * frames[:, APERIODICITY]], 1) @ self._noise_ratio_basis

    def _synthesize_noise(self, frames: np.ndarray) -> np.ndarray:
        """Return noise from one noise hop before `frames` to the end of the last response."""
        hop_samples, step_samples = self._config.hop_samples, self._noise_hop
        segment_count = self._response_samples // step_samples
        steps = np.arange(frames.shape[0] * hop_samples // step_samples + 1, like=frames)
        step_frames = interpolate_frames(frames, steps * step_samples / hop_samples)
        noise_spectra = np.asarray(
            _build_noise_spectra(step_samples, self._response_samples), like=frames
        )
        sample_count = (steps.shape[0] + segment_count + 1) * step_samples
        samples = np.zeros_like(np.arange(sample_count, like=frames), np.float32)
        for block in iter_block_slices(steps, _BLOCK_SIZE):
            cepstra = step_frames[block, CEPSTRUM]
            gains = _apply_clipped_exp(
                cepstra @ self._amplitude_basis + self._compute_log_noise_ratio(step_frames[block])
            )
            phases = cepstra @ self._phase_basis
            real, imaginary = gains * np.cos(phases), gains * np.sin(phases)
            noise = noise_spectra.take(steps[block], 0, mode="wrap")
            responses = invert_rfft(
                np,
                real * noise[:, 0] - imaginary * noise[:, 1],
                real * noise[:, 1] + imaginary * noise[:, 0],
                self._response_samples,
            )
            segments = responses[:, : segment_count * step_samples].reshape(
                1, -1, segment_count, step_samples
            )
            stop = (block.stop + segment_count - 1) * step_samples
            samples[block.start * step_samples : stop] += overlap_add(np, segments, segment_count)[
                0
            ]
        return samples

    def _add_pulses(self, frames: np.ndarray, samples: np.ndarray) -> None:
        hop_samples, frame_count = self._config.hop_samples, frames.shape[0]
        f0 = np.exp(frames[:, LOG_F0].clip(*np.log(_F0_RANGE_HZ)))
        cycles_per_hop = (f0 + np.concatenate([f0[1:], f0[-1:]])) * (
            hop_samples / self._config.sample_rate / 2
        )
        cycles = np.concatenate([[0.0], np.cumsum(cycles_per_hop, dtype=np.float64)])
        positions = np.interp(
            np.arange(cycles[-1], like=frames), cycles, np.arange(frame_count + 1, like=frames)
        )
        pulse_frames = interpolate_frames(frames, positions)
        is_voiced = _get_voiced_mask(pulse_frames)
        pulse_frames, positions = pulse_frames[is_voiced], positions[is_voiced]
        whole_samples = (positions * hop_samples).astype(int)
        frame_indices = np.minimum(positions.astype(int), frame_count - 1)
        periods = (hop_samples / cycles_per_hop[frame_indices]).astype(np.float32)
        delays = (self._lead_samples + (positions * hop_samples - whole_samples)).astype(np.float32)
        starts = whole_samples + (self._noise_hop - self._lead_samples)
        for block in iter_block_slices(starts, _BLOCK_SIZE):
            responses = self._compute_pulse_responses(
                pulse_frames[block], periods[block], delays[block]
            )
            if is_symbolic(samples):
                indices = starts[block, None] + np.arange(self._response_samples)
                samples += np.bincount(indices.ravel(), responses.ravel(), samples.shape[0])
            else:
                for start, response in zip(starts[block].tolist(), responses, strict=True):
                    samples[start : start + self._response_samples] += response

    def _compute_pulse_responses(
        self, frames: np.ndarray, periods: np.ndarray, delays: np.ndarray
    ) -> np.ndarray:
        """Return each pulse's filtered response. `periods` and `delays` are in samples."""
        gains = np.sqrt(1 - _apply_clipped_exp(2 * self._compute_log_noise_ratio(frames), 0))
        gains *= np.sqrt(periods)[:, None]
        gains *= _apply_clipped_exp(frames[:, CEPSTRUM] @ self._amplitude_basis)
        phases = frames[:, CEPSTRUM] @ self._phase_basis
        phases -= delays[:, None] * self._angles
        responses = invert_rfft(
            np, gains * np.cos(phases), gains * np.sin(phases), self._response_samples
        )
        responses -= responses.sum(1, keepdims=True) * self._mean_remover
        return responses


def _apply_clipped_exp(exponents: np.ndarray, max_exponent: float = 30) -> np.ndarray:
    """Exponentiate without overflow."""
    return np.exp(exponents.clip(-30, max_exponent))


def _get_voiced_mask(frames: np.ndarray) -> np.ndarray:
    return (frames[:, VOICING] >= 0.5) & (frames[:, APERIODICITY] <= UNVOICED_APERIODICITY_DB)


@cache
def _build_noise_spectra(hop_samples: int, fft_size: int) -> np.ndarray:
    """Return spectra [steps, 2, bins] of noise that overlap-adds to white noise of power 1."""
    window = np.sin(np.pi * (np.arange(2 * hop_samples) + 0.5) / (2 * hop_samples))
    noise = np.random.default_rng(0).standard_normal((1021, len(window))) * window
    spectra = np.fft.rfft(noise.astype(np.float32), fft_size)
    return np.stack([spectra.real, spectra.imag], 1)
