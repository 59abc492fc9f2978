"""A Gaussian mixture with diagonal covariances, as a universal background model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_MIN_RELATIVE_LOG_LIKELIHOOD = -30.0  # lower ones would give denormal floats, which are slow


@dataclass(frozen=True, kw_only=True)
class GaussianMixture:
    """`priors` [components], and `means` and `variances` [components, features]."""

    priors: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @cached_property
    def _natural_parameters(self) -> tuple[np.ndarray, np.ndarray]:
        precisions = 1 / self.variances
        normalizers = (np.log(self.variances) + np.square(self.means) * precisions).sum(1) / 2
        matrix = np.hstack([self.means * precisions, -precisions / 2]).T
        return matrix, np.log(self.priors) - normalizers

    def score_components(self, frames: np.ndarray) -> np.ndarray:
        """Return joint log likelihoods [frames, components], without the constant of 2 pi."""
        matrix, offsets = self._natural_parameters
        return np.hstack([frames, np.square(frames)]) @ matrix + offsets

    def compute_posteriors(self, frames: np.ndarray) -> np.ndarray:
        """Return each component's probability for each of `frames`: [frames, components]."""
        scores = self.score_components(frames)
        scores -= scores.max(1, keepdims=True)
        posteriors = np.exp(np.maximum(scores, _MIN_RELATIVE_LOG_LIKELIHOOD, out=scores))
        return posteriors / posteriors.sum(1, keepdims=True)

    def compute_statistics(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each component's count of `frames`, and the sum of their standard scores."""
        posteriors = self.compute_posteriors(frames)
        counts = posteriors.sum(0)
        sums = posteriors.T @ frames - counts[:, None] * self.means
        return counts, sums / np.sqrt(self.variances)
