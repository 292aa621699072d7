from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_explana.sparta.labels import Labels, draw_folds, draw_test_set, shuffle

seeds = st.integers(0, 2**32)


def repeated(rng, n_classes=3, n_changing=0):
    """Thirty subjects with two to four samples; the first few change their class."""
    subjects = np.repeat(np.arange(30), rng.integers(2, 5, 30))
    classes = subjects % n_classes
    changing = subjects < n_changing
    classes[changing] = np.arange(changing.sum()) % n_classes
    return Labels(classes, subjects, n_classes)


def series(labels):
    return [tuple(labels.classes[labels.subjects == s]) for s in range(30)]


@given(seeds)
def test_a_test_set_is_a_stratified_fifth(seed):
    labels = Labels(np.repeat([0, 1], [85, 25]), np.arange(110), 2)
    test = draw_test_set(labels, 0.2, np.random.default_rng(seed))
    assert list(np.bincount(labels.classes[test])) == [17, 5]


@given(seeds, st.integers(0, 30))
def test_no_subject_is_on_both_sides_of_a_split(seed, n_changing):
    rng = np.random.default_rng(seed)
    labels = repeated(rng, n_changing=n_changing)
    test = draw_test_set(labels, 0.2, rng)
    assert not set(labels.subjects[test]) & set(labels.subjects[~test])
    assert set(labels.classes[test]) == {0, 1, 2}
    assert len(set(zip(labels.subjects, draw_folds(labels, 5, rng)))) == 30


def test_folds_share_out_every_class():
    labels = Labels(np.repeat([0, 1], [20, 5]), np.arange(25), 2)
    folds = draw_folds(labels, 5, np.random.default_rng(0))
    assert sorted(folds[labels.classes == 1]) == [0, 1, 2, 3, 4]


def test_an_impossible_test_set_is_refused():
    labels = Labels(np.arange(15) % 3, np.arange(15), 3)
    with pytest.raises(ValueError, match="--p-test-size"):
        draw_test_set(labels, 0.1, np.random.default_rng(0))


@given(seeds)
def test_a_shuffle_moves_a_diagnosis_with_the_whole_subject(seed):
    rng = np.random.default_rng(seed)
    labels = repeated(rng)
    shuffled = series(shuffle(labels, rng))
    assert all(len(set(own)) == 1 for own in shuffled)
    assert Counter(own[0] for own in shuffled) == {0: 10, 1: 10, 2: 10}
    assert shuffled != series(labels)


@given(seeds)
def test_a_shuffle_swaps_within_pairs(seed):
    labels = Labels(np.arange(60) % 2, np.arange(60) // 2, 2)
    shuffled = series(shuffle(labels, np.random.default_rng(seed)))
    assert set(shuffled) == {(0, 1), (1, 0)}


@given(seeds)
def test_a_shuffle_keeps_the_makeup_of_changing_subjects(seed):
    rng = np.random.default_rng(seed)
    labels = repeated(rng, n_changing=12)
    before, after = series(labels)[:12], series(shuffle(labels, rng))[:12]
    assert sorted(map(sorted, before)) == sorted(map(sorted, after))
