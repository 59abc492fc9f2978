from itertools import pairwise, product

import numpy as np
import pytest

from voiceloop.cloning.path_search import compute_relative_distances, find_cheapest_path
from voiceloop.cloning.regression import fit_ridge_regression


def compute_path_cost(costs, path):
    moves = sum({1: 0, 0: 0.5, 2: 0.5}.get(after - before, 8) for before, after in pairwise(path))
    return moves + costs[range(len(path)), path].sum()


@pytest.mark.parametrize("seed", range(30))
def test_path_is_as_cheap_as_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    row_count, column_count = rng.integers(1, 5), rng.integers(1, 6)
    costs = rng.exponential(rng.choice([1, 20]), (row_count, column_count)).astype(np.float32)
    paths = product(range(column_count), repeat=row_count)
    expected = min(compute_path_cost(costs, list(path)) for path in paths)
    assert compute_path_cost(costs, find_cheapest_path(costs)) == pytest.approx(expected, 1e-5)


def test_path_recovers_spliced_runs():
    rng = np.random.default_rng(0)
    columns, expected = rng.normal(size=(300, 20)), np.r_[200:240, 10:50, 120:160]
    rows = columns[expected] + rng.normal(0, 0.3, (len(expected), 20))
    assert np.array_equal(find_cheapest_path(compute_relative_distances(rows, columns)), expected)


def test_ridge_regression_equals_augmented_least_squares():
    rng = np.random.default_rng(0)
    inputs, targets, weights = rng.normal(3, 1, (40, 5)), rng.normal(size=(40, 2)), rng.random(40)
    scale = np.sqrt(weights)[:, None]
    design = np.vstack([np.c_[inputs, np.ones(40)] * scale, 2 * np.eye(5, 6)])
    expected = np.linalg.lstsq(design, np.vstack([targets * scale, np.zeros((5, 2))]))[0]
    assert np.allclose(np.vstack(fit_ridge_regression(inputs, targets, 4, weights)), expected)
