"""Wording that errors and warnings share."""

from collections.abc import Collection
from itertools import islice


def examples(names: Collection[object], most: int = 4) -> str:
    """The first few names, quoted, for a message."""
    shown = ", ".join(repr(str(name)) for name in islice(names, most))
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
