"""Licence notices, which accompany inherited weights from stage to stage and into the voice."""

import numpy as np

_NOTICE_KEY = "notice"


def add_notice(weights: dict[str, np.ndarray], notice: str) -> dict[str, np.ndarray]:
    """Return `weights` with any `notice` as one more array, so that an .npz file keeps both."""
    return weights | ({_NOTICE_KEY: np.array(notice)} if notice else {})


def split_notice(arrays: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], str]:
    """Return the weights and the notice that `add_notice` combined into `arrays`."""
    weights = dict(arrays)
    return weights, str(weights.pop(_NOTICE_KEY, ""))


def join_notices(first: str, second: str) -> str:
    """Return a notice that contains both `first` and `second`, without repeating either."""
    if second in first:
        return first
    return second if first in second else f"{first}\n\n{second}"
