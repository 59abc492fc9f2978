"""Grouping utterances of similar length, so that a batch needs little padding."""

import numpy as np


def bucket_by_length(
    lengths: np.ndarray, batch_size: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Return one epoch's batches of indices into `lengths`. Jitter regroups them each time."""
    order = np.argsort(lengths * random.uniform(0.94, 1.06, len(lengths)))
    batches = np.array_split(order, -(-len(order) // batch_size))
    return [batches[index] for index in random.permutation(len(batches))]
