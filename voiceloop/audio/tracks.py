"""Choosing among a file's audio tracks, such as a screen recording's desktop and microphone."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voiceloop.audio.errors import UnusableAudioError

TRACK_SUFFIX = re.compile(r"\.track(\d+)$", re.IGNORECASE)  # of a stem, as in talk.track2.mkv
LEVEL_FRAME_RATE = 50
AMBIGUOUS_TRACKS_CATEGORY = "several audio tracks"

_SILENT_RMS = 1e-5  # a third of a 16-bit step
_MIN_ACTIVE_FRAMES = 15
_MIN_ACTIVE_RATIO = 3  # to the noise floor's RMS; hiss and hum vary less
_MAX_LAG_FRAMES = 10  # codecs differ in their delay
_MIN_DUPLICATE_CORRELATION = 0.97


def parse_track_index(path: Path, track_count: int) -> int | None:
    """Return the index of the track that the name of `path` selects, if it selects one."""
    if not (match := TRACK_SUFFIX.search(path.stem)):
        return None
    if not 1 <= int(match[1]) <= track_count:
        raise UnusableAudioError(
            f"no such track: {path.name} has {track_count} audio tracks; rename it with a "
            f"number from 1 to {track_count}"
        )
    return int(match[1]) - 1


def select_track(
    path: Path, levels: Sequence[np.ndarray], titles: Sequence[str], default_index: int
) -> int:
    """Return the index of the track to use, ignoring silent tracks and duplicates.

    Args:
        path: The file, for the error message.
        levels: Each track's RMS, at `LEVEL_FRAME_RATE`.
        titles: Each track's title, which may be empty.
        default_index: The track that is preferred among duplicates.

    Raises:
        UnusableAudioError: Several tracks hold different audio.
    """
    active_indices = [index for index, level in enumerate(levels) if _is_active(level)]
    if not active_indices:
        return int(np.argmax([level.sum() for level in levels]))
    selected = default_index if default_index in active_indices else active_indices[0]
    if all(_is_duplicate(levels[selected], levels[index]) for index in active_indices):
        return selected
    labels = (f"{i + 1} ({titles[i]})" if titles[i] else f"{i + 1}" for i in active_indices)
    names = (f"{path.stem}.track{index + 1}{path.suffix}" for index in active_indices)
    raise UnusableAudioError(
        f"{AMBIGUOUS_TRACKS_CATEGORY}: {path.name} has different audio in tracks "
        f"{' and '.join(labels)}; choose one by renaming the file to {' or '.join(names)}"
    )


def _is_active(level: np.ndarray) -> bool:
    """Return whether `level` varies like speech, and unlike silence or steady noise."""
    if len(level) < _MIN_ACTIVE_FRAMES:
        return False
    threshold = max(_MIN_ACTIVE_RATIO * np.quantile(level, 0.1), _SILENT_RMS)
    return bool(np.count_nonzero(level > threshold) >= _MIN_ACTIVE_FRAMES)


def _is_duplicate(first: np.ndarray, second: np.ndarray) -> bool:
    length = max(len(first), len(second)) + _MAX_LAG_FRAMES
    first, second = (np.pad(level, (0, length - len(level))) for level in (first, second))
    # Smoothing makes the comparison tolerate a lag of part of a frame.
    first, second = (np.convolve(level, np.ones(3)) for level in (first, second))
    return any(
        np.corrcoef(first, np.roll(second, lag))[0, 1] > _MIN_DUPLICATE_CORRELATION
        for lag in range(-_MAX_LAG_FRAMES, _MAX_LAG_FRAMES + 1)
    )
