"""The copy of the data that trees search: row by row, with the columns shuffled."""

import numpy as np

from .binning import BinnedData
from .compiling import kernel
from .simd import LANES, store_transposed
from .splitting import CELL_SHIFT
from .threads import run_tasks, spans

_ROWS_PER_TASK = 512


def deal(data: BinnedData, order: np.ndarray, width: int, n_threads: int) -> np.ndarray:
    """Flat rows with their columns in ``order``, wrapped round so any window fits."""
    stride = ((len(order) + width) // LANES + 2) * LANES
    offsets = np.resize(order * data.n_rows, stride)
    codes = data.codes.reshape(-1)
    cells = np.empty((data.n_rows, stride), dtype=np.uint8)
    run_tasks(
        lambda rows: _deal_rows(codes[rows.start :], offsets, cells[rows]),
        spans(data.n_rows, _ROWS_PER_TASK),
        n_threads,
    )
    return cells.reshape(-1)


@kernel
def _deal_rows(codes: np.ndarray, offsets: np.ndarray, cells: np.ndarray) -> None:
    n_rows, stride = cells.shape
    for first in range(0, stride, LANES):
        columns = offsets[first : first + LANES]
        if n_rows < LANES:
            for row in range(n_rows):
                for lane in range(LANES):
                    cells[row, first + lane] = codes[columns[lane] + row] << CELL_SHIFT
            continue
        for start in range(0, n_rows, LANES):
            row = min(start, n_rows - LANES)  # the last tile overlaps the one before
            tile = cells[row, first:]
            store_transposed(tile, stride, codes[row:], columns, CELL_SHIFT)
