from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.align.search import PATH_SEARCHES, find_phone_spans

pytestmark = pytest.mark.parametrize("search_name", PATH_SEARCHES)


def make_scores(labels, class_count, seed=0):
    """Make random log-probabilities in which each frame's label is by far the likeliest."""
    logits = np.random.default_rng(seed).random((len(labels), class_count))
    logits[np.arange(len(labels)), labels] = 5
    return logits - np.logaddexp.reduce(logits, 1, keepdims=True)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=25), st.integers(0, 99))
def test_known_path_is_recovered(search_name, durations, seed):
    scores = make_scores(np.repeat(range(len(durations)), durations), len(durations), seed)
    assert PATH_SEARCHES[search_name](scores).tolist() == np.cumsum([0, *durations[:-1]]).tolist()


@given(st.integers(1, 5), st.integers(0, 5), st.integers(0, 99))
def test_path_is_optimal_and_gives_every_phone_frame(search_name, phone_count, extra_frames, seed):
    frame_count = phone_count + extra_frames
    scores = -np.random.default_rng(seed).exponential(3, (frame_count, phone_count))
    rewards = scores if search_name == "mas" else np.exp(scores)

    def sum_rewards(starts):
        phones = np.repeat(range(phone_count), np.diff([*starts, frame_count]))
        return rewards[range(frame_count), phones].sum()

    starts = PATH_SEARCHES[search_name](scores)
    assert starts[0] == 0 and (np.diff([*starts, frame_count]) > 0).all()
    all_boundaries = combinations(range(1, frame_count), phone_count - 1)
    optimum = max(sum_rewards([0, *boundaries]) for boundaries in all_boundaries)
    assert sum_rewards(starts) == pytest.approx(optimum)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("__aab___ccc_", [[2, 4], [4, 5], [8, 11]]),
        ("abbcc", [[0, 1], [1, 3], [3, 5]]),
        ("abc", [[0, 1], [1, 2], [2, 3]]),
    ],
)
def test_spans_exclude_pauses_between_words(search_name, labels, expected):
    scores = make_scores(["abc_".index(label) for label in labels], 4)
    search = PATH_SEARCHES[search_name]
    spans = find_phone_spans(scores[:, :3], scores[:, 3], np.array([1, 2]), search)
    assert spans.tolist() == expected
