"""Speech mixed with synthetic noise, as the power in the denoiser's bands."""

import numpy as np
from scipy.signal import lfilter

from voiceloop.audio.denoise import BAND_CENTERS_HZ, build_filterbank, compute_stft
from voiceloop.audio.noise import estimate_snr_db
from voiceloop.audio.resampling import resample_audio
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.dataset.utterances import select_first_seconds

_FRAME_COUNT = 256  # of a mixture
_SAMPLE_RATE = 24_000
_SECONDS_PER_SPEAKER = 300
_MIN_CLEAN_SNR_DB = 34
_SPEED_RANGE = 0.87, 1.15  # simulates other speakers' pitch and vocal tracts
_SNR_RANGE_DB = 3, 30
_BAND_OCTAVES = np.log2(BAND_CENTERS_HZ.clip(40) / 1000)  # relative to 1 kHz


class NoiseMixtureSampler:
    """Mixes the clean recordings of `corpus` with noise that is drawn from `random`."""

    def __init__(self, corpus: StoredCorpus, random: np.random.Generator) -> None:
        self._random, filterbank, clip_powers = random, build_filterbank(_SAMPLE_RATE), []
        table = corpus.table.sort_values(["speaker", "digest"])
        for key, sample_rate in select_first_seconds(
            table, _SECONDS_PER_SPEAKER
        ).sample_rate.items():
            samples = corpus.read_samples(key, sample_rate)
            if estimate_snr_db(samples, sample_rate) >= _MIN_CLEAN_SNR_DB:
                perturbed_rate = round(sample_rate * random.uniform(*_SPEED_RANGE), -2)
                resampled = resample_audio(samples, perturbed_rate, _SAMPLE_RATE)
                clip_powers.append(np.abs(compute_stft(resampled, _SAMPLE_RATE)) ** 2 @ filterbank)
        self._speech_power = np.concatenate(clip_powers)
        # Two white noises give the variation of a band's power, and two signals' interference.
        first, second = (
            compute_stft(random.standard_normal(60 * _SAMPLE_RATE), _SAMPLE_RATE) for _ in range(2)
        )
        first_power, second_power = (np.abs(stft) ** 2 @ filterbank for stft in (first, second))
        cross_power = (first * second.conj()).real @ filterbank
        self._phase_cosines = cross_power / np.sqrt(first_power * second_power)
        self._band_widths = first_power.mean(0)
        self._white_power = first_power / self._band_widths

    def sample_pair(self) -> tuple[np.ndarray, np.ndarray]:
        """Draw a mixture and its speech alone, each [frames, bands]."""
        random = self._random
        speech = _normalize_power(self._sample_speech() * self._sample_envelope(0.25, 0.7))
        probabilities = {
            self._sample_stationary_noise: 0.5,
            self._sample_impulse_noise: 0.35,
            self._sample_tonal_noise: 0.2,
            self._sample_babble_noise: 0.3,
        }
        noise = _normalize_power(self._sample_stationary_noise())
        for sample_noise, probability in probabilities.items():
            if random.random() < probability:
                noise = noise + _normalize_power(sample_noise()) * 10 ** random.uniform(-1, 0.7)
        frame_slice = self._sample_frame_slice(self._white_power)
        noise_gain = 10 ** (-random.uniform(*_SNR_RANGE_DB) / 10)
        noise = _normalize_power(noise) * self._white_power[frame_slice] * noise_gain
        interference = 2 * np.sqrt(speech * noise) * self._phase_cosines[frame_slice]
        mixture = np.abs(speech + noise + interference)
        cutoffs_hz = [12_000, 8_000, random.uniform(3_500, 12_000)]
        relative_frequencies = BAND_CENTERS_HZ / random.choice(cutoffs_hz, p=[0.55, 0.3, 0.15])
        low_pass = np.interp(relative_frequencies, [random.uniform(0.9, 1), 1.01], [1, 0]) ** 4
        return (mixture * low_pass).astype(np.float32), (speech * low_pass).astype(np.float32)

    def _sample_frame_slice(self, frames: np.ndarray) -> slice:
        start = self._random.integers(len(frames) - _FRAME_COUNT)
        return slice(start, start + _FRAME_COUNT)

    def _sample_speech(self) -> np.ndarray:
        return self._speech_power[self._sample_frame_slice(self._speech_power)]

    def _sample_curve(self, length: int, knot_count: int | np.integer) -> np.ndarray:
        positions = np.linspace(0, knot_count - 1, length)
        return np.interp(positions, np.arange(knot_count), self._random.standard_normal(knot_count))

    def _sample_envelope(self, tilt_deviation: float, ripple_deviation: float) -> np.ndarray:
        ripple = self._sample_curve(len(BAND_CENTERS_HZ), self._random.integers(3, 20))
        tilt = tilt_deviation * self._random.normal() * _BAND_OCTAVES
        return np.exp(tilt + ripple_deviation * ripple, dtype=np.float32)

    def _sample_stationary_noise(self) -> np.ndarray:
        """Draw hiss, a fan or traffic: pink on average, with slow changes of level."""
        random = self._random
        levels = self._sample_curve(_FRAME_COUNT, random.integers(2, 30)) * random.exponential(0.3)
        envelope = (
            self._sample_envelope(0.6, 1.0) * self._band_widths * 2 ** -_BAND_OCTAVES.clip(-2)
        )
        return np.outer(np.exp(levels), envelope).astype(np.float32)

    def _sample_impulse_noise(self) -> np.ndarray:
        """Draw drips, clicks or clatter, from several sources with their own spectra."""
        random = self._random
        envelopes = [
            _normalize_power(self._sample_envelope(0.5, 1.5) * self._band_widths) for _ in range(8)
        ]
        onsets = random.random((_FRAME_COUNT, len(envelopes))) < 10 ** random.uniform(-3, -1)
        impulses = onsets * random.lognormal(0, 1.5, onsets.shape)
        responses = lfilter([0.3, 1, 0.3], [1, -random.uniform(0, 0.85)], impulses, axis=0)
        return (responses @ np.array(envelopes)).astype(np.float32)

    def _sample_tonal_noise(self) -> np.ndarray:
        """Draw a hum or a whine."""
        is_peak = self._random.random(len(BAND_CENTERS_HZ)) < 0.04
        peaks = is_peak * self._sample_envelope(0.7, 1.5)
        return np.convolve(peaks, [0.25, 1, 0.25], "same").astype(np.float32)[None]

    def _sample_babble_noise(self) -> np.ndarray:
        """Draw several speakers, with reverberation."""
        babble = sum(self._sample_speech() for _ in range(self._random.integers(3, 12)))
        reverberant = lfilter([1], [1, -self._random.uniform(0.5, 0.9)], babble, axis=0)
        return (reverberant * self._sample_envelope(0.3, 0.7)).astype(np.float32)


def _normalize_power(power: np.ndarray) -> np.ndarray:
    return power / (power.mean() + 1e-20)
