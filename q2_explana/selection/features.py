"""One model's rows of ``features.tsv``."""

import numpy as np
import pandas as pd

from . import tables
from .correlation import correlated_groups
from .decisions import Decisions
from .directions import direction
from .effects import Effects
from .result import DECISIONS, INDICATOR_KINDS
from .slopes import mixed_slopes
from .task import Task


def describe_features(
    task: Task, decisions: Decisions, effects: Effects, plotted: np.ndarray
) -> pd.DataFrame:
    """A row per predictor, best first, indexed by its position in the design."""
    design = task.design
    parts = design.columns, decisions.features
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    table["model"] = design.model
    table["class"] = [task.labels[target] for target in effects.target]
    table["importance"] = effects.importance

    standing = table["decision"].map(DECISIONS.index)
    order = np.lexsort((-table["evidence"].fillna(0), -effects.importance, standing))
    table["rank"] = np.argsort(order) + 1
    shown = design.values[plotted]
    table["correlated_group"] = correlated_groups(shown, order)

    indicators = table["kind"].isin(INDICATOR_KINDS).to_numpy()
    level_rows = (design.values[:, indicators] == 1).sum(axis=0)
    table.loc[indicators, "level_rows"] = level_rows
    table["level_shap"] = effects.level_shap / table["level_rows"].replace(0, np.nan)
    table[["slope", "slope_low", "slope_high"]] = _slopes(task, effects, indicators)

    table = tables.conform(table, tables.FEATURES)
    table["direction"] = list(map(direction, shown.T, effects.shap.T, table["pattern"]))
    # A test can pass a predictor that no tree splits on. Its slope then gives the way.
    unused = (table["direction"] == "") & (table["decision"] != "rejected")
    table.loc[unused & (table["slope"] > 0), "direction"] = "positive"
    table.loc[unused & (table["slope"] < 0), "direction"] = "negative"
    return table.iloc[order]


def _slopes(task: Task, effects: Effects, indicators: np.ndarray) -> np.ndarray:
    design = task.design
    slopes = np.empty((len(indicators), 3))
    for target, response in enumerate(task.responses):
        columns = effects.target == target
        values = design.values if columns.all() else design.values[:, columns]
        slopes[columns] = mixed_slopes(
            values, response, design.subjects, task.covariates
        )
    numbers = np.flatnonzero(~indicators & np.isfinite(slopes[:, 0]))
    spreads = [np.nanstd(design.values[:, column], dtype=float) for column in numbers]
    slopes[numbers] *= np.array(spreads)[:, None]
    return slopes
