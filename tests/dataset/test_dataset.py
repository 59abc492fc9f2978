from collections import Counter
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop import VoiceLoopError
from voiceloop.corpora.text_splits import SPLIT_NAMES, assign_splits
from voiceloop.dataset.corpus_validation import validate_transcript_pairing
from voiceloop.dataset.examples import TrainingExample
from voiceloop.dataset.mismatch import AlignedUtterance, compute_mismatch_scores, find_outliers
from voiceloop.dataset.timing import compute_token_timing, insert_pause_commas
from voiceloop.text.words import PronouncedWord

WORDS = [
    PronouncedWord("a", ("ə",)),
    PronouncedWord("hat", ("h", "ˈæ"), ","),
    PronouncedWord("oh", ("ˈoʊ",), "."),
]


@given(
    st.lists(st.integers(0, 40), min_size=3).filter(lambda sentence_ids: len(set(sentence_ids)) > 2)
)
def test_splits_are_disjoint_and_non_empty(sentence_ids):
    splits = assign_splits(
        [str(sentence_id) for sentence_id in sentence_ids], ["anna"] * len(sentence_ids)
    )
    assert set(splits) == set(SPLIT_NAMES)
    assert len(set(zip(sentence_ids, splits, strict=True))) == len(set(sentence_ids))


@pytest.mark.parametrize(("size", "test", "validation"), [(1000, 50, 30), (40_000, 300, 300)])
def test_split_sizes_follow_fractions_up_to_limit(size, test, validation):
    counts = Counter(
        assign_splits([str(sentence_id) for sentence_id in range(size)], ["anna"] * size)
    )
    assert (counts["test"], counts["validation"]) == (test, validation)


def test_too_few_sentences_are_refused():
    with pytest.raises(VoiceLoopError, match="only 2 different"):
        assign_splits(["a", "b", "a"], ["anna"] * 3)


def test_silence_is_trimmed_and_only_long_gap_is_pause():
    times = np.array([[0.5, 0.6], [0.63, 0.7], [0.7, 0.9], [1.2, 1.5]])
    timing = compute_token_timing(WORDS, times, 200, 10)
    assert (timing.frame_slice, timing.pauses) == (slice(43, 157), [False, True, False])
    np.testing.assert_allclose(timing.token_end_seconds, [0.07, 0.17, 0.27, 0.47, 0.77, 1.07, 1.14])


def test_clip_without_margins_gives_each_token_time():
    times = np.array([[0, 0.03], [0.03, 0.1], [0.1, 0.2], [0.2, 0.23]])
    assert (
        np.diff(compute_token_timing(WORDS, times, 23, 10).token_end_seconds, prepend=0) > 0
    ).all()


def test_injected_wrong_transcripts_are_outliers():
    rng = np.random.default_rng(0)
    phone_means, times = rng.normal(size=(12, 16)), np.arange(20)[:, None] * 6 + [0, 6]
    utterances = []
    for index in range(60):
        phones = rng.integers(1, 12, 20)
        frames = (
            np.repeat(phone_means[phones], 6, 0)
            + rng.normal(size=(120, 16)) * 1.5
            + 3 * (index % 2)
        )
        utterances.append(
            AlignedUtterance(frames, phones[::-1] if index in (4, 31) else phones, times, index % 2)
        )
    scores = compute_mismatch_scores(lambda: utterances, 12).scores
    assert np.flatnonzero(find_outliers(scores, np.arange(60) % 2, 3)).tolist() == [4, 31]


def test_speaker_with_only_wrong_transcripts_is_outlier():
    scores, speakers = np.array([1, 1, 1, 1, 1, 5, 5.0]), np.array([0, 0, 0, 0, 0, 1, 1])
    assert find_outliers(scores, speakers, 2).tolist() == [False] * 5 + [True] * 2


def test_every_speaker_is_in_every_split():
    speakers = ["many"] * 2000 + [f"few{index}" for index in range(30) for _ in range(8)] + ["one"]
    splits = assign_splits([str(index) for index in range(len(speakers))], speakers)
    for speaker in set(speakers):
        speaker_splits = {
            split for split, name in zip(splits, speakers, strict=True) if name == speaker
        }
        assert speaker_splits == ({"train"} if speaker == "one" else set(SPLIT_NAMES))


def test_long_pause_inserts_comma():
    times = np.array([[0.5, 0.6], [0.8, 0.85], [0.85, 0.9], [0.9, 1.5]])
    assert [word.punctuation for word in insert_pause_commas(WORDS, times)] == [",", ",", "."]
    assert insert_pause_commas(WORDS, times * 0.5) == WORDS


def test_cropped_window_keeps_frames_aligned():
    ends = np.arange(1, 101) * 0.05
    example = TrainingExample(0, np.arange(100)[:, None], ends, np.arange(500)[:, None] // 5)
    window = example.crop_window(233, 100, 10)
    tokens = window.tokens[np.searchsorted(window.token_end_seconds, (np.arange(100) + 0.5) / 100)]
    assert tokens.tolist() == window.frames.tolist() and len(window.tokens) < 40
    assert window.token_end_seconds[0] - window.start_seconds == pytest.approx(0.05)


def test_agreement_is_chance_for_few_wrong_transcripts():
    rng = np.random.default_rng(0)
    times = np.arange(20)[:, None] * 6 + [0, 6]
    utterances = [
        AlignedUtterance(rng.normal(size=(120, 16)), rng.integers(1, 12, 20), times, 0)
        for _ in range(5)
    ]
    assert compute_mismatch_scores(lambda: utterances, 12).agreement == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        (np.arange(200), None),
        (np.roll(range(200), -1), "the next one"),
        (np.roll(range(200), 2), "the previous but 1"),
        (np.random.default_rng(1).permutation(200), "its own recording"),
    ],
)
def test_lengths_reveal_wrong_transcripts_despite_agreement(order, cause):
    rng = np.random.default_rng(0)
    seconds = rng.uniform(2, 6, 200)
    phones = (13 * seconds * rng.uniform(0.8, 1.2, 200))[order]
    columns = {"id": map(str, range(200)), "seconds": seconds, "phone_count": phones}
    table = pd.DataFrame(columns | {"speaker": "anna", "aligned": True}).sort_values("id")
    with pytest.raises(VoiceLoopError, match=cause) if cause else nullcontext():
        validate_transcript_pairing(table, 0.9, "en-us")
