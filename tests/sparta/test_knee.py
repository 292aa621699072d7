import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from q2_explana.sparta.knee import up_to_knee


def test_the_knee_itself_is_kept():
    importances = np.array([0.02, 1.0, 0.01, 0.1, 0.6, 0.03, 0.0])
    assert list(up_to_knee(importances)) == [1, 3, 4]


def test_an_unused_feature_is_never_kept():
    assert list(up_to_knee(np.array([0.0, 1.0, 0.0, 0.0]))) == [1]


def test_equal_importances_have_no_knee():
    assert list(up_to_knee(np.ones(3))) == [0, 1, 2]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=50).map(np.array))
def test_what_is_kept_is_the_top_of_the_ranking(importances):
    kept = up_to_knee(importances)
    assert importances[kept].min() >= np.delete(importances, kept).max(initial=0)


def test_the_knee_is_the_papers(shared_data):
    expected = pd.read_csv(shared_data / "sparta/ibd/expected-knee.tsv.gz", sep="\t")
    kept = up_to_knee(expected["importance"].to_numpy())
    assert list(kept) == list(np.flatnonzero(expected["selected"]))
