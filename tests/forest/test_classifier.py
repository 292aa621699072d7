import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from q2_explana.forest import ForestSettings, bin_columns, grow_classifier

DEEP = ForestSettings(n_trees=200, max_features="sqrt", max_depth=None)


def make_classes(rng, shares, n_rows=300):
    labels = rng.choice(len(shares), n_rows, p=shares)
    values = rng.normal(size=(n_rows, 16))
    values[np.arange(n_rows), labels] += 1.8
    return values, labels


def mean_auc(labels, probabilities):
    return roc_auc_score(np.eye(probabilities.shape[1])[labels], probabilities)


@pytest.mark.parametrize("shares", [[0.8, 0.2], [0.5, 0.3, 0.2]])
def test_auc_and_importance_match_scikit_learn(rng, shares):
    values, labels = make_classes(rng, shares)
    theirs = RandomForestClassifier(
        200, class_weight="balanced", oob_score=True, random_state=0
    ).fit(values, labels)
    ours = grow_classifier(bin_columns(values), labels, DEEP)
    probabilities = ours.oob_probabilities()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert mean_auc(labels, probabilities) == pytest.approx(
        mean_auc(labels, theirs.oob_decision_function_), abs=0.02
    )
    assert ours.importance() == pytest.approx(theirs.feature_importances_, abs=0.05)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.4, 0.3, 0.3]])
def test_shap_values_speak_of_the_named_class(rng, shares):
    values, labels = make_classes(rng, shares)
    classifier = grow_classifier(bin_columns(values), labels, ForestSettings(30))
    explained = [classifier.shap_values(label) for label in range(len(shares))]
    for label, shap in enumerate(explained):
        assert np.corrcoef(shap[:, label], values[:, label])[0, 1] > 0.7
    expected = np.abs(explained).mean(axis=(0, 1))
    assert classifier.mean_abs_shap() == pytest.approx(expected, rel=1e-4)


def test_classes_weigh_equally():
    labels = np.repeat([0, 1], [90, 10])
    data = bin_columns(np.zeros((100, 1)))
    classifier = grow_classifier(data, labels, DEEP)
    assert classifier.probabilities()[:, 1] == pytest.approx(0.5)


def test_labels_of_subjects_score_at_chance_without_signal(rng):
    subjects = np.repeat(np.arange(12), 10)
    labels = subjects % 2
    scores = []
    for _ in range(30):
        data = bin_columns(rng.normal(size=(120, 20)))
        classifier = grow_classifier(data, labels, ForestSettings(60), groups=subjects)
        scores.append(mean_auc(labels, classifier.oob_probabilities()))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)


def test_a_class_without_rows_gets_no_probability(rng):
    values, labels = make_classes(rng, [0.5, 0.5], n_rows=40)
    classifier = grow_classifier(bin_columns(values), labels, DEEP, n_classes=3)
    assert classifier.probabilities()[:, 2] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("labels", [[0, 0.5, 1], [0, -1, 1]])
def test_labels_must_be_codes(labels):
    with pytest.raises(ValueError, match="whole numbers"):
        grow_classifier(bin_columns(np.eye(3)), np.array(labels), DEEP)
