"""What a selection records about its study, whichever model was run."""

import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from ..settings import Settings
from ..study.data import Outcome, Study
from . import tables
from .options import REFERENCE_PACKAGES
from .result import FORMAT_VERSION, Selection

MAX_GROUP_LEVELS = 12
_PACKAGES = ("numpy", "scipy", "pandas", "numba", "scikit-bio")


def record_study(study: Study, outcome: Outcome, settings: Settings) -> Selection:
    """A selection that describes the study and holds no model yet."""
    samples = study.samples.assign(
        sample_id=study.samples.index, outcome=as_observed(outcome)
    )
    return Selection(
        features=tables.conform([], tables.FEATURES),
        models=tables.conform([], tables.MODELS),
        samples=tables.conform(samples, tables.samples_schema(bool(outcome.classes))),
        groups=_groups(study),
        log=tables.conform(study.log, tables.LOG),
        shadows=tables.conform([], tables.SHADOWS),
        explanations={},
        info=_info(study, outcome, settings),
    )


def as_observed(outcome: Outcome) -> np.ndarray:
    """An outcome's numbers, or the labels of its classes."""
    if not outcome.classes:
        return outcome.values
    return np.array(outcome.classes, dtype=object)[outcome.values.astype(int)]


def _groups(study: Study) -> pd.DataFrame:
    columns = [*study.predictors.items(), *study.adjusters.items()]
    return pd.DataFrame(
        {
            name: tables.as_text(column)
            for name, column in columns
            if column.dtype == "category" and column.nunique() <= MAX_GROUP_LEVELS
        }
    )


def _info(study: Study, outcome: Outcome, settings: Settings) -> dict[str, Any]:
    options = json.loads(json.dumps(asdict(settings)))
    del options["method"]["n_threads"]  # never changes the result
    packages = list(_PACKAGES)
    if settings.method.method == "reference":
        packages += ["scikit-learn", *REFERENCE_PACKAGES.values()]
    return {
        "format_version": FORMAT_VERSION,
        "settings": options,
        "versions": {
            "q2-explana": __version__,
            "python": platform.python_version(),
            **{name: version(name) for name in packages},
        },
        "outcome": {
            "name": outcome.name,
            "classes": list(outcome.classes),
            "fixed_per_subject": bool(outcome.fixed_per_subject),
        },
        "tables": [
            {
                "name": table.name,
                "transform": table.transform,
                "scale": table.scale,
                "n_features": len(table.feature_ids),
            }
            for table in study.tables
        ],
        "warnings": list(study.warnings),
        "models": {},
    }
