"""The ``delta-tables`` and ``categorical-changes`` actions."""

from typing import TYPE_CHECKING

import biom
import qiime2
import skbio
from q2_types.feature_table import BIOMV210Format

from q2_explana import __version__
from q2_explana.actions.inputs import (
    distance_frames,
    raw_tables,
    show_log,
    study_settings,
    wanted_ids,
)
from q2_explana.settings import StudySettings
from q2_explana.types.pairs import PairMetadata

if TYPE_CHECKING:
    from q2_explana.study import Log, RawTable


def delta_tables(
    table: biom.Table,
    metadata: qiime2.Metadata,
    individual_id_column: str,
    state_column: str,
    distance_matrices: skbio.DistanceMatrix = None,
    state_order: list[str] | None = None,
    baseline_state: str | None = None,
    where: str | None = None,
    replicate_handling: str = StudySettings.replicate_handling,
    transform: str = StudySettings.transform,
    absolute_values: bool = StudySettings.absolute_values,
    random_state: int = StudySettings.random_state,
) -> (BIOMV210Format, BIOMV210Format, BIOMV210Format, PairMetadata):  # type: ignore[syntax]
    settings = study_settings(**locals())

    from q2_explana.study import align
    from q2_explana.study.changes import compute_deltas
    from q2_explana.study.pairs import REFERENCES

    wanted = wanted_ids(metadata, where)
    aligned = align(metadata.to_dataframe(), settings, raw_tables(table), wanted)
    deltas = compute_deltas(aligned, settings, distance_frames(distance_matrices))
    show_log(aligned.log)
    tables = [_write(deltas.table(kind), aligned.log) for kind in REFERENCES]
    return (*tables, PairMetadata(deltas.pairs))


def categorical_changes(
    metadata: qiime2.Metadata,
    individual_id_column: str,
    state_column: str,
    columns: list[str] | None = None,
    reference: str = "previous",
    state_order: list[str] | None = None,
    baseline_state: str | None = None,
    where: str | None = None,
    replicate_handling: str = StudySettings.replicate_handling,
    random_state: int = StudySettings.random_state,
) -> (PairMetadata, BIOMV210Format):  # type: ignore[syntax]
    settings = study_settings(**locals())
    if baseline_state is not None and reference != "first":
        raise ValueError("--p-baseline-state needs --p-reference first.")

    from q2_explana.study import align
    from q2_explana.study.changes import compute_categorical_changes

    aligned = align(metadata.to_dataframe(), settings, {}, wanted_ids(metadata, where))
    changes, indicators = compute_categorical_changes(
        aligned, settings, columns or (), reference
    )
    show_log(aligned.log)
    return PairMetadata(changes), _write(indicators, aligned.log)


def _write(table: "RawTable", log: "Log") -> BIOMV210Format:
    """Written here because QIIME 2's own writer would drop the log."""
    from scipy import sparse

    written = biom.Table(
        sparse.csc_matrix(table.matrix.T),
        list(table.feature_ids),
        list(table.sample_ids),
        sample_group_metadata={"log": ("tsv", log.as_tsv())},
    )
    file = BIOMV210Format()
    with file.open() as handle:
        written.to_hdf5(handle, f"q2-explana {__version__}")
    return file
