"""The headline score: a forest of all the predictors, on subjects it has not seen."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_explana.forest import (
    BinnedData,
    ForestSettings,
    bin_columns,
    grow_classifier,
    grow_forest,
)
from q2_explana.progress import Progress, silent
from q2_explana.selection.score import Score, score_predictions
from q2_explana.selection.task import Stage, Task
from q2_explana.study.data import Study


@dataclass(frozen=True)
class Holdout:
    predictions: np.ndarray  # rows by classes, or by one; NaN if no tree left a row out
    score: Score  # of the predictors and adjusters together
    adjusters_score: float  # of the adjusters alone; NaN without any


def predict_unseen(study: Study, task: Task, progress: Progress) -> Holdout:
    design, seed = task.design, task.seed(Stage.SCORE)
    data, settings = task.data, task.forest_settings(seed)

    def score(predictions: np.ndarray) -> Score:
        return score_predictions(design.outcome, predictions, design.subjects, seed)

    alone = np.nan
    if not study.adjusters.empty:
        by_sample = pd.get_dummies(study.adjusters).to_numpy(float)
        ends = [rows for rows in (design.later, design.reference) if rows is not None]
        adjusters = bin_columns(np.hstack([by_sample[rows] for rows in ends]))
        data = data.beside(adjusters)
        # With so few columns, small leaves would only repeat single rows.
        smooth = replace(settings, max_features=1.0, min_samples_leaf=5)
        alone = score(_predict(task, adjusters, smooth, silent)).value
    predictions = _predict(task, data, settings, progress)
    return Holdout(predictions, score(predictions), alone)


def _predict(
    task: Task, data: BinnedData, settings: ForestSettings, progress: Progress
) -> np.ndarray:
    outcome, subjects = task.design.outcome, task.design.subjects
    if outcome.classes:
        return grow_classifier(
            data,
            outcome.values,
            settings,
            groups=subjects,
            n_classes=len(outcome.classes),
            progress=progress,
        ).oob_probabilities()
    forest = grow_forest(
        data, outcome.values, settings, groups=subjects, progress=progress
    )
    return forest.oob_predictions()[:, None]
