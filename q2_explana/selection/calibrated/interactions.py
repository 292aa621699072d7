"""Find each predictor's most promising partner in an interaction."""

import numpy as np

from q2_explana.selection.calibrated.null_model import NullModel
from q2_explana.selection.calibrated.predictors import Predictors

# Each further partner raises the bar for all, and rare features make poor partners.
MAX_PARTNERS = 512


def can_interact(group: Predictors) -> bool:
    """In a change model, a product is taken in each sample and then differenced."""
    design = group.design
    return design.reference is None or (group.by_sample and not design.absolute)


class Partners:
    def __init__(self, groups: list[Predictors]) -> None:
        groups = [group for group in groups if can_interact(group)]
        self.positions = np.empty(0, int)
        if not groups:
            return
        columns = groups[0].design.columns
        offered = np.concatenate([group.positions for group in groups])
        commonness = np.where(columns["kind"] == "feature", columns["prevalence"], 2)
        best = offered[np.argsort(-commonness[offered], kind="stable")[:MAX_PARTNERS]]
        picks = [np.flatnonzero(np.isin(group.positions, best)) for group in groups]
        self.positions = np.concatenate([g.positions[p] for g, p in zip(groups, picks)])
        self.scores = np.hstack([g.standard_scores(p) for g, p in zip(groups, picks)])

    def choose(self, group: Predictors, columns: slice, null: NullModel) -> np.ndarray:
        """Each column's best partner, by a score that takes samples as independent."""
        design, scores = group.design, group.standard_scores(columns)
        residuals = null.row_residuals
        weights = np.bincount(design.later, residuals, len(scores))
        if design.reference is not None:
            weights -= np.bincount(design.reference, residuals, len(scores))
        products = (scores * weights.astype(np.float32)[:, None]).T @ self.scores
        variances = (scores**2).T @ self.scores**2
        promise = products**2 / (variances + 1e-6)
        promise[group.positions[columns, None] == self.positions] = -1
        return promise.argmax(axis=1)

    def products(
        self, group: Predictors, columns: slice | list[int], partners: np.ndarray
    ) -> np.ndarray:
        return group.to_rows(group.standard_scores(columns) * self.scores[:, partners])
