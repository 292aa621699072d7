import numpy as np
import pandas as pd
import pytest
from merf import MERF
from sklearn.ensemble import RandomForestRegressor
from statsmodels.api import MixedLM

from q2_explana.forest import (
    ForestSettings,
    bin_columns,
    fit_random_intercepts,
    grow_mixed_forest,
)


def make_study(rng, subject_sd):
    """A step, which a forest and a linear model learn equally well."""
    subjects = np.repeat(np.arange(40), rng.integers(3, 12, 40))
    values = rng.integers(0, 2, (len(subjects), 3)).astype(float)
    intercepts = subject_sd * rng.normal(size=40)[subjects]
    target = 10 + 3 * values[:, 0] + intercepts + rng.normal(size=len(subjects))
    return values, target, subjects, intercepts


@pytest.mark.parametrize("subject_sd", [0.5, 3])
def test_random_intercepts_equal_those_of_statsmodels(rng, subject_sd):
    values, target, subjects, _ = make_study(rng, subject_sd)
    target -= 3 * values[:, 0]
    theirs = MixedLM(target, np.ones(len(target)), subjects).fit(gtol=1e-8)
    intercepts, between, within = fit_random_intercepts(target, subjects)
    assert between == pytest.approx(theirs.cov_re[0, 0], rel=1e-3)
    assert within == pytest.approx(theirs.scale, rel=1e-3)
    expected = [theirs.random_effects[subject].iloc[0] for subject in subjects]
    assert intercepts == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("resample_subjects", [True, False])
def test_variances_agree_with_a_linear_mixed_model(rng, resample_subjects):
    values, target, subjects, intercepts = make_study(rng, subject_sd=2)
    ours = grow_mixed_forest(
        bin_columns(values),
        target,
        subjects,
        ForestSettings(n_trees=100),
        resample_subjects=resample_subjects,
    )
    predictors = np.column_stack([np.ones(len(target)), values])
    theirs = MixedLM(target, predictors, subjects).fit()
    assert ours.subject_variance == pytest.approx(theirs.cov_re[0, 0], rel=0.1)
    assert ours.residual_variance == pytest.approx(theirs.scale, rel=0.1)
    assert np.corrcoef(ours.intercepts, intercepts)[0, 1] > 0.95
    assert 1 < ours.n_iterations < 10


def test_variances_agree_with_merf(rng):
    values, target, subjects, _ = make_study(rng, subject_sd=2)
    theirs = MERF(RandomForestRegressor(20, random_state=0), max_iterations=8)
    theirs.fit(values, np.ones((len(target), 1)), pd.Series(subjects), target)
    ours = grow_mixed_forest(bin_columns(values), target, subjects, ForestSettings(100))
    assert ours.subject_variance == pytest.approx(
        theirs.D_hat_history[-1][0, 0], rel=0.1
    )
    assert ours.residual_variance == pytest.approx(
        theirs.sigma2_hat_history[-1], rel=0.1
    )


def test_columns_that_identify_subjects_do_not_hide_their_intercepts(rng):
    _, _, subjects, intercepts = make_study(rng, subject_sd=2)
    values = rng.normal(size=(40, 30))[subjects]
    target = intercepts + rng.normal(size=len(subjects))
    ours = grow_mixed_forest(bin_columns(values), target, subjects, ForestSettings(100))
    assert ours.subject_variance == pytest.approx(intercepts.var(), rel=0.3)


@pytest.mark.parametrize("subjects", [np.arange(30), np.zeros(30)], ids=["all", "one"])
def test_without_repeats_to_compare_it_is_a_plain_forest(rng, subjects):
    data, target = bin_columns(rng.normal(size=(30, 3))), rng.normal(size=30)
    ours = grow_mixed_forest(data, target, subjects, ForestSettings(20))
    assert (ours.subject_variance, ours.n_iterations) == (0, 1)
    assert (ours.forest_target == target).all()
