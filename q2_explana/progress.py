"""A progress bar that reaches the terminal although QIIME 2 hides an action's output."""

from collections.abc import Callable

# Called with the share of the work that is done, from 0 to 1.
Progress = Callable[[float], None]


def silent(done: float) -> None:
    """Report progress to nobody."""
