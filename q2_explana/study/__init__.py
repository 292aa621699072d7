"""From tables and metadata to aligned samples, pairs of visits and designs."""

from .align import Aligned, align, match_samples
from .columns import read_column, require_columns
from .data import Design, DesignUnavailable, Outcome, Study, Table
from .design import build_design
from .log import Log
from .outcome import check_outcome, make_outcome, read_outcome
from .prepare import prepare_study
from .tables import MAIN_TABLE, RawTable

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
    "check_outcome",
    "make_outcome",
    "match_samples",
    "prepare_study",
    "read_column",
    "read_outcome",
    "require_columns",
]
