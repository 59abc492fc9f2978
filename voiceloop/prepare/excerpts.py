"""Reading many spans of a long recording in one pass."""

from collections.abc import Iterable, Iterator

import numpy as np

from voiceloop.audio.decoder import TimeSpan


def iter_excerpts(
    blocks: Iterator[np.ndarray], sample_rate: int, spans: Iterable[TimeSpan]
) -> Iterator[np.ndarray]:
    """Yield the samples of each of `spans` from `blocks` at `sample_rate`.

    The spans must be sorted by start time, and may overlap.
    """
    buffer, offset = np.zeros(0, np.float32), 0
    for span in spans:
        start, end = (round(seconds * sample_rate) for seconds in span)
        while True:
            skip_count = min(start - offset, len(buffer))
            buffer, offset = buffer[skip_count:], offset + skip_count
            if offset + len(buffer) >= end or (block := next(blocks, None)) is None:
                break
            buffer = np.concatenate([buffer, block])
        yield buffer[: end - start]
