from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.dataset.examples import TrainingExample
from voiceloop.training.batches import BatchShape, collate_examples, split_into_chunks
from voiceloop.training.buckets import bucket_by_length
from voiceloop.training.devices import CPU
from voiceloop.training.prefetch import prefetch_results


def make_example(token_end_seconds):
    return TrainingExample(
        speaker_index=0,
        tokens=np.arange(len(token_end_seconds))[:, None],
        token_end_seconds=np.array(token_end_seconds),
        frames=np.zeros((int(token_end_seconds[-1] * 100), 63)),
    )


def test_chunk_of_long_utterance_keeps_only_nearby_tokens(voice_config):
    random, token_counts = np.random.default_rng(0), [200, 150, 12]
    examples = [make_example(np.cumsum(random.uniform(0.03, 0.15, n))) for n in token_counts]
    step_count = len(examples[0].frames)
    batch = collate_examples(examples, BatchShape(4, 200, 0, step_count, 1), voice_config)
    for steps in split_into_chunks(step_count, 200):
        chunk = batch.slice_steps(steps)
        cropped = chunk.crop_distant_tokens(8)
        assert cropped.tokens.shape[1] in (32, 40, 48)
        for row, token_count in enumerate(token_counts):
            indices = cropped.tokens[row, cropped.token_mask[row, :, 0] > 0, 0]
            first_index, last_index = chunk.positions[row, [0, -1]].round().tolist()
            assert indices[0] <= max(first_index - 7, 0)
            assert indices[-1] >= min(last_index + 7, token_count - 1)
            torch.testing.assert_close(cropped.positions[row] + indices[0], chunk.positions[row])


def test_token_spans_half_a_position_on_each_side_of_its_index(voice_config):
    batch = collate_examples([make_example([0.02, 0.06])], BatchShape(1, 2, 0, 4, 2), voice_config)
    assert batch.positions.tolist() == [[-0.5, 0.5, 1, 1.5, 1.5]]


@given(st.lists(st.integers(1, 900), min_size=1), st.integers(1, 70))
def test_buckets_cover_each_row_once(lengths, batch_size):
    batches = bucket_by_length(np.array(lengths), batch_size, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert max(map(len, batches)) <= batch_size


@given(st.integers(1, 900), st.integers(1, 70), st.sampled_from([None, 8]))
def test_chunks_cover_each_step_once(step_count, max_length, multiple):
    chunks = split_into_chunks(step_count, max_length, multiple)
    steps = range(step_count)
    assert [step for chunk in chunks for step in steps[chunk]] == list(steps)
    lengths = {chunk.stop - chunk.start for chunk in chunks}
    assert max(lengths) <= max_length and chunks[-1].start < step_count
    if multiple:
        (length,) = lengths
        assert length == max_length or length % multiple == 0


def test_prefetching_changes_no_batch_and_no_later_random_number(job, create_trainer, examples):
    loader = create_trainer(replace(job, training=replace(job.training, windows=True))).loader
    seeded_batches = [(np.arange(seed, seed + 8), seed) for seed in range(5)]
    actual = [(batch, torch.rand(3)) for batch in loader.prefetch_batches(examples, seeded_batches)]
    expected = []
    for rows, seed in seeded_batches:
        torch.manual_seed(seed)
        expected.append((loader.load_batch(examples, rows), torch.rand(3)))
    torch.testing.assert_close(actual, expected, atol=0, rtol=0)


def test_prefetching_loads_few_batches_ahead_and_raises_in_order():
    keys = iter(range(5, -100, -1))
    results = prefetch_results(lambda key: 60 // key, keys, CPU)
    assert [next(results) for _ in range(5)] == [12, 15, 20, 30, 60]
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert next(keys) == -3


def test_repeats_of_speaker_precede_those_of_language(job, create_trainer, examples):
    training = replace(job.training, repeats={"x": 3, "en-us": 2, "absent": 9})
    loader = create_trainer(replace(job, training=training)).loader
    for is_training, expected in (True, [3, 2]), (False, [1, 1]):
        batches = loader.plan_epoch(examples, np.random.default_rng(0), is_training=is_training)
        counts = np.bincount(np.concatenate(batches))
        assert counts.tolist() == np.take(expected, examples.speaker_indices).tolist()
