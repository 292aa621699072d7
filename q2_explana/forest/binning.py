"""Predictors as one byte per value, which is all that a tree needs of them."""

from dataclasses import dataclass

import numpy as np

from q2_explana.forest.compiling import kernel, subroutine
from q2_explana.forest.streams import permute
from q2_explana.threads import run_tasks, spans

N_BINS = 32
MISSING = N_BINS - 1  # the bin of NaN; the others hold numbers, in order
_N_EDGES = MISSING - 1
_VALUES_PER_TASK = 1 << 19


@dataclass(frozen=True)
class BinnedData:
    """A matrix binned by ``bin_columns``. Any number of forests can share it."""

    codes: np.ndarray  # uint8, columns by rows
    edges: np.ndarray  # float32, columns by edges; a code counts the edges below

    def __post_init__(self) -> None:
        if self.codes.dtype != np.uint8 or not self.codes.flags.c_contiguous:
            raise ValueError("Codes must be a C-contiguous matrix of uint8.")

    @property
    def n_rows(self) -> int:
        return self.codes.shape[1]

    @property
    def n_columns(self) -> int:
        return self.codes.shape[0]

    def take_columns(self, columns: np.ndarray) -> "BinnedData":
        """The columns at these positions, or where this mask is true."""
        return BinnedData(self.codes[columns], self.edges[columns])

    def take_rows(self, rows: np.ndarray) -> "BinnedData":
        """The rows at these positions, or where this mask is true, in the same bins."""
        positions = np.arange(self.n_rows)[rows]
        return BinnedData(self.codes.take(positions, axis=1), self.edges)

    def shuffled(self, rng: np.random.Generator) -> "BinnedData":
        """Every column with its rows in a random order of its own: Boruta's shadows."""
        codes = self.codes.copy()
        _permute_each(codes, rng.integers(2**64, size=1, dtype=np.uint64))
        return BinnedData(codes, self.edges)

    def beside(self, other: "BinnedData") -> "BinnedData":
        """These columns followed by those of ``other``."""
        return BinnedData(
            np.concatenate([self.codes, other.codes]),
            np.concatenate([self.edges, other.edges]),
        )

    def encode(self, values: np.ndarray) -> "BinnedData":
        """New rows of the same columns, put into these bins."""
        if values.ndim != 2 or values.shape[1] != self.n_columns:
            raise ValueError(
                f"Expected rows of {self.n_columns} columns, not shape {values.shape}."
            )
        return _bin(values, self.edges, find_edges=False, n_threads=1)


def bin_columns(values: np.ndarray, n_threads: int = 1) -> BinnedData:
    """Bin a matrix of rows by columns, in which NaN is a missing value.

    A column with up to 31 distinct values keeps them all apart. Otherwise zero has its
    own bin and the other bins hold about equal numbers of rows.
    """
    if values.ndim != 2:
        raise ValueError(f"Expected a matrix of rows by columns, not {values.shape}.")
    edges = np.full((values.shape[1], _N_EDGES), np.inf, dtype=np.float32)
    return _bin(values, edges, find_edges=True, n_threads=n_threads)


def _bin(
    values: np.ndarray, edges: np.ndarray, find_edges: bool, n_threads: int
) -> BinnedData:
    n_rows, n_columns = values.shape
    codes = np.empty((n_columns, n_rows), dtype=np.uint8)

    def bin_span(span: slice) -> None:
        columns = np.array(values[:, span].T, dtype=np.float32, order="C")
        if find_edges:
            _find_edges(np.sort(columns), edges[span])
        _encode(columns, edges[span], codes[span])

    width = max(16, _VALUES_PER_TASK // max(n_rows, 1))
    run_tasks(bin_span, spans(n_columns, width), n_threads)
    return BinnedData(codes, edges)


@subroutine
def _between(lower: float, upper: float) -> float:
    half = np.float32(0.5)
    middle = lower * half + upper * half
    return middle if lower <= middle < upper else lower  # type: ignore[return-value]


@subroutine
def _cut(ordered: np.ndarray, n_distinct: int, n_bins: int, edges: np.ndarray) -> int:
    """Write the edges of at most ``n_bins`` even bins, and return their number."""
    n_edges = 0
    bin_start = 0
    for i in range(1, len(ordered)):
        if ordered[i] == ordered[i - 1]:
            continue
        n_distinct -= 1
        bins_left = n_bins - n_edges
        if bins_left == 1:
            break
        share = (len(ordered) - bin_start) // bins_left
        is_common = ordered[min(i + share, len(ordered) - 1)] == ordered[i]
        if i - bin_start >= share or is_common or n_distinct < bins_left:
            edges[n_edges] = _between(ordered[i - 1], ordered[i])
            n_edges += 1
            bin_start = i
    return n_edges


@subroutine
def _count_distinct(ordered: np.ndarray) -> int:
    count = min(len(ordered), 1)
    for i in range(len(ordered) - 1):
        count += ordered[i] != ordered[i + 1]
    return count


@kernel
def _find_edges(sorted_columns: np.ndarray, edges: np.ndarray) -> None:
    for column in range(len(sorted_columns)):
        ordered = sorted_columns[column]
        first_zero = first_positive = first_missing = 0
        for i in range(len(ordered)):
            first_zero += ordered[i] < 0
            first_positive += ordered[i] <= 0
            first_missing += ordered[i] == ordered[i]
        n_negative = _count_distinct(ordered[:first_zero])
        n_positive = _count_distinct(ordered[first_positive:first_missing])
        # The two signs share the bins that zero leaves, by their distinct values.
        spare = MISSING - (first_positive > first_zero)
        negative_bins = spare * n_negative // max(n_negative + n_positive, 1)
        negative_bins = max(negative_bins, min(n_negative, 1))
        n_edges = 0
        for start, stop, n_distinct, n_bins in (
            (0, first_zero, n_negative, negative_bins),
            (first_zero, first_positive, 1, 1),
            (first_positive, first_missing, n_positive, spare - negative_bins),
        ):
            if 0 < start < stop:
                edges[column, n_edges] = _between(ordered[start - 1], ordered[start])
                n_edges += 1
            free = edges[column, n_edges:]
            n_edges += _cut(ordered[start:stop], n_distinct, n_bins, free)


@kernel
def _encode(columns: np.ndarray, edges: np.ndarray, codes: np.ndarray) -> None:
    for column in range(len(columns)):
        for row in range(columns.shape[1]):
            value = columns[column, row]
            code = 0
            for edge in range(_N_EDGES):
                code += edges[column, edge] < value
            codes[column, row] = code if value == value else MISSING


@kernel
def _permute_each(codes: np.ndarray, stream: np.ndarray) -> None:
    for column in range(len(codes)):
        permute(codes[column], stream)
