"""From tables and metadata to aligned samples, pairs of visits and designs."""

from q2_explana.study.align import Aligned, align
from q2_explana.study.columns import read_column, require_columns
from q2_explana.study.data import Design, DesignUnavailable, Outcome, Study, Table
from q2_explana.study.design import build_design
from q2_explana.study.log import Log
from q2_explana.study.outcome import read_outcome
from q2_explana.study.prepare import prepare_study
from q2_explana.study.tables import MAIN_TABLE, RawTable

__all__ = [
    "MAIN_TABLE",
    "Aligned",
    "Design",
    "DesignUnavailable",
    "Log",
    "Outcome",
    "RawTable",
    "Study",
    "Table",
    "align",
    "build_design",
    "prepare_study",
    "read_column",
    "read_outcome",
    "require_columns",
]
