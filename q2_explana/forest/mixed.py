"""The mixed-effects random forest (MERF; Hajjem, Bellavance and Larocque 2014)."""

from dataclasses import dataclass

import numpy as np

from q2_explana.forest.binning import BinnedData
from q2_explana.forest.fitting import ForestSettings, grow_forest
from q2_explana.forest.model import Forest
from q2_explana.progress import Progress, part, silent


@dataclass(frozen=True)
class MixedForest:
    """target = forest(columns) + the subject's intercept + noise."""

    forest: Forest
    forest_target: (
        np.ndarray
    )  # what the forest learnt: the target less earlier intercepts
    intercepts: np.ndarray  # each row's subject's
    subject_variance: float
    residual_variance: float
    n_iterations: int


def grow_mixed_forest(
    data: BinnedData,
    target: np.ndarray,
    subjects: np.ndarray,
    settings: ForestSettings,
    *,
    max_iterations: int = 10,
    tolerance: float = 0.03,
    resample_subjects: bool = True,
    out_of_bag: bool = True,
    weights: np.ndarray | None = None,
    progress: Progress = silent,
) -> MixedForest:
    """Alternate between a forest and a random intercept per subject.

    Intercepts come from out-of-bag residuals, as a forest's fit to its own training
    rows would hide them.

    Parameters
    ----------
    tolerance
        Stop once an iteration moves the intercepts by less than this many standard
        deviations of the target (root mean square).
    resample_subjects
        Whether trees resample subjects. The published method resamples rows.
    out_of_bag
        Whether the residuals are out-of-bag. The published method's are not.
    weights
        Row weights for the forest.
    """
    if max_iterations < 1:
        raise ValueError(f"max_iterations must be at least 1, not {max_iterations}.")
    if np.shape(subjects) != np.shape(target):
        raise ValueError("subjects must have one value for each value of the target.")
    codes = np.unique(subjects, return_inverse=True)[1]
    intercepts = np.zeros(len(codes))
    steps = np.linspace(0, 1, max_iterations + 1)
    for iteration in range(max_iterations):
        forest_target = target - intercepts
        forest = grow_forest(
            data,
            forest_target,
            settings,
            groups=codes if resample_subjects else None,
            weights=weights,
            progress=part(progress, *steps[iteration : iteration + 2]),
        )
        predicted = forest.oob_predictions() if out_of_bag else forest.predict()
        predicted = np.nan_to_num(predicted, nan=forest.expected_value)
        previous = intercepts
        intercepts, *variances = fit_random_intercepts(target - predicted, codes)
        if np.mean((intercepts - previous) ** 2) <= tolerance**2 * np.var(target):
            break
    progress(1.0)
    between, within = variances
    return MixedForest(
        forest, forest_target, intercepts, between, within, iteration + 1
    )


def fit_random_intercepts(
    values: np.ndarray, subjects: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """Fit values = mean + intercept + noise by REML. ``subjects`` are codes from 0.

    Returns each row's predicted intercept, and the subject and residual variances.
    """
    sizes = np.bincount(subjects)
    means = np.bincount(subjects, values) / sizes
    if not 1 < len(sizes) < len(values) or np.ptp(values) == 0:
        return np.zeros(len(values)), 0.0, float(np.var(values))
    within = np.sum((values - means[subjects]) ** 2)

    # The likelihood has one free parameter, the intraclass correlation: zoom in on it.
    low, high = 0.0, 1 - 1e-9
    for _ in range(6):
        correlations = np.linspace(low, high, 33)
        ratios = correlations / (1 - correlations)
        inflation = 1 + np.outer(ratios, sizes)
        precision = sizes / inflation
        gaps = means - (precision @ means / precision.sum(axis=1))[:, None]
        noise = (within + (precision * gaps**2).sum(axis=1)) / (len(values) - 1)
        deviance = (
            (len(values) - 1) * np.log(noise)
            + np.log(inflation).sum(axis=1)
            + np.log(precision.sum(axis=1))
        )
        best = int(deviance.argmin())
        low, high = correlations[np.clip([best - 1, best + 1], 0, len(ratios) - 1)]
    intercepts = ratios[best] * precision[best] * gaps[best]
    return intercepts[subjects], float(ratios[best] * noise[best]), float(noise[best])
