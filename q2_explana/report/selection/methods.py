"""The methods section, written from the settings and results of one selection."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from q2_explana.report.references import Entry, cite, reference
from q2_explana.report.selection.study_text import describe_study, listed
from q2_explana.selection.options import applies_to
from q2_explana.selection.result import Selection


@dataclass
class _Bibliography:
    """Cites entries by key, and remembers which."""

    entries: Mapping[str, Entry]
    used: set[str] = field(default_factory=set)

    def __call__(self, key: str) -> str:
        self.used.add(key)
        return cite(self.entries[key])

    def references(self) -> list[str]:
        return sorted(reference(self.entries[key]) for key in self.used)


def describe_methods(
    selection: Selection, citations: Mapping[str, Entry]
) -> dict[str, object]:
    """``paragraphs``, their ``references`` and a table of ``options``."""
    info, source = selection.info, _Bibliography(citations)
    method = info["settings"]["method"]
    opening = (
        f"Features related to {info['outcome']['name']} were sought with q2-explana "
        f"{info['versions']['q2-explana']}, a QIIME 2 plugin "
        f"({source('bolyen2019qiime2')}) that implements the EXPLANA workflow "
        f"({source('fouquier2024explana')})."
    )
    paragraphs: list[Iterable[str]] = [[opening, *describe_study(selection)]]
    if selection.explanations:
        describe = _calibrated if method["method"] == "calibrated" else _boruta
        paragraphs += [describe(selection, source), _forests(selection, source)]
    closing = (
        f"The random seed was {method['random_state']}. This analysis is exploratory: "
        "it shows associations, not causes, and its findings need confirmation in "
        "independent data."
    )
    return {
        "paragraphs": [*(" ".join(sentences) for sentences in paragraphs), closing],
        "references": source.references(),
        "options": _options(info["settings"]),
    }


def _is_repeated(selection: Selection) -> bool:
    return bool(selection.samples["individual_id"].duplicated().any())


def _calibrated(selection: Selection, source: _Bibliography) -> Iterator[str]:
    settings = selection.info["settings"]
    method, repeated = settings["method"], _is_repeated(selection)
    adjusters = settings["study"]["adjust_columns"]
    yield (
        "Each feature was tested for a trend, a curve, a step and an interaction by "
        "score tests"
        + (", under a within-subject covariance fitted to the outcome" * repeated)
        + (f", adjusting for {listed(adjusters)}." if adjusters else ".")
    )
    yield (
        "The p-values of each model were corrected for multiple testing "
        f"({source('benjamini1995fdr')}), and features with q ≤ {method['fdr']:g} "
        "were selected."
    )
    yield (
        f"Stability is the share of {method['n_trials']} bootstrap resamples of the "
        f"{'subjects' if repeated else 'samples'} in which a feature still passed."
    )
    models = selection.models
    doubtful = models["model"][models["caveat"] != ""].str.title()
    if len(doubtful):
        yield f"The error rate could not be guaranteed for {listed(doubtful)}."


def _boruta(selection: Selection, source: _Bibliography) -> Iterator[str]:
    from q2_explana.selection.boruta_shap import MIN_R2  # loads numba

    method = selection.info["settings"]["method"]
    percentile = method["shadow_percentile"]
    bar = "the highest" if percentile == 100 else f"percentile {percentile:g}"
    libraries = ", as implemented by scikit-learn, merf, BorutaShap and shap"
    yield (
        f"Features were selected by the Boruta procedure ({source('kursa2010boruta')}) "
        f"on SHAP values{libraries * (method['method'] == 'reference')}."
    )
    yield (
        f"In each of up to {method['n_trials']} trials, a feature scored a hit if its "
        f"mean absolute SHAP value exceeded {bar} of those of shuffled copies of the "
        f"features. Binomial tests (alpha = {method['alpha']:g}, Bonferroni-corrected) "
        "accepted or rejected it, and those left undecided are tentative."
    )
    yield (
        f"No selection was made in a model whose out-of-bag R² was below {MIN_R2}. "
        "This procedure does not control the false discovery rate."
    )


def _forests(selection: Selection, source: _Bibliography) -> Iterator[str]:
    info, models = selection.info, selection.models
    method = info["settings"]["method"]
    adjusters = info["settings"]["study"]["adjust_columns"]
    unit = "subjects" if _is_repeated(selection) else "samples"
    names = {"r2": "R²", "auc": "the area under the ROC curve"}
    metrics = models["metric"][models["status"] == "ok"].map(names).unique()
    yield (
        f"Random forests ({source('breiman2001forests')}) had "
        f"{method['n_estimators']} trees of depth at most {method['max_depth']}, and "
        f"tried {100 * method['max_features']:g}% of the features at each split."
    )
    yield (
        f"Prediction was scored by {' or '.join(metrics)} of a forest of all features"
        f"{' and the adjustment variables' * bool(adjusters)}, on the {unit} left out "
        f"of each tree's bootstrap sample, with a 95% interval from resampling {unit}."
    )
    if info["outcome"]["classes"] and "auc" in set(models["metric"]):
        yield "Classes were given equal weight."
    yield (
        "Features were ranked by their mean absolute SHAP value "
        f"({source('lundberg2020treeshap')}) in a forest refitted without the rejected "
        "features"
        + (
            f", after the effects of {listed(adjusters)} had been regressed out of the "
            "outcome."
            if adjusters
            else "."
        )
    )
    mixed = [name.title() for name, about in info["models"].items() if about["mixed"]]
    if mixed:
        where = f"In {listed(mixed)} this" if len(models) > 1 else "This"
        yield (
            f"{where} was a mixed-effects random forest ({source('hajjem2014merf')}) "
            "with a random intercept per subject, fitted in up to "
            f"{method['merf_iterations']} iterations."
        )


def _options(settings: Mapping[str, Any]) -> pd.DataFrame:
    """The options as they are typed, less those that were not given or not used."""
    rows = []
    for name, value in (settings["study"] | settings["method"]).items():
        if value in (None, []) or not applies_to(name, settings["method"]["method"]):
            continue
        text = ", ".join(value) if isinstance(value, list) else str(value)
        rows.append((f"--p-{name.replace('_', '-')}", text))
    return pd.DataFrame(rows, columns=["option", "value"])
