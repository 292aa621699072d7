"""One iteration's forests: tuned out of bag, then grown, ranked and tested."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from q2_explana.forest import BinnedData, Classifier, ForestSettings, grow_classifier
from q2_explana.forest.threads import run_tasks
from q2_explana.progress import Progress
from q2_explana.selection.score import auc
from q2_explana.sparta.labels import Labels

# The paper's grid, less the number of trees: more trees never make a forest worse.
GRID = tuple(product(("sqrt", "log2"), range(1, 6)))


@dataclass(frozen=True)
class Forests:
    """Grows class-balanced forests that resample the subjects of ``labels``."""

    labels: Labels
    n_threads: int

    def grow(self, data: BinnedData, settings: ForestSettings) -> Classifier:
        labels = self.labels
        return grow_classifier(
            data,
            labels.classes,
            settings,
            groups=labels.subjects,
            n_classes=labels.n_classes,
        )

    def tune(
        self, data: BinnedData, settings: ForestSettings, progress: Progress
    ) -> ForestSettings:
        """The point of the grid with the best AUC on subjects out of the bag."""
        candidates = [
            replace(settings, max_features=rule, min_samples_leaf=leaf)  # type: ignore[arg-type]
            for rule, leaf in GRID
        ]

        def score(candidate: ForestSettings) -> float:
            forest = self.grow(data, candidate)
            return auc(self.labels.classes, forest.oob_probabilities())

        scores = run_tasks(score, candidates, self.n_threads, progress)
        return candidates[np.argmax(np.nan_to_num(scores))]

    def rank_and_predict(
        self,
        data: BinnedData,
        unseen: BinnedData,
        forests: list[ForestSettings],
        importance: str,
        progress: Progress,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's share of the importance, and each forest's probabilities."""

        def fit(settings: ForestSettings) -> tuple[np.ndarray, np.ndarray]:
            forest = self.grow(data, settings)
            ranked = (
                forest.mean_abs_shap() if importance == "shap" else forest.importance()
            )
            return ranked, forest.probabilities(unseen)

        importances, probabilities = zip(
            *run_tasks(fit, forests, self.n_threads, progress)
        )
        total = np.sum(importances, axis=0)
        return total / (total.sum() or 1), np.array(probabilities)
