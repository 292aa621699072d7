import numpy as np
import pytest
import shap
from hypothesis import given, settings
from hypothesis import strategies as st

from q2_explana.forest import ForestSettings, bin_columns, grow_forest
from q2_explana.forest.binning import MISSING


def shap_explainer(forest):
    """The same trees in shap's own format, splitting on bin codes."""
    trees = []
    for nodes in np.split(forest.nodes, forest.roots[1:-1]):
        bins = nodes["right_bins"].astype(int)
        left = np.where(bins > 0, nodes["left"].astype(int), -1)
        right = np.where(bins > 0, left + 1, -1)
        goes_right = bins[:, None] >> np.arange(MISSING) & 1
        trees.append(
            {
                "children_left": left,
                "children_right": right,
                "children_default": np.where(bins >> MISSING, right, left),
                "features": np.where(bins > 0, nodes["column"].astype(int), -2),
                "thresholds": MISSING - goes_right.sum(axis=1) - 0.5,
                "values": nodes["value"][:, None] / forest.n_trees,
                "node_sample_weight": nodes["cover"].copy(),
            }
        )
    return shap.TreeExplainer({"trees": trees})


@pytest.mark.parametrize(
    ("n_columns", "max_depth", "missing"),
    [(40, 7, 0), (2, 8, 0), (6, 7, 0.25), (30, None, 0.1), (5, 1, 0)],
    ids=["usual", "repeated features", "missing", "deep", "stumps"],
)
def test_values_equal_those_of_shap(rng, n_columns, max_depth, missing):
    values = rng.normal(size=(400, n_columns))
    target = 50 + values[:, 0] * values[:, 1] + rng.normal(size=400)
    values[rng.random(values.shape) < missing] = np.nan
    data = bin_columns(values[:300])
    forest = grow_forest(
        data,
        target[:300],
        ForestSettings(n_trees=8, max_depth=max_depth),
        weights=rng.uniform(0.5, 2, 300),
    )
    if max_depth is None:
        assert forest.nodes["depth"].max() > 15
    rows = data.encode(values[250:])
    codes = np.where(rows.codes == MISSING, np.nan, rows.codes).T
    explainer = shap_explainer(forest)
    expected = explainer.shap_values(codes)
    assert (
        np.abs(forest.shap_values(rows) - expected).max() < 1e-5 * abs(expected).max()
    )
    assert forest.predict(rows) == pytest.approx(explainer.model.predict(codes))
    assert forest.expected_value == pytest.approx(np.ravel(explainer.expected_value)[0])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    n_rows=st.integers(1, 300),
    n_columns=st.integers(1, 40),
    max_depth=st.none() | st.integers(1, 9),
    unit=st.sampled_from([1e-12, 1.0, 1e12]),
)
def test_values_add_up_to_the_prediction(n_rows, n_columns, max_depth, unit):
    rng = np.random.default_rng(n_rows)
    values = rng.choice([0, 0, 0, 1, 2, 3, np.nan], size=(n_rows, n_columns))
    target = unit * rng.normal(size=n_rows)
    forest = grow_forest(
        bin_columns(values), target, ForestSettings(n_trees=5, max_depth=max_depth)
    )
    explained = forest.shap_values()
    total = forest.expected_value + explained.sum(axis=1, dtype=float)
    np.testing.assert_allclose(total, forest.predict(), atol=1e-5 * unit)
    np.testing.assert_allclose(
        forest.mean_abs_shap(), np.abs(explained).mean(axis=0), rtol=1e-4
    )


def test_a_chain_of_rare_taxa_is_explained_exactly():
    """Each split peels off one row, so paths are as long as they can be."""
    target = np.linspace(0, 1, 150)
    forest = grow_forest(
        bin_columns(np.eye(150)), target, ForestSettings(n_trees=2, max_depth=None)
    )
    assert forest.nodes["depth"].max() > 80
    total = forest.expected_value + forest.shap_values().sum(axis=1)
    np.testing.assert_allclose(total, forest.predict(), atol=1e-5)
