"""Matching one frame sequence to runs of another, without knowing the words of either."""

import numpy as np

_STRETCH_COST = 0.5  # of repeating a frame, or of skipping one
_JUMP_COST = 8.0  # of continuing anywhere else


def find_cheapest_path(costs: np.ndarray) -> np.ndarray:
    """Return a column for each row of `costs`, by a Viterbi search for the least total cost.

    Advancing by one column is free. Any other move adds `_STRETCH_COST` or `_JUMP_COST`.
    """
    totals = np.full((len(costs), costs.shape[1] + 2), np.inf, np.float32)  # two of padding
    totals[0, 2:] = costs[0]
    for previous, current, row in zip(totals, totals[1:], costs[1:], strict=False):
        stretched = np.minimum(previous[2:], previous[:-2]) + _STRETCH_COST
        best = np.minimum(np.minimum(stretched, previous[1:-1]), previous.min() + _JUMP_COST)
        np.add(best, row, out=current[2:])
    move_costs = np.array([0, _STRETCH_COST, _STRETCH_COST, _JUMP_COST], np.float32)
    path = [totals[-1].argmin()]
    for previous in totals[-2::-1]:
        sources = [path[-1] - 1, path[-1], path[-1] - 2, previous.argmin()]
        path.append(sources[(previous[sources] + move_costs).argmin()])
    return np.array(path[::-1]) - 2


def compute_relative_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return squared distances [rows, columns], in units of the rows' mean least distance."""
    distances = rows @ (-2 * columns.T)
    distances += np.square(columns).sum(1)
    distances += np.square(rows).sum(1)[:, None]
    distances /= max(distances.min(1).mean(), 1e-6)
    return distances
