"""Sort a design's columns by how they must be tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from q2_explana.selection import covariates
from q2_explana.selection.calibrated import abundance
from q2_explana.selection.calibrated.null_model import NullModel
from q2_explana.selection.calibrated.predictors import Predictors, measured
from q2_explana.study.data import Design, Study, Table

REFERENCE_ROUNDS = 2
# Where the reference's share follows the outcome, so do the errors in removing it. In
# simulated blooms they enlarge unrelated features' scores by up to a tenth.
DRAG_Z = 4
DRAG_SHRINKAGE = 1.1


@dataclass(frozen=True)
class Offer:
    groups: list[Predictors]
    # Rows by columns: what sequencing and whole-table turnover do to every feature.
    artefacts: np.ndarray


def offer(study: Study, design: Design, nulls: Sequence[NullModel]) -> Offer:
    """``nulls`` has a model per outcome, which finds each table's reference."""
    columns = design.columns
    kinds, variables = columns["kind"].to_numpy(), columns["variable"].to_numpy()
    left = np.ones(len(columns), bool)
    groups, artefacts = [], [np.empty((len(design.later), 0))]
    for table in study.tables:
        own = (columns["source"] == table.name).to_numpy()
        positions = np.flatnonzero(own & (kinds == "feature"))
        if not len(positions):
            continue
        chosen = table.feature_ids.get_indexer(variables[positions])
        if table.scale == "absolute":
            values = table.values[:, chosen]
            group = measured(
                design,
                positions,
                values,
                by_sample=True,
                grows_with_gap=design.absolute,
            )
        else:
            group, levels = _referenced(table, chosen, design, positions, nulls)
            artefacts.append(covariates.end_rows(design, levels.common[:, None]))
            if table.depths is not None:
                artefacts.append(covariates.depth_rows(design, table.depths))
            starts = np.flatnonzero(own & (kinds == "reference"))
            found = table.feature_ids[chosen].get_indexer(variables[starts])
            starts, found = starts[found >= 0], found[found >= 0]
            if len(starts):
                at_start = levels.subset(design.reference, found)
                groups.append(
                    Predictors(
                        design, starts, at_start.logs, by_sample=False, levels=at_start
                    )
                )
            left[starts] = False
        if design.reference is not None and len(positions) >= abundance.MIN_FEATURES:
            turnover = sum(np.nansum(group.changes(c), axis=1) for c in group.chunks())
            artefacts.append(np.c_[turnover] / len(positions))
        groups.append(group)
        left[positions] = False

    numbers = np.flatnonzero(kinds == "number")
    values = study.predictors[variables[numbers]].to_numpy(float)
    groups.append(
        measured(
            design, numbers, values, by_sample=True, grows_with_gap=design.absolute
        )
    )
    left[numbers] = False
    grows = np.isin(kinds, ("change", "distance"))
    for grows_with_gap in (False, True):
        positions = np.flatnonzero(left & (grows == grows_with_gap))
        values = design.values[:, positions]
        groups.append(
            measured(
                design,
                positions,
                values,
                by_sample=False,
                grows_with_gap=grows_with_gap,
            )
        )
    return Offer([g for g in groups if len(g.positions)], np.hstack(artefacts))


def _referenced(
    table: Table,
    chosen: np.ndarray,
    design: Design,
    positions: np.ndarray,
    nulls: Sequence[NullModel],
) -> tuple[Predictors, abundance.Levels]:
    abundances = abundance.Abundances(table, chosen)
    reference = np.ones(len(chosen), bool)
    for round_ in range(REFERENCE_ROUNDS + 1):
        levels = abundances.against(reference)
        group = Predictors(
            design,
            positions,
            levels.logs,
            by_sample=True,
            levels=levels,
            grows_with_gap=design.absolute,
        )
        if round_ == REFERENCE_ROUNDS:
            break
        scores = [
            np.hstack([null.slopes(group.trend(chunk)) for chunk in group.chunks()])
            for null in nulls
        ]
        z, precision = np.stack(scores, axis=1)
        typical = abundance.typical_features(z, precision * levels.response)
        if (typical == reference).all():
            break
        reference = typical
    scale = group.to_rows(levels.scale[:, None])
    if any(abs(null.slopes(scale)[0, 0]) > DRAG_Z for null in nulls):
        group = replace(group, shrinkage=DRAG_SHRINKAGE)
    return group, levels
