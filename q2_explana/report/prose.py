"""What the methods sections of both reports say in the same way."""

from collections.abc import Iterable, Mapping

import pandas as pd

from q2_explana.report.references import Bibliography


def methods_section(
    paragraphs: Iterable[Iterable[str]],
    source: Bibliography,
    options: Mapping[str, object],
) -> dict[str, object]:
    """``paragraphs`` of sentences, the ``references`` they cite, and ``options``."""
    texts = [" ".join(sentences) for sentences in paragraphs]
    closing = (
        f"The random seed was {options['random_state']}. This analysis is exploratory: "
        "it shows associations, not causes, and its findings need confirmation in "
        "independent data."
    )
    return {
        "paragraphs": [*filter(None, texts), closing],
        "references": source.references(),
        "options": _as_typed(options),
    }


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def _as_typed(options: Mapping[str, object]) -> pd.DataFrame:
    rows = [
        (
            f"--p-{name.replace('_', '-')}",
            ", ".join(value) if isinstance(value, list) else str(value),
        )
        for name, value in options.items()
        if value not in (None, [])
    ]
    return pd.DataFrame(rows, columns=["option", "value"])
