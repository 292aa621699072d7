"""From a table's measurements to the values that are modelled."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_explana.study import limits
from q2_explana.study.data import Table
from q2_explana.study.log import Log
from q2_explana.study.replicates import Visits
from q2_explana.study.tables import MAIN_TABLE, Measurements, describe
from q2_explana.threads import spans

_CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class VisitTable:
    """A table with a row per visit, still sparse and untransformed."""

    values: sparse.csr_array  # shares under any transform but "none"
    shares: sparse.csr_array | None
    depths: np.ndarray | None


def by_visit(table: Measurements, visits: Visits) -> VisitTable:
    """Replicates weigh the same whatever their depth, and their reads add up."""
    rows = table.sample_ids.get_indexer(visits.members)
    matrix = table.matrix[rows]
    if table.scale != "composition":
        return VisitTable(visits.mean_rows(matrix), None, None)
    given = visits.mean_rows(matrix.copy()) if table.transform == "none" else None
    matrix.data /= np.repeat(table.totals[rows], np.diff(matrix.indptr))
    depths = table.totals[rows] if table.counted else 1 / _smallest_shares(matrix)
    shares = visits.mean_rows(matrix)
    depths = np.bincount(visits.groups, depths)
    return VisitTable(shares if given is None else given, shares, depths)


def _smallest_shares(shares: sparse.csr_array) -> np.ndarray:
    return np.minimum.reduceat(shares.data, shares.indptr[:-1])


def transform_values(
    matrix: sparse.csr_array, transform: str
) -> tuple[sparse.csr_array, np.ndarray]:
    """The transformed table, as a sparse matrix plus each feature's value if absent."""
    absent = np.zeros(matrix.shape[1])
    if transform == "arcsine":
        values = np.arcsin(np.sqrt(matrix.data.clip(max=1)))
    elif transform == "clr":
        values, absent = _centred_log_ratios(matrix)
    else:
        return matrix, absent
    parts = (values, matrix.indices, matrix.indptr)
    return sparse.csr_array(parts, shape=matrix.shape), absent


def dense_values(matrix: sparse.csr_array, transform: str) -> np.ndarray:
    matrix, absent = transform_values(matrix, transform)
    values = matrix.astype(np.float32).toarray()
    values += absent.astype(np.float32)
    return values


def _centred_log_ratios(shares: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """CLR values of the cells that are present, above their feature's absent value.

    For a sample's geometric mean, zeros count as half the typical detection limit.
    Left at that, a zero's CLR would follow the sample's richness and so its depth, and
    could outrank a real observation. All zeros of a feature get one value instead,
    below every sample that has it.
    """
    from skbio.stats.composition import clr

    n_samples, n_features = shares.shape
    filled = shares[np.flatnonzero(np.diff(shares.indptr))]
    zero = np.median(_smallest_shares(filled)) / 2
    values, zero_ratios = [], []
    for rows in spans(n_samples, _CHUNK_CELLS // n_features):
        block = shares[rows].toarray()
        present = block > 0
        block[~present] = zero
        ratios = clr(block).reshape(block.shape)
        values.append(ratios[present])
        zero_ratios.append(ratios[:, 0] + np.log(zero / block[:, 0]))
    ratios = np.concatenate(values)
    absent = np.full(n_features, np.median(np.concatenate(zero_ratios)))
    np.minimum.at(absent, shares.indices, ratios - np.log(2))
    return ratios - absent[shares.indices], absent


def filter_and_transform(
    table: Measurements, visits: Visits, min_prevalence: float, log: Log
) -> Table:
    """Drop the features that are too rare or constant; only then go dense."""
    merged = by_visit(table, visits)
    matrix, (n_rows, n_features) = merged.values, merged.values.shape
    held = matrix.indices[~np.isnan(matrix.data)]
    prevalence = np.bincount(held, minlength=n_features) / n_rows
    rare = prevalence < min_prevalence

    def leave_out(features: np.ndarray, reason: str) -> None:
        where = "" if table.name == MAIN_TABLE else f" ({describe(table.name)})"
        log.left_out("feature", table.feature_ids[features], reason + where)

    leave_out(prevalence == 0, "absent from every sample")
    leave_out(
        rare & (prevalence > 0), f"in fewer than {100 * min_prevalence:g}% of samples"
    )
    kept = np.flatnonzero(~rare & (prevalence > 0))
    limits.check_limit(
        n_rows * len(kept),
        limits.MAX_CELLS,
        f"cells (samples times features) in {describe(table.name)} after filtering",
        "Raise --p-min-prevalence, or collapse the features to a higher rank.",
    )
    values = np.empty((n_rows, 0), np.float32)
    if len(kept):
        matrix = matrix if len(kept) == n_features else matrix[:, kept]
        values = dense_values(matrix, table.transform)
    varies = varying_columns(values)
    leave_out(kept[~varies], "the same in every sample")
    if not varies.all():
        kept, values = kept[varies], values.compress(varies, axis=1)
    return Table(
        name=table.name,
        feature_ids=table.feature_ids[kept],
        values=values,
        transform=table.transform,
        scale=table.scale,
        prevalence=prevalence[kept],
        shares=None if merged.shares is None else merged.shares[:, kept],
        depths=merged.depths,
        counted=table.counted,
    )


def varying_columns(values: np.ndarray) -> np.ndarray:
    """Which columns hold two different values, not counting missing ones."""
    return np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
