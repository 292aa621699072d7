import pytest

from q2_explana.simulate.cohort import simulate_cohort


def test_a_seed_gives_one_cohort():
    assert simulate_cohort().table.equals(simulate_cohort().table)
    assert not simulate_cohort().table.equals(simulate_cohort(random_state=1).table)


def test_markers_differ_between_classes_and_only_the_guild_has_its_function():
    cohort = simulate_cohort()
    shares = cohort.table.div(cohort.table.sum(axis=1), axis=0)
    medians = shares.groupby(cohort.metadata["status"]).median()
    assert (medians.max() / medians.min())[cohort.with_effect("marker")].min() > 3
    [function] = cohort.with_effect("cumulative")
    carriers = cohort.function_counts.index[cohort.function_counts[function] > 0]
    assert list(carriers) == cohort.with_effect("guild")


def test_too_small_a_cohort_is_refused():
    with pytest.raises(ValueError, match="at least 40 taxa"):
        simulate_cohort(n_taxa=10)
