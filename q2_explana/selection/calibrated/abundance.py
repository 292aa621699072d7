"""Abundances that tell neither the depth of a sample nor the growth of other features.

A composition gives only ratios. Each sample is measured against a *reference*, the
features that show no tie to the outcome, and thinned to a common depth on that scale.
"""

import numpy as np
from scipy import sparse
from scipy.special import exp1

from q2_explana.study.data import Table

# With fewer features there is no typical one, and shares are taken as they are.
MIN_FEATURES = 10
# Shallower samples are extrapolated; a lower depth would blur every rare feature.
COMMON_DEPTH_QUANTILE = 0.1

_LOG_GRID = np.linspace(-12, 4, 513)
_EIN_GAP = exp1(np.exp(_LOG_GRID))


class Abundances:
    """One table's features on a log scale, against a reference."""

    def __init__(self, table: Table, chosen: np.ndarray) -> None:
        self.shares = None if table.shares is None else table.shares[:, chosen]
        self.log_ratios = table.values[:, chosen] if self.shares is None else None
        self.depths = table.depths
        self.n_features = len(chosen)

    def against(self, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Samples by features, and the log of each sample's reads of the reference."""
        has_typical = self.n_features >= MIN_FEATURES
        if self.log_ratios is not None:
            centre = self.log_ratios[:, reference].mean(axis=1, keepdims=True)
            return self.log_ratios - centre * has_typical, None
        assert self.shares is not None and self.depths is not None
        sizes = _sizes(self.shares, reference) if has_typical else 1
        depths = self.depths * sizes
        kept = np.quantile(depths, COMMON_DEPTH_QUANTILE) / depths
        logs = self.shares.copy()
        per_sample = np.diff(logs.indptr)
        reads = logs.data * np.repeat(self.depths, per_sample)
        logs.data = thinned_log(reads, np.repeat(kept, per_sample)).astype(np.float32)
        return logs.toarray(), np.log(depths)

    def responsiveness(self, logs: np.ndarray) -> np.ndarray:
        """How far each feature's log moves when all features double, over log 2."""
        if self.shares is None:
            return np.ones(self.n_features)
        return np.maximum(np.minimum(logs, 1).mean(axis=0), 1e-3)


def thinned_log(reads: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The mean harmonic number of the reads left when each is kept with a chance.

    It acts as a logarithm that is 0 for no reads. Being a mean over all rarefactions,
    its expectation does not depend on depth, and it draws nothing.
    """
    left = reads * kept
    log_left = np.log(left)
    poisson = log_left + np.euler_gamma + np.interp(log_left, _LOG_GRID, _EIN_GAP)
    binomial = (1 - np.exp(-left) * (1 + left)) / (2 * np.maximum(reads, 1))
    return np.where(log_left < _LOG_GRID[0], left, poisson + binomial)


def _sizes(shares: sparse.csr_array, reference: np.ndarray) -> np.ndarray:
    """The reference's share of each sample, weighted so that steady features count most."""
    weights = reference * shares.sum(axis=0) / shares.multiply(shares).sum(axis=0)
    sizes = shares @ weights
    return np.maximum(sizes / sizes.mean(), 1e-3)


def typical_features(z: np.ndarray, drag: np.ndarray) -> np.ndarray:
    """Which features relate to every outcome as the median feature does.

    Both are outcomes by features: the score, and the score that would come of all
    features rising together.
    """
    distance = np.zeros(z.shape[1])
    for scores, unit in zip(z, drag):
        usable = np.flatnonzero(unit > 0)
        if len(usable):
            shifts = scores[usable] / unit[usable]
            order = np.argsort(shifts)
            share = np.cumsum(unit[usable][order]) / unit[usable].sum()
            median = shifts[order][np.searchsorted(share, 0.5)]
            distance = np.maximum(distance, np.abs(scores - median * unit))
    return distance <= max(2.5, np.quantile(distance, 0.4))
