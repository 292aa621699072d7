import biom
import pandas as pd
import pytest
import qiime2

from q2_explana.simulate.realistic import Scenario, simulate_study


@pytest.fixture(scope="module")
def simulate():
    from qiime2.plugins.explana.actions import simulate_study

    return simulate_study


def test_artifacts_hold_the_simulated_study(simulate):
    options = {
        "n_subjects": 12,
        "n_features": 30,
        "outcome": "two-class",
        "n_linear": 2,
        "n_threshold": 0,
        "n_u_shaped": 0,
        "effect_size": 0.5,
    }
    table, metadata, truth = simulate(**options, random_state=3)
    expected = simulate_study(Scenario(**options), 3)

    counts = table.view(biom.Table)
    assert list(counts.ids()) == list(expected.metadata.index)
    assert list(counts.ids("observation")) == list(expected.table.columns)
    assert (expected.table.to_numpy() == counts.matrix_data.toarray().T).all()
    for artifact, frame in ((metadata, expected.metadata), (truth, expected.truth)):
        saved = artifact.view(qiime2.Metadata).to_dataframe()
        pd.testing.assert_frame_equal(saved, frame, check_dtype=False)


def test_default_study_has_something_to_find(simulate):
    effects = simulate().truth.view(qiime2.Metadata).to_dataframe()["effect"]
    assert set(effects) == {"none", "linear", "threshold", "u-shaped"}


def test_a_study_past_the_limit_is_refused(simulate):
    with pytest.raises(ValueError, match="too large"):
        simulate(n_subjects=100_000, n_features=100_000)
