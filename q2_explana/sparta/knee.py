"""Where a ranking by importance stops being steep."""

import numpy as np


def up_to_knee(importances: np.ndarray) -> np.ndarray:
    """Positions of the features up to and including the knee, in ascending order.

    As in kneebow: scale ranks and importances to the unit square, turn the curve by 45
    degrees and take its lowest point. At least one feature is kept.
    """
    ranking = np.argsort(-importances, kind="stable")
    ranked = importances[ranking]
    if ranked[0] == ranked[-1]:
        return np.arange(len(ranked))
    heights = (ranked - ranked[-1]) / (ranked[0] - ranked[-1])
    knee = np.argmin(heights + np.linspace(0, 1, len(ranked)))
    kept = ranking[: knee + 1]
    # A curve that drops straight to zero has its knee on a feature that no tree used.
    return np.sort(kept[importances[kept] > 0])
