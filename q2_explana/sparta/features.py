"""One profile's table of features: tiers, q-values and class means."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from q2_explana.sparta.cohort import Features
from q2_explana.sparta.labels import Labels, averager
from q2_explana.sparta.linear import linear_p_values
from q2_explana.sparta.result import CANDIDATE, TIERS
from q2_explana.sparta.run import Iteration

CONFIDENT_SHARE = 0.75


def consensus(
    n_features: int, chosen: Sequence[Iteration], has_signal: bool
) -> pd.DataFrame:
    """How the runs agree on each feature, from their chosen iterations."""
    kept, importance = np.zeros(n_features, int), np.zeros(n_features)
    for iteration in chosen:
        kept[iteration.features] += 1
        importance[iteration.features] += iteration.importances / len(chosen)
    least = (len(chosen), CONFIDENT_SHARE * len(chosen), 1)
    tiers = np.select([kept >= runs for runs in least], TIERS, "")
    if not has_signal:
        # Runs share most of their samples, so they agree on chance differences too.
        tiers = np.where(kept, CANDIDATE, "")
    ranks = np.argsort(np.lexsort((-importance, -kept))) + 1
    return pd.DataFrame(
        {
            "tier": tiers,
            "rank": np.where(kept, ranks, np.nan),
            "runs_selected": kept,
            "importance": importance,
        }
    )


def describe(
    features: Features, labels: Labels, classes: Sequence[str]
) -> pd.DataFrame:
    """What can be said of each feature without a forest."""
    means = (averager(labels.classes) @ features.amounts).toarray()
    highest, lowest = means.max(axis=0), means.min(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.where(lowest >= 0, highest / lowest, np.nan)
    leaders = np.array(classes, object)[means.argmax(axis=0)]
    return pd.DataFrame(
        {
            "feature": features.ids,
            "name": features.names,
            **{f"mean_{name}": mean for name, mean in zip(classes, means)},
            "higher_in": np.where(highest > lowest, leaders, ""),
            "ratio": ratio,
            "prevalence": (features.amounts != 0).sum(axis=0) / len(labels.classes),
            "linear_q_value": q_values(linear_p_values(features.normalized(), labels)),
        }
    )


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg, over the features that could be tested."""
    tested = np.isfinite(p_values)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[tested] = stats.false_discovery_control(p_values[tested])
    return adjusted
