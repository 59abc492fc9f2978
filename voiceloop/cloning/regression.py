"""Ridge regression in closed form."""

import numpy as np


def fit_ridge_regression(
    inputs: np.ndarray, targets: np.ndarray, penalty: float, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrix and the offset that map rows of `inputs` to those of `targets`.

    They minimize the squared errors times any `weights`, plus `penalty` times the squared matrix.
    """
    weights = np.ones(len(inputs), inputs.dtype) if weights is None else weights
    input_mean, target_mean = (weights @ rows / weights.sum() for rows in (inputs, targets))
    centred = inputs - input_mean
    weighted = centred.T * weights
    gram = weighted @ centred + penalty * np.eye(inputs.shape[1], dtype=inputs.dtype)
    matrix = np.linalg.solve(gram, weighted @ (targets - target_mean))
    return matrix, target_mean - input_mean @ matrix
