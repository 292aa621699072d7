import numpy as np
import pytest
from scipy import sparse, stats

from q2_explana.sparta.comparison import (
    compare_profiles,
    corrected_margin,
    corrected_p_value,
    first_among_best,
)
from q2_explana.sparta.labels import Labels
from q2_explana.sparta.linear import fit_variance_prior, linear_p_values


def moderated(values, labels):
    return linear_p_values(sparse.csr_array(values), labels)


def test_the_prior_is_recovered_from_variances_drawn_from_it():
    rng = np.random.default_rng(0)
    true = 3.0 * 8 / rng.chisquare(8, 50_000)
    prior, df = fit_variance_prior(true * rng.chisquare(6, len(true)) / 6, 6)
    assert prior == pytest.approx(3, rel=0.03)
    assert df == pytest.approx(8, rel=0.05)


def test_it_is_a_t_test_with_the_shrunken_variance():
    rng = np.random.default_rng(1)
    values = rng.standard_normal((12, 200)) * rng.lognormal(0, 0.4, 200)
    left, right = values[:6], values[6:]
    pooled = (left.var(axis=0, ddof=1) + right.var(axis=0, ddof=1)) / 2
    prior, df = fit_variance_prior(pooled, 10)
    variance = (df * prior + 10 * pooled) / (df + 10)
    t = (left.mean(axis=0) - right.mean(axis=0)) / np.sqrt(variance / 3)
    found = moderated(values, Labels(np.arange(12) // 6, np.arange(12), 2))
    np.testing.assert_allclose(found, 2 * stats.t.sf(abs(t), df + 10))


def test_with_unlike_variances_it_approaches_anova_and_the_paired_t_test():
    rng = np.random.default_rng(2)
    values = rng.standard_normal((300, 50)) * rng.lognormal(0, 3, 50)
    found = moderated(values, Labels(np.arange(300) % 3, np.arange(300), 3))
    anova = stats.f_oneway(*(values[k::3] for k in range(3))).pvalue
    assert np.median(abs(found - anova)) < 0.002
    found = moderated(values, Labels(np.arange(300) % 2, np.arange(300) // 2, 2))
    paired = stats.ttest_rel(values[::2], values[1::2]).pvalue
    assert np.median(abs(found - paired)) < 0.002


@pytest.mark.parametrize("n_changing", [0, 10, 24])
def test_repeated_samples_do_not_pose_as_evidence(n_changing):
    rng = np.random.default_rng(3)
    subjects = np.repeat(np.arange(24), 6)
    classes = np.where(subjects < n_changing, np.arange(144), subjects) % 2
    values = 3 * rng.standard_normal((24, 4000))[subjects]
    values += rng.standard_normal(values.shape)
    p_values = moderated(values, Labels(classes, subjects, 2))
    assert np.mean(p_values < 0.05) == pytest.approx(0.05, abs=0.012)


def test_a_constant_feature_has_no_p_value():
    values = np.column_stack([np.full(10, 0.3), np.arange(10.0), np.arange(10.0) ** 2])
    p_values = moderated(values, Labels(np.arange(10) // 5, np.arange(10), 2))
    assert np.isnan(p_values[0])
    assert (p_values[1:] < 0.01).all()


def test_the_corrected_test_is_the_paired_t_test_when_runs_do_not_overlap():
    differences = np.array([0.03, -0.01, 0.04, 0.02, 0.05])
    plain = stats.ttest_1samp(differences, 0)
    assert corrected_p_value(differences, 0) == pytest.approx(plain.pvalue)
    assert differences.mean() + corrected_margin(differences, 0) == pytest.approx(
        plain.confidence_interval().high
    )
    widened = plain.statistic / np.sqrt(1 + 5 * 0.25)
    assert corrected_p_value(differences, 0.25) == pytest.approx(
        2 * stats.t.sf(widened, 4)
    )


def test_a_later_candidate_must_win_by_more_than_noise():
    first = np.array([0.80, 0.70, 0.90, 0.85])
    noise = np.array([0.04, -0.03, 0.03, -0.02])
    assert first_among_best(np.column_stack([first, first + noise]), 0.25) == 0
    assert first_among_best(np.column_stack([first, first + noise + 0.05]), 0.25) == 1


def test_one_run_or_equal_scores_show_no_difference():
    one_run = compare_profiles(np.array([0.9]), np.array([0.8]), 0.25)
    assert one_run["corrected_p_value"] is None
    assert compare_profiles(np.ones(4), np.ones(4), 0.25)["corrected_p_value"] == 1
