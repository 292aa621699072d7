"""One run: hold out a test set, then rank, cut at the knee and rank again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from q2_explana.forest import ForestSettings, bin_columns
from q2_explana.progress import Progress, part
from q2_explana.selection.score import auc
from q2_explana.sparta.cohort import RUNS, Cohort, random_stream
from q2_explana.sparta.forests import Forests
from q2_explana.sparta.knee import up_to_knee
from q2_explana.sparta.labels import Labels, draw_folds
from q2_explana.sparta.settings import SpartaSettings

N_FOLDS = 5


@dataclass(frozen=True)
class Iteration:
    """What one run found for one profile after some number of selections."""

    features: np.ndarray  # positions in the profile, ascending
    importances: np.ndarray  # of those features; they sum to one
    max_features: str
    min_samples_leaf: int
    validation_auc: float
    test_auc: float
    probabilities: np.ndarray  # test samples by classes


@dataclass(frozen=True)
class Run:
    number: int  # from 1
    iterations: dict[str, list[Iteration]]  # by profile; the first has every feature


@dataclass(frozen=True)
class _Fit:
    features: np.ndarray
    importances: np.ndarray
    forest: ForestSettings
    probabilities: np.ndarray  # classifiers by held-out samples by classes


def make_run(cohort: Cohort, number: int, n_threads: int, progress: Progress) -> Run:
    """Every profile gets the same test set, folds and seeds."""
    if number > cohort.settings.n_runs:
        raise ValueError(f"The cohort has only {cohort.settings.n_runs} runs.")
    iterations = {}
    for step, (name, features) in enumerate(cohort.profiles.items()):
        runner = _Runner(
            cohort.settings, random_stream(cohort.settings, RUNS, number), n_threads
        )
        share = 1 / len(cohort.profiles)
        iterations[name] = runner.run(
            features.for_classifiers(),
            cohort.labels,
            cohort.test_sets[number - 1],
            part(progress, step * share, (step + 1) * share),
        )
    return Run(number, iterations)


@dataclass(frozen=True)
class _Runner:
    settings: SpartaSettings
    rng: np.random.Generator
    n_threads: int

    def run(
        self, values: np.ndarray, labels: Labels, test: np.ndarray, progress: Progress
    ) -> list[Iteration]:
        known, unseen, learnt = values[~test], values[test], labels.take(~test)
        fits = self._select(known, learnt, unseen, (), part(progress, 0, 0.6))
        folds = draw_folds(learnt, N_FOLDS, self.rng)
        validation = self._validate(known, learnt, folds, fits, part(progress, 0.6, 1))
        iterations = []
        for fit, validation_auc in zip(fits, validation):
            probabilities = fit.probabilities
            if self.settings.estimator == "svm":
                from q2_explana.sparta.svm import svm_scores

                kept = known[:, fit.features], unseen[:, fit.features]
                probabilities = svm_scores(*kept, learnt.classes, folds)[None]
            scores = [auc(labels.classes[test], each) for each in probabilities]
            iterations.append(
                Iteration(
                    features=fit.features,
                    importances=fit.importances,
                    max_features=str(fit.forest.max_features),
                    min_samples_leaf=fit.forest.min_samples_leaf,
                    validation_auc=validation_auc,
                    test_auc=float(np.median(scores)),
                    probabilities=probabilities.mean(axis=0),
                )
            )
        return iterations

    def _select(
        self,
        known: np.ndarray,
        labels: Labels,
        unseen: np.ndarray,
        tuned: Sequence[ForestSettings],
        progress: Progress,
    ) -> list[_Fit]:
        """All the iterations. A fold reuses the run's ``tuned`` forests, and fewer."""
        settings, forests = self.settings, Forests(labels, self.n_threads)
        n_forests = -(-settings.n_classifiers // (N_FOLDS if tuned else 1))
        features = np.flatnonzero(np.ptp(known, axis=0))
        if not len(features):  # a fold may hold the only sample that differs
            features = np.arange(known.shape[1])
        data = bin_columns(known[:, features], self.n_threads)
        held_out = data.encode(unseen[:, features])
        edges = np.linspace(0, 1, 2 * settings.n_iterations + 3)
        fits = []
        for iteration in range(settings.n_iterations + 1):
            start, middle, stop = edges[2 * iteration : 2 * iteration + 3]
            seeds = self.rng.integers(2**63, size=n_forests + 1).tolist()
            if tuned:
                forest = tuned[iteration]
            else:
                plain = ForestSettings(
                    settings.n_estimators, max_depth=None, seed=seeds[0]
                )
                forest = forests.tune(data, plain, part(progress, start, middle))
            importances, probabilities = forests.rank_and_predict(
                data,
                held_out,
                [replace(forest, seed=seed) for seed in seeds[1:]],
                settings.importance,
                part(progress, middle, stop),
            )
            fits.append(_Fit(features, importances, forest, probabilities))
            kept = up_to_knee(importances)
            if len(kept) == len(features):
                break  # further iterations would only repeat this one
            features = features[kept]
            data, held_out = data.take_columns(kept), held_out.take_columns(kept)
        return fits + fits[-1:] * (settings.n_iterations + 1 - len(fits))

    def _validate(
        self,
        values: np.ndarray,
        labels: Labels,
        folds: np.ndarray,
        fits: list[_Fit],
        progress: Progress,
    ) -> list[float]:
        """Each iteration's AUC on training subjects that its selection did not see.

        Out-of-bag scores cannot tell this: after one selection every training sample
        has helped to pick the features, so they rise even on noise.
        """
        tuned = [fit.forest for fit in fits]
        probabilities = np.empty((len(fits), len(values), labels.n_classes))
        for fold in np.unique(folds):
            out = folds == fold
            report = part(progress, fold / N_FOLDS, (fold + 1) / N_FOLDS)
            again = self._select(
                values[~out], labels.take(~out), values[out], tuned, report
            )
            probabilities[:, out] = [fit.probabilities.mean(axis=0) for fit in again]
        return [auc(labels.classes, each) for each in probabilities]
