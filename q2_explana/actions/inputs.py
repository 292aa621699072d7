"""QIIME 2's objects as the plain values that ``q2_explana.study`` takes."""

import sys
from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import biom
import pandas as pd
import qiime2
import skbio

from q2_explana.progress import announce
from q2_explana.settings import StudySettings

if TYPE_CHECKING:
    from q2_explana.study import Log, RawTable, Study


def study_settings(**options: Any) -> StudySettings:
    """Settings from an action's arguments. Others, and those left out, are ignored."""
    given = {field.name: options.get(field.name) for field in fields(StudySettings)}
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in given.items()
        if value is not None
    }
    return StudySettings(**values)


def require_outcome(metadata: qiime2.Metadata | None, column: str | None) -> None:
    """For a pipeline's step, whose signature cannot mark these two as required."""
    if metadata is None or column is None:
        raise ValueError("--m-metadata-file and --p-outcome-column are required.")


def load_study(
    metadata: qiime2.Metadata,
    settings: StudySettings,
    table: biom.Table | None = None,
    other_tables: Mapping[str, biom.Table] | None = None,
    distance_matrices: Mapping[str, skbio.DistanceMatrix] | None = None,
) -> "Study":
    from q2_explana.study import prepare_study

    return prepare_study(
        metadata.to_dataframe(),
        settings,
        raw_tables(table, other_tables),
        distance_frames(distance_matrices),
        wanted_ids(metadata, settings.where),
    )


def wanted_ids(metadata: qiime2.Metadata, where: str | None) -> set[str] | None:
    """The samples that satisfy ``--p-where``; ``None`` if there is no such filter."""
    if where is None:
        return None
    from q2_explana.study import require_columns
    from q2_explana.study.where import for_filtering

    frame = metadata.to_dataframe()
    try:
        return qiime2.Metadata(for_filtering(frame, where)).get_ids(where)
    except ValueError as error:
        cause = str(error.__cause__ or error)
        message = (
            f"--p-where {where!r} cannot be applied ({cause}). Put column names in "
            "square brackets and text in single quotes: "
            "\"[site]='gut' AND [age]>=18\"."
        )
    unknown = cause.partition("no such column: ")[2]
    require_columns(frame, [unknown] if f"[{unknown}]" in where else [], "--p-where")
    raise ValueError(message)


def raw_table(table: biom.Table) -> "RawTable":
    from q2_explana.study import RawTable

    return RawTable(table.matrix_data.T, table.ids("sample"), table.ids("observation"))


def raw_tables(
    table: biom.Table | None, other_tables: Mapping[str, biom.Table] | None = None
) -> dict[str, "RawTable"]:
    from q2_explana.study import MAIN_TABLE

    tables = {str(name): other for name, other in (other_tables or {}).items()}
    if MAIN_TABLE in tables:
        raise ValueError(
            f"The name {MAIN_TABLE!r} belongs to --i-table. Give the table in "
            "--i-other-tables another."
        )
    if table is not None:
        tables[MAIN_TABLE] = table
    return {name: raw_table(table) for name, table in tables.items()}


def distance_frames(
    matrices: Mapping[str, skbio.DistanceMatrix] | None,
) -> dict[str, pd.DataFrame]:
    return {str(name): m.to_data_frame() for name, m in (matrices or {}).items()}


def show_log(log: "Log") -> None:
    """For actions with no report: losses on the terminal, more under --verbose."""
    losses = log.losses("sample", "column").strip()
    for line in filter(None, [*log.warnings, losses]):
        announce(line)
    print(*log.warnings, *log.summary(), sep="\n", file=sys.stderr)
