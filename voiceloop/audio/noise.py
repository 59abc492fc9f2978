"""Estimating the signal-to-noise ratio (SNR) of speech."""

from statistics import median

import numpy as np

# docs/corpora.md has what clean and noisy speech measure against these limits.
_MIN_MEDIAN_SNR_DB = 30
_MIN_CLIP_SNR_DB = 25  # one clip's estimate varies more than the median of many
_MASKING_SNR_DB = 22

_FRAME_SECONDS = 0.025
# Rumble below the first edge is hardly heard, and not every recording goes past the last.
_BAND_EDGES_HZ = (160, 600, 1200, 2400, 4000, 8000)


def find_noisy_clips(snr_db: dict[str, float]) -> list[str]:
    """Return the names of the noisy clips in `snr_db`, which holds one speaker's SNRs by name."""
    threshold_db = (
        _MIN_MEDIAN_SNR_DB if median(snr_db.values()) < _MIN_MEDIAN_SNR_DB else _MIN_CLIP_SNR_DB
    )
    return [name for name, ratio in snr_db.items() if ratio < threshold_db]


def compute_noise_severity(snr_db: float) -> float:
    """Map `snr_db` to 0 for a clean clip, up to 1 where noise masks most weak sounds."""
    return float(np.interp(snr_db, [_MASKING_SNR_DB, _MIN_MEDIAN_SNR_DB], [1, 0]))


def estimate_snr_db(samples: np.ndarray, sample_rate: int) -> float:
    """Return the mean power of `samples` over their noise floor: each band's quietest tenth.

    Bands fall quiet at different times, so the clip needs no pauses. As noise has its own quiet
    moments, this reads some 6 dB above the ratio at which a noise was mixed in.
    """
    frame_length = round(_FRAME_SECONDS * sample_rate)
    frames = (
        samples[: len(samples) // frame_length * frame_length]
        .reshape(-1, frame_length)
        .astype(np.float32)
    )
    frames = frames[frames.any(axis=1)]  # digital silence would bias the noise floor
    if not len(frames):
        return 0.0
    *start_bins, end_bin = (round(hertz * _FRAME_SECONDS) for hertz in _BAND_EDGES_HZ)
    spectra = np.fft.rfft(frames * np.hanning(frame_length).astype(np.float32))[:, :end_bin]
    band_power = (
        np.sort(np.add.reduceat(np.square(np.abs(spectra)), start_bins, axis=1), axis=0) + 1e-12
    )
    noise_floor = band_power[: max(len(band_power) // 10, 1)]
    return float(10 * np.log10(band_power.mean() / noise_floor.mean()))
