from itertools import pairwise

import numpy as np
import pytest

from voiceloop.prepare.excerpts import iter_excerpts
from voiceloop.prepare.voice_activity import find_phrases


@pytest.mark.parametrize("seed", range(10))
def test_excerpts_equal_slices_for_any_block_sizes(seed):
    generator, samples = np.random.default_rng(seed), np.arange(1000, dtype=np.float32)
    blocks = np.split(samples, np.sort(generator.integers(0, 1000, 20)))
    starts = np.sort(generator.integers(0, 1100, 12))
    spans = [(start, start + generator.integers(1, 200)) for start in starts]
    for (start, end), excerpt in zip(spans, iter_excerpts(iter(blocks), 1, spans), strict=True):
        assert np.array_equal(excerpt, samples[start:end])


@pytest.mark.parametrize("seed", range(10))
def test_phrases_cover_speech_once_and_are_short(seed):
    generator = np.random.default_rng(seed)
    lengths = np.c_[generator.integers(0, 30, 20), generator.integers(5, 1200, 20)].ravel()
    probabilities = np.repeat(np.arange(40) % 2, lengths).astype(float)
    spans = find_phrases(probabilities, generator.random(len(probabilities)) + probabilities)
    assert all(0 < end - start < 15 for start, end in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    times = (np.flatnonzero(probabilities) + 0.5) * 0.032
    assert sum(((start < times) & (times < end)).sum() for start, end in spans) == len(times)
