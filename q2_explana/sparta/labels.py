"""Samples' classes, and the ways to split and shuffle them subject by subject."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

MAX_DRAWS = 1000


@dataclass(frozen=True)
class Labels:
    """Each sample's class and subject, as codes. A subject's samples are adjacent."""

    classes: np.ndarray
    subjects: np.ndarray  # ascending from 0
    n_classes: int

    def take(self, samples: np.ndarray) -> "Labels":
        subjects = np.unique(self.subjects[samples], return_inverse=True)[1]
        return Labels(self.classes[samples], subjects, self.n_classes)

    def membership(self) -> np.ndarray:
        """Subjects by classes: whether the subject has a sample of the class."""
        member = np.zeros((self.subjects[-1] + 1, self.n_classes), bool)
        member[self.subjects, self.classes] = True
        return member


def averager(groups: np.ndarray) -> sparse.csr_array:
    """The matrix that turns rows into the means of their groups, coded from 0."""
    weights = 1 / np.bincount(groups)[groups]
    return sparse.csr_array((weights, (groups, np.arange(len(groups)))))


def draw_test_set(labels: Labels, size: float, rng: np.random.Generator) -> np.ndarray:
    """Mark the samples of a stratified share of the subjects."""
    member = labels.membership()
    for _ in range(MAX_DRAWS):
        steps = np.floor(rng.random() + size * np.arange(len(member) + 1))
        chosen = (np.diff(steps) > 0)[_stratified_places(member, rng)]
        if member[chosen].any(axis=0).all() and member[~chosen].sum(axis=0).min() > 1:
            return chosen[labels.subjects]
    raise ValueError(
        f"A test set of {size:.0%} of the subjects cannot hold every class and leave "
        "two subjects of each to learn from. Change --p-test-size, or leave out the "
        "smallest class with --p-where."
    )


def draw_folds(labels: Labels, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each sample's fold, with the subjects of every class dealt out evenly."""
    return (_stratified_places(labels.membership(), rng) % n_folds)[labels.subjects]


def shuffle(labels: Labels, rng: np.random.Generator) -> Labels:
    """Cut the tie between classes and samples, but keep how classes cluster.

    Subjects with one class trade it. Subjects whose class changes trade their whole
    series with one of equal length, and rotate it.
    """
    sizes = np.bincount(labels.subjects)
    starts = np.cumsum(sizes) - sizes
    kinds = np.where(labels.membership().sum(axis=1) > 1, sizes, 0)
    donors = np.empty(len(sizes), int)
    donors[np.argsort(kinds, kind="stable")] = _shuffled_within(kinds, rng)
    donor = donors[labels.subjects]
    turned = np.arange(len(donor)) + rng.integers(sizes[donors])[labels.subjects]
    classes = labels.classes[starts[donor] + turned % sizes[donor]]
    return Labels(classes, labels.subjects, labels.n_classes)


def _stratified_places(member: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each subject's place in a random queue in which like subjects stand together."""
    strata = np.unique(member, axis=0, return_inverse=True)[1].ravel()
    return np.argsort(_shuffled_within(strata, rng))


def _shuffled_within(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.lexsort((rng.random(len(groups)), groups))
