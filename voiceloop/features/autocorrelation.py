"""Boersma's F0 tracker (1993): peaks of the normalised autocorrelation, and a path through them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceloop.features.framing import BATCH_SAMPLES, FramedSignal, compute_power_spectra

_WINDOW_PERIODS = 3  # of the lowest F0
_CANDIDATE_COUNT = 8  # voiced ones in each frame
_OCTAVE_COST = 0.01  # for each octave under the ceiling, since multiples of a period match too
# Transition costs at a step of 10 ms.
_OCTAVE_JUMP_COST = 0.35
_VOICING_CHANGE_COST = 0.14
_SILENCE_RATIO = 0.04  # the silence threshold over the voicing threshold

# A reliable run of frames is strongly periodic, continuous and not quiet.
_RELIABLE_FRAME_COUNT = 5
_MIN_RELIABLE_STRENGTH = 0.6
_MAX_RELIABLE_STEP_OCTAVES = 0.15
_MIN_RELIABLE_AMPLITUDE = 0.1  # relative to the loud frames
# Costs for each octave above and below the contour of those runs. Creak does lie below it.
_CONTOUR_COSTS = 1.0, 0.3
_CONTOUR_TOLERANCE_OCTAVES = 0.1


def track_autocorrelation_peaks(
    samples: np.ndarray,
    sample_rate: int,
    step_ms: int,
    limits_hz: tuple[float, float],
    voicing_threshold: float,
    *,
    reject_outliers: bool = False,
) -> np.ndarray:
    """Return the F0 within `limits_hz` at every `step_ms` of `samples`, and 0 where unvoiced.

    A peak above `voicing_threshold` is voiced, unless its frame is nearly silent. In consonants
    and creak, a low threshold admits the ringing of a formant, an octave or two above F0. With
    `reject_outliers`, a second search prefers peaks near the first path's reliable runs.
    """
    floor, ceiling = limits_hz
    frame_count = len(samples) * 1000 // (sample_rate * step_ms) + 1
    if not len(samples) or not (peak_amplitude := np.abs(samples - samples.mean()).max()):
        return np.zeros(frame_count)
    max_lag = int(sample_rate / floor) + 1
    window = np.hanning(_WINDOW_PERIODS * max_lag).astype(np.float32)
    fft_size = -(-(len(window) + max_lag + 2) // 128) * 128
    window_correlation = _autocorrelate_frames(window[None], fft_size, max_lag)
    signal = FramedSignal(samples / peak_amplitude, len(window))
    # Candidate 0 is the unvoiced one.
    frequencies, strengths = np.zeros((2, frame_count, _CANDIDATE_COUNT + 1), np.float32)
    amplitudes, batch_size = np.zeros(frame_count), BATCH_SAMPLES // fft_size
    for start in range(0, frame_count, batch_size):
        indices = np.arange(start, min(start + batch_size, frame_count))
        frames = signal.read_frames(indices * (step_ms * sample_rate / 1000), len(window))
        frames -= frames[:, max_lag // 2 : -max_lag // 2].mean(1, keepdims=True)
        frames *= window
        correlations = _autocorrelate_frames(frames, fft_size, max_lag) / window_correlation
        frequencies[indices, 1:], strengths[indices, 1:] = _find_candidates(
            correlations, sample_rate, ceiling, voicing_threshold / 2
        )
        amplitudes[indices] = np.abs(frames[:, max_lag:-max_lag]).max(1)
    silence_amplitude = _SILENCE_RATIO * voicing_threshold / (1 + voicing_threshold)
    strengths[:, 0] = voicing_threshold + (2 - amplitudes / silence_amplitude).clip(0)
    octaves, rows = np.log2(np.maximum(frequencies, 1)), np.arange(frame_count)
    transition_costs = _compute_transition_costs(octaves) * (10 / step_ms)
    path = find_best_path(strengths, transition_costs)
    if reject_outliers:
        is_reliable = _find_reliable_frames(
            octaves[rows, path], strengths[rows, path] * (path > 0), amplitudes
        )
        if is_reliable.any():
            contour = np.interp(rows, rows[is_reliable], octaves[rows, path][is_reliable])
            deviations = octaves[:, 1:] - contour[:, None]
            for sign, cost in zip((1, -1), _CONTOUR_COSTS, strict=True):
                strengths[:, 1:] -= cost * (sign * deviations - _CONTOUR_TOLERANCE_OCTAVES).clip(0)
            path = find_best_path(strengths, transition_costs)
    return frequencies[rows, path].astype(np.float64)


def _find_reliable_frames(
    octaves: np.ndarray, strengths: np.ndarray, amplitudes: np.ndarray
) -> np.ndarray:
    is_loud = amplitudes > _MIN_RELIABLE_AMPLITUDE * np.quantile(amplitudes, 0.9)
    is_strong = is_loud & (strengths > _MIN_RELIABLE_STRENGTH)
    is_step_reliable = (
        is_strong[1:] & is_strong[:-1] & (np.abs(np.diff(octaves)) < _MAX_RELIABLE_STEP_OCTAVES)
    )
    step_count = _RELIABLE_FRAME_COUNT - 1
    is_run_start = sliding_window_view(np.pad(is_step_reliable, (0, step_count)), step_count).all(1)
    return np.convolve(is_run_start, np.ones(_RELIABLE_FRAME_COUNT))[: len(octaves)] > 0


def _autocorrelate_frames(frames: np.ndarray, fft_size: int, max_lag: int) -> np.ndarray:
    powers = compute_power_spectra(frames, fft_size).astype(np.complex64)
    correlations = np.fft.irfft(powers)[:, : max_lag + 2]
    return correlations / (correlations[:, :1] + 1e-30)


def _find_candidates(
    correlations: np.ndarray, sample_rate: int, ceiling: float, min_height: float
) -> np.ndarray:
    """Return the frequencies and strengths of the best peaks. Both are -inf for a missing one."""
    left, center, right = correlations[:, :-2], correlations[:, 1:-1], correlations[:, 2:]
    rows, columns = np.nonzero((center > left) & (center >= right) & (center > min_height))
    left, center, right = (correlations[rows, columns + offset] for offset in range(3))
    slopes = (right - left) / 2
    shifts = slopes / ((center - left) + (center - right))  # to the vertex of a parabola
    frequencies, heights = sample_rate / (columns + 1 + shifts), center + slopes * shifts / 2
    # A height above 1 comes from dividing by the window's correlation, and is no better a match.
    strengths = np.minimum(heights, 1 / heights) - _OCTAVE_COST * np.log2(ceiling / frequencies)
    strengths[frequencies >= ceiling] = -np.inf
    order = np.lexsort((-strengths, rows))
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    is_best = ranks < _CANDIDATE_COUNT
    candidates = np.full((2, len(correlations), _CANDIDATE_COUNT), -np.inf)
    candidates[:, rows[is_best], ranks[is_best]] = (
        frequencies[order[is_best]],
        strengths[order[is_best]],
    )
    return candidates


def _compute_transition_costs(octaves: np.ndarray) -> np.ndarray:
    costs = _OCTAVE_JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])
    costs[:, 0, 1:] = costs[:, 1:, 0] = _VOICING_CHANGE_COST
    return costs


def find_best_path(strengths: np.ndarray, transition_costs: np.ndarray) -> np.ndarray:
    """Return each frame's candidate on the path with the highest total, by Viterbi's algorithm.

    Args:
        strengths: [frames, candidates].
        transition_costs: [frames - 1, next candidate, previous candidate].
    """
    totals = strengths.copy()
    for previous, current, costs in zip(totals, totals[1:], transition_costs, strict=False):
        best = np.maximum.reduce(previous - costs, 1)
        current += best - best[0]  # so that float32 totals keep their precision
    path = [int(totals[-1].argmax())]
    for predecessors in (totals[:-1, None] - transition_costs).argmax(2)[::-1].tolist():
        path.append(predecessors[path[-1]])
    return np.array(path[::-1])
