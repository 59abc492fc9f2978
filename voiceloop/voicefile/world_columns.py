"""The layout of a WORLD frame's 63 columns."""

import numpy as np

INT16_FULL_SCALE = 32768  # the mel-cepstrum describes amplitude on a 16-bit scale

WORLD_COLUMN_COUNT = 63
CEPSTRUM = slice(0, 60)
VOICING = 60  # 1 or 0
LOG_F0 = 61  # interpolated through unvoiced frames
APERIODICITY = 62  # of the band at 3 kHz, in dB

UNVOICED_APERIODICITY_DB = -0.5  # a frame with a higher aperiodicity is unvoiced

_PASSBAND_EDGE = (
    0.8,
    0.93,
)  # fractions of a recording's bandwidth that its low-pass filter left intact
_FADE_HZ = 1600
_FADE_NEPERS = 3.5


def fade_above_bandwidth(
    log_amplitudes: np.ndarray, frequencies_hz: np.ndarray, bandwidth: float
) -> np.ndarray:
    """Replace `log_amplitudes` [..., frequencies] above `bandwidth` with a smooth roll-off.

    A discontinuity would cause ripple across a mel-cepstrum's whole spectrum.
    """
    low_hz, high_hz = (fraction * bandwidth for fraction in _PASSBAND_EDGE)
    edge_level = log_amplitudes[..., (frequencies_hz >= low_hz) & (frequencies_hz <= high_hz)].mean(
        -1, keepdims=True
    )
    attenuation = (1 - np.cos(np.pi * ((frequencies_hz - high_hz) / _FADE_HZ).clip(0, 1))) / 2
    return np.where(
        frequencies_hz > high_hz, edge_level - _FADE_NEPERS * attenuation, log_amplitudes
    )
