"""The confounders of a design, as columns for a linear model."""

import numpy as np
import pandas as pd

from ..study.data import Design, Study

MAX_KNOTS = 4
_SAMPLES_PER_KNOT = 20


def adjuster_columns(study: Study, design: Design) -> np.ndarray:
    """Rows by columns. A change is adjusted for the values at both of its ends."""
    terms = [term for _, column in study.adjusters.items() for term in _terms(column)]
    by_sample = np.column_stack([np.empty((len(study.samples), 0)), *terms])
    ends = [design.later] + ([] if design.reference is None else [design.reference])
    columns = np.hstack([by_sample[rows] for rows in ends])
    return columns[:, np.ptp(columns, axis=0) > 0]


def _terms(column: pd.Series) -> list[np.ndarray]:
    """An indicator per category, or a line that may bend. Missing is a level."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return [codes == code for code in np.unique(codes)]
    values = column.to_numpy(float)
    missing = np.isnan(values)
    known = values[~missing]
    if not len(known) or np.ptp(known) == 0:
        return [missing]
    values = np.where(missing, np.median(known), values)
    n_knots = min(MAX_KNOTS, len(known) // _SAMPLES_PER_KNOT)
    knots = np.unique(np.quantile(known, np.arange(n_knots + 1) / (n_knots + 1)))
    return [missing, *(np.maximum(values - knot, 0) / known.std() for knot in knots)]
