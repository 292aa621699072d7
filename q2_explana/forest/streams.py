"""Random numbers in kernels: SplitMix64, whose whole state is one word in an array."""

import numpy as np

from q2_explana.forest.compiling import subroutine


@subroutine
def draw_below(stream: np.ndarray, limit: int) -> int:
    """A whole number from 0 up to ``limit``, which is at most 2**32."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    word = stream[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    scaled = (word >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32)
    return np.int64(scaled)  # type: ignore[return-value]


@subroutine
def permute(items: np.ndarray, stream: np.ndarray) -> None:
    """Shuffle in place (Fisher-Yates)."""
    for last in range(1, len(items)):
        other = np.uint64(draw_below(stream, last + 1))
        items[last], items[other] = items[other], items[last]
