"""What a Gaussian covariance misses: noisier subjects and strata, skew, outliers."""

import numpy as np

from q2_explana.selection.calibrated.blocks import first_positions

# A quiet stratum is never trusted more than this, as a share of the mean variance.
QUIETEST = 0.4


def tame_outliers(residuals: np.ndarray) -> np.ndarray:
    """Pull in residuals beyond three robust standard deviations."""
    low, middle, high = np.quantile(residuals, [0.05, 0.5, 0.95])
    reach = 3 * (high - low) / 3.29
    # Most residuals are equal where few subjects have the outcome at all.
    if reach < 0.3 * residuals.std():
        return residuals
    return np.clip(residuals, middle - reach, middle + reach)


def smoothed(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Regress on centred orthonormal columns, and keep what exceeds chance."""
    centred = values - values.mean()
    fitted = strata @ (strata.T @ centred)
    chance = (strata**2).sum(axis=1) @ centred**2
    kept = max(0, 1 - chance / max(fitted @ fitted, 1e-12))
    return values.mean() + kept * fitted


def relative_variances(
    innovations: np.ndarray, strata: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Each unit's variance, which should be 1, by its stratum and by its subject."""
    squares = innovations**2
    by_stratum = np.maximum(smoothed(squares, strata), QUIETEST)
    by_subject = np.repeat(_subject_variances(squares / by_stratum, sizes), sizes)
    return np.maximum(by_stratum * by_subject, QUIETEST)


def _subject_variances(squares: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Subjects' mean squares, shrunk by how much they differ beyond chance."""
    pairs = sizes @ (sizes - 1)
    if not pairs:
        return np.ones(len(sizes))
    excess = squares / squares.mean() - 1
    starts = first_positions(sizes)
    totals = np.add.reduceat(excess, starts)
    between = max((totals @ totals - excess @ excess) / pairs, 0)
    within = max(excess.var() - between, 1e-9)
    return 1 + between * totals / (within + between * sizes)


def cumulants(
    innovations: np.ndarray, strata: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's third and fourth cumulant."""
    centred = innovations - smoothed(innovations, strata)
    third = smoothed(centred**3, strata)
    fourth = smoothed(centred**4 - 3 * smoothed(centred**2, strata) ** 2, strata)
    return third, fourth
