"""The record of what was left out or reinterpreted, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import pandas as pd

from q2_explana.messages import examples

LEFT_OUT = "left out"
REINTERPRETED = "reinterpreted"


class Log:
    """Collects the rows of ``log.tsv``, and warnings for the top of the report."""

    def __init__(self, model: str = "") -> None:
        self.model = model
        self.warnings: list[str] = []
        self._rows: list[tuple[str, str, str, str, str]] = []

    def left_out(self, kind: str, names: Iterable[str], reason: str) -> None:
        self._rows += [(self.model, kind, name, LEFT_OUT, reason) for name in names]

    def reinterpreted(self, kind: str, names: Iterable[str], reason: str) -> None:
        self._rows += [(self.model, kind, n, REINTERPRETED, reason) for n in names]

    def warn(self, sentence: str) -> None:
        if sentence not in self.warnings:
            self.warnings.append(sentence)

    def frame(self) -> pd.DataFrame:
        columns = ["model", "kind", "name", "action", "reason"]
        return pd.DataFrame(self._rows, columns=columns)

    def as_tsv(self) -> str:
        return self.frame().drop(columns="model").to_csv(sep="\t", index=False)

    def summary(self) -> list[str]:
        """A line per reason, with the first names that it applies to."""
        names = defaultdict(list)
        for _, kind, name, action, reason in self._rows:
            names[f"{kind} {action} ({reason})"].append(name)
        return [f"{what}: {examples(which, 20)}" for what, which in names.items()]

    def losses(self, *kinds: str) -> str:
        """A sentence that counts what was left out, to end an error message with."""
        reasons = Counter(
            reason
            for _, kind, _, action, reason in self._rows
            if kind in kinds and action == LEFT_OUT
        )
        counts = "; ".join(f"{why} ({n:,})" for why, n in reasons.most_common(5))
        return f" Left out: {counts}." if counts else ""
