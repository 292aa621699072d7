"""The tables of a selection: their columns, and how they are kept as TSV files."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

TEXT, NUMBER, COUNT = "object", "float64", "Int64"
Schema = Mapping[str, str]

FEATURES: Schema = {
    "model": TEXT,
    "feature": TEXT,
    "source": TEXT,
    "variable": TEXT,
    "level": TEXT,
    "reference_level": TEXT,
    "decision": TEXT,
    "q_value": NUMBER,
    "rank": COUNT,
    "importance": NUMBER,
    "direction": TEXT,
    "id": TEXT,
    "kind": TEXT,
    "p_value": NUMBER,
    "evidence": NUMBER,
    "pattern": TEXT,
    "partner": TEXT,
    "stability": NUMBER,
    "prevalence": NUMBER,
    "class": TEXT,
    "level_shap": NUMBER,
    "level_rows": COUNT,
    "slope": NUMBER,
    "slope_low": NUMBER,
    "slope_high": NUMBER,
    "correlated_group": COUNT,
}
MODELS: Schema = {
    "model": TEXT,
    "status": TEXT,
    "n_rows": COUNT,
    "n_subjects": COUNT,
    "n_features": COUNT,
    "metric": TEXT,
    "score": NUMBER,
    "score_low": NUMBER,
    "score_high": NUMBER,
    "score_adjusters": NUMBER,
    "score_unaccepted": NUMBER,
    "n_accepted": COUNT,
    "n_tentative": COUNT,
    "r2_all": NUMBER,
    "r2_selected": NUMBER,
    "subject_variance": NUMBER,
    "residual_variance": NUMBER,
    "threshold": NUMBER,
    "verdict": TEXT,
    "caveat": TEXT,
}
LOG: Schema = dict.fromkeys(("model", "kind", "name", "action", "reason"), TEXT)
SHADOWS: Schema = {"model": TEXT, "evidence": NUMBER}


def samples_schema(has_classes: bool) -> Schema:
    return {
        **dict.fromkeys(("sample_id", "individual_id", "state"), TEXT),
        "time": NUMBER,
        "outcome": TEXT if has_classes else NUMBER,
    }


def rows_schema(n_classes: int) -> Schema:
    return {
        **dict.fromkeys(("sample_id", "reference_sample_id", "individual_id"), TEXT),
        **dict.fromkeys(("observed", "predicted"), TEXT if n_classes else NUMBER),
        "explained": COUNT,
        **{f"probability_{code}": NUMBER for code in range(n_classes)},
    }


def conform(data: Any, schema: Schema) -> pd.DataFrame:
    """Make a table with exactly the schema's columns; those not given are empty."""
    table = pd.DataFrame(data).reindex(columns=list(schema)).astype(dict(schema))
    for name, kind in schema.items():
        if kind == TEXT:
            table[name] = as_text(table[name])
    return table.reset_index(drop=True)


def as_text(column: pd.Series) -> np.ndarray:
    return np.where(column.isna(), "", column.astype(object))


def write_table(table: pd.DataFrame, path: Path, digits: int = 12) -> None:
    """Write a TSV file. Several times faster than pandas when it must round."""
    columns = [format_cells(column, digits) for _, column in table.items()]
    # Older Pythons leave a lone carriage return unquoted, which would end its row.
    has_return = any("\r" in "".join(cells) for cells in (table.columns, *columns))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(
            file,
            delimiter="\t",
            lineterminator="\n",
            quoting=csv.QUOTE_ALL if has_return else csv.QUOTE_MINIMAL,
        )
        writer.writerow(table.columns)
        writer.writerows(zip(*columns))


def format_cells(column: pd.Series, digits: int) -> list[str]:
    missing = column.isna().tolist()
    form = f"%.{digits}g" if column.dtype.kind == "f" else "%s"
    return ["" if gap else form % cell for cell, gap in zip(column.tolist(), missing)]


def read_header(path: Path) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        return next(csv.reader(file, delimiter="\t"), [])


def read_table(path: Path, schema: Schema) -> pd.DataFrame:
    """Read the schema's columns. Only an empty number is missing: `NA` is a name."""
    if not schema:
        return pd.DataFrame()
    try:
        table = pd.read_csv(
            path,
            sep="\t",
            encoding="utf-8",
            usecols=list(schema),
            dtype=dict(schema),
            keep_default_na=False,
            na_values={name: [""] for name, kind in schema.items() if kind != TEXT},
            skip_blank_lines=False,
        )
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path.name} cannot be read: {error}") from error
    return table[list(schema)]
