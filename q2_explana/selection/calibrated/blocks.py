"""Block-diagonal matrices with one block per subject, stacked for batched algebra."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

# Padding a block up to this size costs less than handling one more stack.
SMALL_BLOCK = 12


@dataclass(frozen=True)
class Stack:
    """Subjects of similar size. Index arrays are padded with -1."""

    inputs: np.ndarray  # subjects by block columns
    outputs: np.ndarray  # subjects by block rows


@dataclass(frozen=True)
class BlockMatrix:
    """Maps each subject's adjacent inputs to that subject's adjacent outputs."""

    stacks: Sequence[Stack]
    blocks: Sequence[np.ndarray]  # zero where padded
    n_outputs: int

    def __matmul__(self, values: np.ndarray) -> np.ndarray:
        # Padded outputs land in a spare last row.
        product = np.empty((self.n_outputs + 1, values.shape[1]), values.dtype)
        for stack, block in self:
            block = block.astype(values.dtype, copy=False)
            product[stack.outputs] = block @ values[stack.inputs]
        return product[:-1]

    def followed_by(self, other: "BlockMatrix") -> "BlockMatrix":
        blocks = [second @ first for first, second in zip(self.blocks, other.blocks)]
        return BlockMatrix(self.stacks, blocks, other.n_outputs)

    def __iter__(self) -> Iterator[tuple[Stack, np.ndarray]]:
        return zip(self.stacks, self.blocks)


def stack_subjects(sizes: np.ndarray) -> list[np.ndarray]:
    """Group the subjects so that padding to a group's largest wastes little."""
    grade = np.ceil(2 * np.log2(np.maximum(sizes / SMALL_BLOCK, 1)))
    return [np.flatnonzero(grade == value) for value in np.unique(grade)]


def first_positions(sizes: np.ndarray) -> np.ndarray:
    """Where each subject's items start, if all subjects' items lie end to end."""
    return np.cumsum(sizes) - sizes


def padded_index(sizes: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Positions of these subjects' items, where all subjects' items lie end to end."""
    starts = first_positions(sizes)
    offsets = np.arange(sizes[subjects].max())
    inside = offsets < sizes[subjects, None]
    return np.where(inside, starts[subjects, None] + offsets, -1)


def padded(matrices: Sequence[np.ndarray]) -> np.ndarray:
    shape = np.max([matrix.shape for matrix in matrices], axis=0)
    stacked = np.zeros((len(matrices), *shape))
    for target, matrix in zip(stacked, matrices):
        target[: matrix.shape[0], : matrix.shape[1]] = matrix
    return stacked


def transposed(blocks: np.ndarray) -> np.ndarray:
    return np.swapaxes(blocks, -1, -2)
