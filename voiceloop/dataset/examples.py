"""One split of a dataset on disk, readable with NumPy alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceloop.data.array_store import ShardedArrayStore, write_array_store

CONTEXT_TOKEN_COUNT = 7  # kept on each side of a cropped window


@dataclass(frozen=True)
class TrainingExample:
    """An utterance, or a window of one, as aligned tokens and frames."""

    speaker_index: int
    tokens: np.ndarray  # [tokens, 1 + marks]
    token_end_seconds: np.ndarray  # [tokens]
    frames: np.ndarray  # [time, columns], trimmed and not normalised
    key: str = ""  # of its recording, if it has one
    start_seconds: float = 0.0  # of the first token

    def select_speech_frames(self, is_pause: np.ndarray, hop_ms: int) -> np.ndarray:
        """Return the frames, `hop_ms` apart, outside pauses. `is_pause` is indexed by phone id."""
        frame_seconds = (np.arange(len(self.frames)) + 0.5) * hop_ms / 1000
        token_indices = np.searchsorted(self.token_end_seconds[:-1], frame_seconds)
        return self.frames[~is_pause[self.tokens[token_indices, 0]]]

    def crop_window(self, first_frame: int, frame_count: int, hop_ms: int) -> TrainingExample:
        """Return `frame_count` frames from `first_frame`, with their tokens and some context."""
        end_seconds = self.token_end_seconds - first_frame * hop_ms / 1000
        first_token, last_token = np.searchsorted(end_seconds, [0, frame_count * hop_ms / 1000])
        start = max(first_token - CONTEXT_TOKEN_COUNT, 0)
        stop = last_token + 1 + CONTEXT_TOKEN_COUNT
        return TrainingExample(
            speaker_index=self.speaker_index,
            tokens=self.tokens[start:stop],
            token_end_seconds=end_seconds[start:stop],
            frames=self.frames[first_frame : first_frame + frame_count],
            key=self.key,
            start_seconds=end_seconds[start - 1] if start else -first_frame * hop_ms / 1000,
        )


class ExampleStore:
    """The examples that `write_examples` wrote to `directory`, by row index or by key.

    `keep_mapped` is passed to each `ShardedArrayStore`.
    """

    def __init__(self, directory: Path, *, keep_mapped: bool = False) -> None:
        self._tokens, self._token_ends, self._frames = (
            ShardedArrayStore(directory / name, keep_mapped=keep_mapped)
            for name in ("tokens", "ends", "frames")
        )
        self.speaker_indices: np.ndarray = np.load(directory / "speakers.npy")
        self.frame_counts = self._frames.lengths

    def __len__(self) -> int:
        return len(self.speaker_indices)

    def __getitem__(self, key: int | str) -> TrainingExample:
        row = self._frames.get_row_index(key)
        return TrainingExample(
            speaker_index=int(self.speaker_indices[row]),
            tokens=self._tokens[row],
            token_end_seconds=self._token_ends[row],
            frames=self._frames[row],
            key=self._frames.keys[row],
        )


def write_examples(directory: Path, examples: Iterable[TrainingExample]) -> None:
    """Write `examples` to `directory`, for `ExampleStore`."""
    speaker_indices = []
    with (
        write_array_store(directory / "tokens") as token_store,
        write_array_store(directory / "ends") as token_end_store,
        write_array_store(directory / "frames") as frame_store,
    ):
        for example in examples:
            speaker_indices.append(example.speaker_index)
            token_store.append(example.tokens)
            token_end_store.append(example.token_end_seconds)
            frame_store.append(example.frames, example.key)
    np.save(directory / "speakers.npy", np.array(speaker_indices, np.int64))


def compute_frame_statistics(frame_arrays: Iterable[np.ndarray]) -> tuple[list[float], list[float]]:
    """Return the mean and the standard deviation of each column over all of `frame_arrays`."""
    frame_count, sums, squared_sums = 0, np.zeros(1), np.zeros(1)
    for frames in frame_arrays:
        frames = frames.astype(np.float64)
        frame_count += len(frames)
        sums = sums + frames.sum(0)
        squared_sums = squared_sums + (frames**2).sum(0)
    mean = sums / frame_count
    deviation = np.sqrt(np.maximum(squared_sums / frame_count - mean**2, 1e-8))
    return mean.astype(np.float32).tolist(), deviation.astype(np.float32).tolist()
