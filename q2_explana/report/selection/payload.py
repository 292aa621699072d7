"""A selection as the page's data files, split so that the first screen loads little.

Files speak of a predictor by its ``key``, its row among all predictors.
"""

from collections.abc import Mapping

import pandas as pd

from q2_explana.report.labels import short_labels
from q2_explana.report.page import rounded
from q2_explana.report.performance import performance
from q2_explana.report.selection.predictors import IDENTITY, name_predictors
from q2_explana.selection.result import Explanation, Selection
from q2_explana.selection.verdict import more_to_find

N_NEAREST = 10  # candidates to show where nothing was accepted
PLOT_DIGITS = 4


def page_data(
    selection: Selection, taxonomy: Mapping[str, str] | None
) -> dict[str, object]:
    features, info = selection.features, selection.info
    table_names = [table["name"] for table in info["tables"]]
    predictors = name_predictors(features, table_names, taxonomy)
    predictors["key"] = predictors.index
    keys = dict(zip(predictors["id"], predictors["key"]))
    results = features.drop(columns=IDENTITY).assign(
        key=features["id"].map(keys), partner=features["partner"].map(keys)
    )
    leading = _leading(results)
    warnings = info["warnings"] + _unmatched(predictors, taxonomy)
    data: dict[str, object] = {
        "main": {
            "info": info | {"warnings": warnings},
            "models": selection.models.assign(more_to_find=_more_to_find),
            "n_samples": len(selection.samples),
            "n_subjects": selection.samples["individual_id"].nunique(),
            "n_predictors": len(predictors),
            "has_changes": predictors["kind"].eq("change").any(),
            "predictors": predictors[predictors["key"].isin(leading)],
            "results": results[results["key"].isin(leading)],
        },
        "features": {"predictors": predictors, "results": results},
        "samples": {
            "samples": selection.samples,
            # A list, as the names are the user's own.
            "groups": [
                {"name": name, "values": values}
                for name, values in selection.groups.items()
            ],
        },
        "log": _labelled(selection.log, taxonomy),
        "trajectories": {
            keys[id_]: values
            if values.dtype == object
            else rounded(values, PLOT_DIGITS)
            for explanation in selection.explanations.values()
            for id_, values in explanation.trajectories.items()
        },
    }
    shadows = selection.shadows
    for model, explanation in selection.explanations.items():
        data[f"model-{model}"] = {
            "shadows": shadows["evidence"][shadows["model"] == model],
            **performance(explanation.rows, info["models"][model]["classes"]),
            **_explained(explanation, keys),
        }
    return data


def _unmatched(
    predictors: pd.DataFrame, taxonomy: Mapping[str, str] | None
) -> list[str]:
    ids = list(predictors["variable"][predictors["in_table"]])
    if not taxonomy or any(id_ in taxonomy for id_ in ids):
        return []
    return [
        "The taxonomy names none of the features, so it was not used. It has IDs such "
        f"as {next(iter(taxonomy))!r}"
        + (f", and they such as {ids[0]!r}." if ids else ".")
    ]


def _more_to_find(models: pd.DataFrame) -> list[bool]:
    scores = zip(
        models["metric"], models["score_unaccepted"], models["score_adjusters"]
    )
    return [bool(row[0]) and more_to_find(*row) for row in scores]


def _leading(results: pd.DataFrame) -> pd.Series:
    """The keys of what any model kept, and of each model's strongest candidates."""
    strongest = results.sort_values("evidence", ascending=False, kind="stable")
    kept = results["key"][results["decision"] != "rejected"]
    return pd.concat([kept, strongest.groupby("model").head(N_NEAREST)["key"]])


def _labelled(log: pd.DataFrame, taxonomy: Mapping[str, str] | None) -> pd.DataFrame:
    ids = log["name"][log["kind"] == "feature"]
    labels = ids.map(short_labels(ids, taxonomy))
    return log.assign(label=log["name"].mask(log["kind"] == "feature", labels))


def _explained(explanation: Explanation, keys: Mapping[str, int]) -> dict[str, object]:
    about = ["sample_id", "reference_sample_id", "individual_id", "observed"]
    return {
        "rows": explanation.rows.loc[explanation.shap.index, about],
        "explained": {
            keys[id_]: {
                "values": rounded(explanation.values[id_], PLOT_DIGITS),
                "shap": rounded(shap, PLOT_DIGITS - 1),
            }
            for id_, shap in explanation.shap.items()
        },
    }
