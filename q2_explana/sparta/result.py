"""What ``sparta-functional`` found, and its files. docs/sparta.md lists the columns."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

FORMAT_VERSION = 1

TAXA, FUNCTIONS = "taxa", "functions"
ROBUST, CONFIDENT, CANDIDATE = TIERS = ("robust", "confident", "candidate")
SIGNAL, NO_SIGNAL = "signal", "no signal"

_FEATURE_TEXT = ("profile", "feature", "name", "tier", "higher_in")
_FEATURE_TEXT += ("function_class", "linked")

# Each table's text columns. All its other columns are numbers.
TEXT_COLUMNS = {
    "features": _FEATURE_TEXT,
    "unselected": _FEATURE_TEXT,
    "profiles": ("profile", "verdict"),
    "performance": ("profile", "max_features"),
    "shuffles": ("profile",),
    "predictions": ("profile", "sample_id"),
    "samples": ("sample_id", "individual_id", "outcome"),
    "abundances": ("profile", "feature"),
    "links": ("function", "taxon"),
    "log": ("kind", "name", "action", "reason"),
}


@dataclass(frozen=True)
class SpartaResult:
    """One table per file. Missing text is ``""``, and a missing number is NaN."""

    features: pd.DataFrame
    unselected: pd.DataFrame
    profiles: pd.DataFrame
    performance: pd.DataFrame
    shuffles: pd.DataFrame
    predictions: pd.DataFrame
    samples: pd.DataFrame
    abundances: pd.DataFrame
    links: pd.DataFrame
    log: pd.DataFrame
    info: dict[str, Any]

    def write(self, folder: Path) -> None:
        for name in TEXT_COLUMNS:
            getattr(self, name).to_csv(folder / f"{name}.tsv", sep="\t", index=False)
        info = {"format_version": FORMAT_VERSION} | self.info
        (folder / "info.json").write_text(json.dumps(info, indent=2, allow_nan=False))

    @classmethod
    def read(cls, folder: Path) -> "SpartaResult":
        tables = {
            name: pd.read_csv(
                folder / f"{name}.tsv", sep="\t", converters=dict.fromkeys(text, str)
            )
            for name, text in TEXT_COLUMNS.items()
        }
        return cls(**tables, info=json.loads((folder / "info.json").read_bytes()))
