"""A moderated linear test of each feature, for comparison with the forests.

The moderation is limma's (Smyth 2004, Stat Appl Genet Mol Biol 3, article 3): each
feature's variance is shrunk towards a prior fitted to all the variances.
"""

import numpy as np
from scipy import optimize, sparse, special, stats

from q2_explana.sparta.labels import Labels, averager
from q2_explana.threads import spans

MAX_PRIOR_DF = 1e6
VALUES_PER_BLOCK = 2_000_000


def linear_p_values(values: sparse.csr_array, labels: Labels) -> np.ndarray:
    """Test whether each column's mean differs between classes. NaN if untestable.

    A subject counts once per class, by its mean. Subjects with one class are compared
    with each other, and the rest each with itself; Fisher's method joins the two.
    """
    pairs = labels.subjects * labels.n_classes + labels.classes
    cells, cell_of = np.unique(pairs, return_inverse=True)
    to_means = averager(cell_of)
    subjects, classes = np.divmod(cells, labels.n_classes)
    changes = np.bincount(subjects)[subjects] > 1
    design = np.eye(labels.n_classes)[classes]
    tests = np.array(
        [
            _moderated_f_test(values, to_means[rows], design[rows], groups[rows])
            for rows, groups in ((~changes, 0 * subjects), (changes, subjects))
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
    values: sparse.csr_array,
    to_means: sparse.csr_array,
    design: np.ndarray,
    groups: np.ndarray,
) -> np.ndarray:
    """P-values of the design, beyond a mean for each group."""
    groups = np.unique(groups, return_inverse=True)[1]
    design = design - (averager(groups) @ design)[groups]
    basis, strengths, _ = np.linalg.svd(design, full_matrices=False)
    basis = basis[:, strengths > 1e-8]
    df_classes = basis.shape[1]
    df = len(groups) - (groups.max() + 1) - df_classes

    total, explained, rounding = _sums_of_squares(values, to_means, basis, groups)
    residual = np.maximum(total - explained, 0)
    noisy = residual > rounding
    if df < 1 or not df_classes or not noisy.any():
        return np.full(len(total), np.nan)
    prior, prior_df = fit_variance_prior(residual[noisy] / df, df)
    moderated = (prior_df * prior + residual) / (prior_df + df)
    total_df = min(df + prior_df, df * len(total))
    p_values = stats.f.sf(explained / df_classes / moderated, df_classes, total_df)
    return np.where(total > rounding, p_values, np.nan)


def _sums_of_squares(
    values: sparse.csr_array,
    to_means: sparse.csr_array,
    basis: np.ndarray,
    groups: np.ndarray,
) -> np.ndarray:
    """Per column: within the groups, along the basis, and what rounding could leave."""
    sums = []
    for columns in spans(values.shape[1], VALUES_PER_BLOCK // values.shape[0]):
        block = to_means @ values[:, columns].toarray()
        centred = block - (averager(groups) @ block)[groups]
        # einsum, because the last digit of a BLAS product can depend on its threads.
        parts = centred, np.einsum("ik,ij->kj", basis, centred), 1e-7 * block
        sums.append([np.square(part).sum(axis=0) for part in parts])
    return np.concatenate(sums, axis=1)
