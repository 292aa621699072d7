"""A moderated linear test of each feature, for comparison with the forests.

The moderation is limma's (Smyth 2004, Stat Appl Genet Mol Biol 3, article 3): each
feature's variance is shrunk towards a prior fitted to all the variances.
"""

import numpy as np
from scipy import optimize, sparse, special, stats

from q2_explana.sparta.labels import Labels

MAX_PRIOR_DF = 1e6


def linear_p_values(values: np.ndarray, labels: Labels) -> np.ndarray:
    """Test whether each column's mean differs between classes. NaN if untestable.

    A subject counts once per class, by its mean. Subjects with one class are compared
    with each other, and the rest each with itself; Fisher's method joins the two.
    """
    cells, cell_of, sizes = np.unique(
        labels.subjects * labels.n_classes + labels.classes,
        return_inverse=True,
        return_counts=True,
    )
    means = _averager(cell_of, sizes) @ values
    subjects, classes = np.divmod(cells, labels.n_classes)
    changes = np.bincount(subjects)[subjects] > 1
    design = np.eye(labels.n_classes)[classes]
    tests = np.array(
        [
            _moderated_f_test(means[rows], design[rows], blocks[rows])
            for rows, blocks in ((~changes, 0 * subjects), (changes, subjects))
            if rows.any()
        ]
    )
    n_tests = np.isfinite(tests).sum(axis=0)
    fisher = -2 * np.nansum(np.log(np.maximum(tests, np.finfo(float).tiny)), axis=0)
    return stats.chi2.sf(fisher, np.where(n_tests, 2 * n_tests, np.nan))


def fit_variance_prior(variances: np.ndarray, df: int) -> tuple[float, float]:
    """The prior's variance and degrees of freedom, by the moments of log variances."""
    logs = np.log(variances) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2) if len(logs) > 1 else 0
    half_df = MAX_PRIOR_DF / 2
    if excess > special.polygamma(1, half_df):
        half_df = optimize.brentq(
            lambda half: special.polygamma(1, half) - excess, 1e-6, half_df
        )
    variance = np.exp(logs.mean() + special.digamma(half_df) - np.log(half_df))
    return float(variance), 2 * half_df


def _moderated_f_test(
    values: np.ndarray, design: np.ndarray, blocks: np.ndarray
) -> np.ndarray:
    """P-values of the design, beyond a mean for each block."""
    _, blocks, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    averager = _averager(blocks, sizes)
    rounding = np.finfo(float).eps * np.einsum("ij,ij->j", values, values)
    values = values - (averager @ values)[blocks]
    design = design - (averager @ design)[blocks]
    basis, strengths, _ = np.linalg.svd(design, full_matrices=False)
    basis = basis[:, strengths > 1e-8]
    df_classes = basis.shape[1]
    df = len(values) - len(sizes) - df_classes

    total = np.einsum("ij,ij->j", values, values)
    # einsum, because the last digit of a BLAS product can depend on its threads.
    explained = (np.einsum("ik,ij->kj", basis, values) ** 2).sum(axis=0)
    residual = np.maximum(total - explained, 0)
    noisy = residual > 100 * rounding
    if df < 1 or not df_classes or not noisy.any():
        return np.full(len(total), np.nan)
    prior, prior_df = fit_variance_prior(residual[noisy] / df, df)
    moderated = (prior_df * prior + residual) / (prior_df + df)
    total_df = min(df + prior_df, df * len(total))
    p_values = stats.f.sf(explained / df_classes / moderated, df_classes, total_df)
    return np.where(total > 100 * rounding, p_values, np.nan)


def _averager(groups: np.ndarray, sizes: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((1 / sizes[groups], (groups, np.arange(len(groups)))))
