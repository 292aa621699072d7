"""The metadata as ``--p-where`` must see it, to mean what it appears to mean."""

import re

import pandas as pd

from q2_explana.study import cells, columns

_LITERAL = re.compile(r"'((?:[^']|'')*)'")
_RANGE = re.compile(r"[<>]|\bbetween\b", re.IGNORECASE)


def for_filtering(metadata: pd.DataFrame, where: str) -> pd.DataFrame:
    """The columns that the clause names, read as everywhere else.

    SQLite would compare a column of numbers and ``NA`` as text, in which 9 is more than
    18, and would not find ``yes`` with ``'Yes'``.
    """
    literals = [text.replace("''", "'") for text in _LITERAL.findall(where)]
    ranges = bool(_RANGE.search(where.replace("<>", "")))
    named = [name for name in metadata.columns if name.lower() in where.lower()]
    read = {name: _comparable(metadata[name], literals, ranges) for name in named}
    return pd.DataFrame(read, metadata.index)


def _comparable(column: pd.Series, literals: list[str], ranges: bool) -> pd.Series:
    if column.dtype.kind != "O":
        return column
    text = columns.as_text(column)
    values = [cell for cell in columns.distinct(text) if not cells.is_no_value(cell)]
    numbers = {value: cells.to_number(value) for value in values}
    # It stays text for a clause that only asks whether it is 'NA', '01' and the like.
    as_words = text.isin(literals).any() and not ranges
    if numbers and None not in numbers.values() and not as_words:
        return text.map(numbers).astype(float)
    spelling = {cells.spelling_key(cells.tidy(word)): word for word in literals}
    respelt = {
        cell: spelling.get(cells.spelling_key(cells.tidy(cell)), cell)
        for cell in column.dropna().unique()
    }
    return column.map(respelt | {word: word for word in literals}).astype(object)
