"""The parts of a result folder: TSV files with known columns, and an info.json.

A folder format names them as its files::

    class ProfilesFormat(TsvFormat):
        columns = ("profile", "verdict")

    class ResultDirectoryFormat(model.DirectoryFormat):
        info = model.File("info.json", format=ResultInfoFormat)  # an InfoFormat
        profiles = model.File("profiles.tsv", format=ProfilesFormat)
"""

import csv
import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qiime2.plugin import ValidationError, model

ROWS_OF_QUICK_CHECK = 10
LONGEST_CELL = 2**30  # one cell may list hundreds of lineages


class TsvFormat(model.TextFileFormat):
    """A tab-separated table that has at least ``columns``, and no ragged row."""

    columns: tuple[str, ...] = ()

    def _validate_(self, level: str) -> None:
        csv.field_size_limit(LONGEST_CELL)
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.reader(file, delimiter="\t")
            try:
                header = next(rows, [])
                if missing := [name for name in self.columns if name not in header]:
                    raise ValidationError(f"Columns are missing: {', '.join(missing)}.")
                limit = ROWS_OF_QUICK_CHECK if level == "min" else None
                for row in itertools.islice(rows, limit):
                    if row and len(row) != len(header):
                        raise ValidationError(
                            f"Line {rows.line_num} has {len(row)} cells, but the "
                            f"header has {len(header)}."
                        )
            except (UnicodeDecodeError, csv.Error) as error:
                raise ValidationError(f"It is not UTF-8 TSV: {error}") from error


class InfoFormat(model.TextFileFormat):
    """A JSON object that has ``keys``, of a format version that we can read."""

    newest_version = 1
    keys: tuple[str, ...] = ()

    def _validate_(self, level: str) -> None:
        info = read_json(self.path)
        version = info.get("format_version") if isinstance(info, dict) else None
        if not isinstance(version, int) or version < 1:
            raise ValidationError("It does not state a format_version.")
        if version > self.newest_version:
            raise ValidationError(
                f"It has format version {version}, and this q2-explana reads versions "
                f"up to {self.newest_version}. Update q2-explana to open it."
            )
        if missing := [key for key in self.keys if key not in info]:
            raise ValidationError(f"Entries are missing: {', '.join(missing)}.")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValidationError(f"It is not JSON: {error}") from error


def check_agreement(read: Callable[[Any], object], folder: Any, level: str) -> None:
    """A folder's files must agree with each other. Only the full check reads all."""
    if level == "max":
        try:
            read(folder)
        except ValueError as error:
            raise ValidationError(str(error)) from error
