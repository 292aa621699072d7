"""What one step of the pipeline hands to the next, as JSON and arrays. No pickles."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from q2_explana.sparta.cohort import Cohort, Features
from q2_explana.sparta.labels import Labels
from q2_explana.sparta.result import FORMAT_VERSION
from q2_explana.sparta.run import Iteration, Run
from q2_explana.sparta.settings import SpartaSettings
from q2_explana.sparta.shuffles import Shuffles

_RECORDS = (Cohort, Features, Iteration, Labels, Run, Shuffles, SpartaSettings)
_KIND = "__kind__"


def save(content: Any, folder: Path, source: Path | None = None) -> None:
    """``source`` is the folder that the content was made from, if any."""
    arrays: list[np.ndarray] = []

    def encode(value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return {_KIND: "array", "number": len(arrays) - 1}
        if isinstance(value, sparse.csr_array):
            parts = (value.data, value.indices, value.indptr)
            return {_KIND: "sparse", "parts": parts, "shape": value.shape}
        if isinstance(value, pd.DataFrame):
            return {_KIND: "table", "columns": value.to_dict("list")}
        if is_dataclass(value):
            return {_KIND: type(value).__name__, **vars(value)}
        raise TypeError(f"A {type(value).__name__} cannot be saved.")

    text = json.dumps(content, default=encode)
    (folder / "content.json").write_text(text)
    np.savez(folder / "arrays.npz", *arrays)
    digest = hashlib.sha256(text.encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    origin = digest.hexdigest() if source is None else _origin(source)
    info = {"format_version": FORMAT_VERSION, "origin": origin}
    (folder / "info.json").write_text(json.dumps(info))


def require_one_origin(folders: Iterable[Path]) -> None:
    if len(set(map(_origin, folders))) > 1:
        raise ValueError(
            "A run or the shuffles were made from another cohort. Every step must "
            "start from the same output of sparta-prepare."
        )


def _origin(folder: Path) -> str:
    return json.loads((folder / "info.json").read_bytes())["origin"]


def load(folder: Path) -> Any:
    with np.load(folder / "arrays.npz") as arrays:
        makers: dict[str, Any] = {
            "array": lambda number: arrays[f"arr_{number}"],
            "sparse": lambda parts, shape: sparse.csr_array(tuple(parts), tuple(shape)),
            "table": lambda columns: pd.DataFrame(columns),
            **{record.__name__: record for record in _RECORDS},
        }

        def decode(entries: dict[str, Any]) -> Any:
            return (
                makers[entries.pop(_KIND)](**entries) if _KIND in entries else entries
            )

        return json.loads((folder / "content.json").read_bytes(), object_hook=decode)
