"""The copy of the data that trees search: row by row, with the columns shuffled."""

from typing import NamedTuple

import numpy as np

from q2_explana.forest.binning import BinnedData
from q2_explana.forest.compiling import kernel
from q2_explana.forest.simd import LANES, store_transposed
from q2_explana.forest.splitting import CELL_SHIFT
from q2_explana.forest.streams import permute

ROWS_PER_DEAL = 512


class Deck(NamedTuple):
    """Rows with their columns in ``order``, which wraps round so any window fits."""

    order: np.ndarray
    cells: np.ndarray


def make_deck(data: BinnedData, width: int) -> Deck:
    stride = ((data.n_columns + width) // LANES + 2) * LANES
    return Deck(np.empty(stride, np.int64), np.empty((data.n_rows, stride), np.uint8))


@kernel
def shuffle(deck: Deck, n_columns: int, stream: np.ndarray) -> None:
    """Draw a new order of the columns."""
    order = deck.order
    for column in range(n_columns):
        order[column] = column
    permute(order[:n_columns], stream)
    for position in range(n_columns, len(order)):
        order[position] = order[position - n_columns]


@kernel
def deal(deck: Deck, codes: np.ndarray, start: int) -> None:
    """Fill the cells of up to ``ROWS_PER_DEAL`` rows from ``start``."""
    order, cells = deck
    n_rows, stride = cells.shape
    for first in range(0, stride, LANES):
        columns = order[first : first + LANES]
        stop = min(start + ROWS_PER_DEAL, n_rows)
        if stop - start < LANES:
            for row in range(start, stop):
                for lane in range(LANES):
                    cells[row, first + lane] = codes[columns[lane], row] << CELL_SHIFT
            continue
        for next_row in range(start, stop, LANES):
            row = min(next_row, stop - LANES)  # the last tile overlaps the one before
            tile, lines = cells[row, first:], codes[0, row:]
            store_transposed(tile, stride, lines, n_rows, columns, CELL_SHIFT)
