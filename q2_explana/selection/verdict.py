"""A model's result in plain words."""

import math

from ..settings import MethodSettings
from .decisions import Decisions
from .holdout import Holdout
from .score import Score

# The scores from which prediction is called moderate, and good.
_GRADES = {"r2": (0.2, 0.5), "auc": (0.7, 0.8)}
_METRIC_NAMES = {"r2": "R²", "auc": "AUC"}
# What the predictors must add to the adjusters' score before they are credited with it.
_MIN_GAIN = 0.05


def verdict(decisions: Decisions, holdout: Holdout, settings: MethodSettings) -> str:
    """Say what was selected, how well the forest predicts, and how the two fit."""
    counts = decisions.features["decision"].value_counts()
    n_accepted, n_tentative = counts.get("accepted", 0), counts.get("tentative", 0)
    sentences = [
        _selected(n_accepted, n_tentative, decisions, settings),
        _predicted(holdout),
        _together(n_accepted, decisions, holdout, settings),
    ]
    return " ".join(filter(None, sentences))


def _selected(
    n_accepted: int, n_tentative: int, decisions: Decisions, settings: MethodSettings
) -> str:
    subject = {0: "No feature was", 1: "1 feature was"}.get(
        n_accepted, f"{n_accepted:,} features were"
    )
    if not _was_tested(decisions, settings):
        return f"{subject} accepted, as none could be tested."
    if settings.method != "calibrated":
        rule = "by Boruta's rule, which promises no error rate"
    elif decisions.caveat:
        rule = f"at a nominal false discovery rate of {100 * settings.fdr:g}%"
    else:
        rule = f"at a false discovery rate of {100 * settings.fdr:g}%"
    undecided = f"; {n_tentative:,} remained tentative" if n_tentative else ""
    return f"{subject} accepted {rule}{undecided}."


def _was_tested(decisions: Decisions, settings: MethodSettings) -> bool:
    basis = "q_value" if settings.method == "calibrated" else "evidence"
    return basis in decisions.features and bool(decisions.features[basis].notna().any())


def _predicted(holdout: Holdout) -> str:
    score = holdout.score
    if math.isnan(score.value):
        return "Prediction for unseen subjects could not be scored."
    figures = (
        f"{_METRIC_NAMES[score.metric]} {_rounded(score.value)}, "
        f"95% interval {_rounded(score.low)} to {_rounded(score.high)}"
    )
    if not math.isnan(holdout.adjusters_score):
        figures += (
            f"; the adjustment columns alone reach {_rounded(holdout.adjusters_score)}"
        )
    return f"The forest predicts unseen subjects {_grade(score)} ({figures})."


def _rounded(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}"  # adding zero drops the sign of -0.0


def _grade(score: Score) -> str:
    moderate, good = _GRADES[score.metric]
    if not score.beats_chance:
        unsure = score.value >= moderate
        return "not clearly better than chance" if unsure else "about as well as chance"
    if score.value >= good:
        return "well"
    return "moderately well" if score.value >= moderate else "weakly"


def _together(
    n_accepted: int, decisions: Decisions, holdout: Holdout, settings: MethodSettings
) -> str:
    score = holdout.score
    if math.isnan(score.value) or not _was_tested(decisions, settings):
        return ""
    if n_accepted:
        if score.beats_chance:
            return ""
        if settings.method == "calibrated" and not decisions.caveat:
            return "What was accepted relates to the outcome too weakly to predict it."
        return "What was accepted may therefore be noise."
    if not score.beats_chance:
        return "There is no evidence of a relation, though a weak one could be missed."
    if score.value < holdout.adjusters_score + _MIN_GAIN:
        return "The features add little to what the adjustment columns already tell."
    return (
        "The predictors together carry information, but no single one stands out "
        "enough to be named."
    )
