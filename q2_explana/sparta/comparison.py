"""Intervals and tests on the AUCs of runs whose samples overlap.

Runs share samples, so their AUCs agree more than those of new cohorts would. The
variance is widened as in Nadeau and Bengio 2003, Machine Learning 52, 239-281.
"""

import numpy as np
from scipy import stats


def corrected_margin(scores: np.ndarray, test_to_train: float) -> float:
    """Half the width of a 95% interval for the mean. NaN for one run."""
    quantile = stats.t.ppf(0.975, len(scores) - 1)
    return float(quantile * _corrected_error(scores, test_to_train))


def corrected_p_value(differences: np.ndarray, test_to_train: float) -> float:
    """Two-sided, for paired differences between two methods. NaN for one run."""
    error = _corrected_error(differences, test_to_train)
    if error == 0:
        # AUCs of small test sets tie often. With no spread, only their signs can speak.
        return 0.5 ** (len(differences) - 1) if differences[0] else 1.0
    return float(2 * stats.t.sf(abs(differences.mean()) / error, len(differences) - 1))


def first_among_best(scores: np.ndarray, test_to_train: float) -> int:
    """Of runs by candidates, the first within one standard error of the best mean."""
    shortfalls = scores[:, scores.mean(axis=0).argmax()] - scores.T
    errors = np.nan_to_num([_corrected_error(s, test_to_train) for s in shortfalls])
    return int(np.argmax(shortfalls.mean(axis=1) <= errors))


def compare_profiles(
    taxa: np.ndarray, functions: np.ndarray, test_to_train: float
) -> dict[str, float | None]:
    """Taxa against functions, from each run's two test AUCs."""
    differences = taxa - functions
    margin = corrected_margin(differences, test_to_train)
    comparison = {
        "difference": differences.mean(),
        "difference_low": differences.mean() - margin,
        "difference_high": differences.mean() + margin,
        "corrected_p_value": corrected_p_value(differences, test_to_train),
        "mann_whitney_p_value": stats.mannwhitneyu(taxa, functions).pvalue,
    }
    return {
        name: None if np.isnan(value) else float(value)
        for name, value in comparison.items()
    }


def _corrected_error(scores: np.ndarray, test_to_train: float) -> float:
    if len(scores) < 2:
        return np.nan
    variance = round(scores.var(ddof=1), 15)
    return float(np.sqrt(variance * (1 / len(scores) + test_to_train)))
