"""From the runs and the shuffled-label test to the result."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from q2_explana.sparta.cohort import Cohort
from q2_explana.sparta.comparison import (
    compare_profiles,
    corrected_margin,
    corrected_p_value,
    first_among_best,
)
from q2_explana.sparta.features import consensus, describe, q_values
from q2_explana.sparta.links import link
from q2_explana.sparta.result import (
    FUNCTIONS,
    NO_SIGNAL,
    SIGNAL,
    TAXA,
    TIERS,
    SpartaResult,
)
from q2_explana.sparta.run import Iteration, Run
from q2_explana.sparta.shuffles import Shuffles
from q2_explana.versions import library_versions

N_PLOTTED = 100
LINEAR_FDR = 0.05
NOTABLE_LOSS = 0.02  # of AUC
FEW_RUNS = 4


def summarize(
    cohort: Cohort,
    runs: Sequence[Run],
    shuffles: Mapping[str, Shuffles],
) -> SpartaResult:
    runs = sorted(runs, key=lambda run: run.number)
    if [run.number for run in runs] != list(range(1, cohort.settings.n_runs + 1)):
        raise ValueError(f"Give each of the {cohort.settings.n_runs} runs once.")
    profiles = {
        name: _Profile(name, cohort, [r.iterations[name] for r in runs], shuffles[name])
        for name in cohort.profiles
    }
    tables = {name: each.features() for name, each in profiles.items()}
    links = None
    if cohort.counts is not None:
        abundance = cohort.profiles[TAXA].amounts.mean(axis=0)
        tables[TAXA], tables[FUNCTIONS], links = link(
            tables[TAXA], tables[FUNCTIONS], cohort.counts, abundance
        )
    overview = [each.overview(tables[name]) for name, each in profiles.items()]
    comparison = None
    if len(profiles) == 2:
        scores = profiles[TAXA].test_aucs(), profiles[FUNCTIONS].test_aucs()
        comparison = compare_profiles(*scores, cohort.test_to_train)
    features = pd.concat(
        [t.sort_values("rank", kind="stable") for t in tables.values()]
    )
    info = cohort.info | {
        "settings": asdict(cohort.settings),
        "versions": library_versions("scikit-learn"),
        "comparison": comparison,
        "warnings": cohort.info["warnings"] + _warnings(cohort, overview),
    }
    return SpartaResult.from_tables(
        info,
        features=features[features["tier"] != ""],
        unselected=features[features["tier"] == ""],
        profiles=overview,
        performance=[row for each in profiles.values() for row in each.performance()],
        shuffles=pd.concat(each.shuffled() for each in profiles.values()),
        predictions=pd.concat(each.predictions() for each in profiles.values()),
        samples=cohort.samples,
        abundances=pd.concat(p.abundances(tables[n]) for n, p in profiles.items()),
        links=links,
        log=cohort.log,
    )


@dataclass(frozen=True)
class _Profile:
    """One profile's part of each table."""

    name: str
    cohort: Cohort
    runs: list[list[Iteration]]
    shuffles: Shuffles

    @property
    def iteration(self) -> int:
        """Chosen without the test AUCs, which the choice would otherwise flatter.

        A further selection drops most of the list, so it must gain more than noise.
        """
        scores = [[each.validation_auc for each in run[1:]] for run in self.runs]
        return 1 + first_among_best(np.array(scores), self.cohort.test_to_train)

    @property
    def chosen(self) -> list[Iteration]:
        iteration = self.iteration
        return [run[iteration] for run in self.runs]

    @property
    def has_signal(self) -> bool:
        return self.shuffles.p_value <= self.cohort.settings.alpha

    def test_aucs(self) -> np.ndarray:
        return np.array([each.test_auc for each in self.chosen])

    def features(self) -> pd.DataFrame:
        features = self.cohort.profiles[self.name]
        classes = self.cohort.info["outcome"]["classes"]
        table = describe(features, self.cohort.labels, classes)
        return table.join(consensus(len(table), self.chosen, self.has_signal)).assign(
            profile=self.name,
            p_value=self.shuffles.p_values,
            q_value=q_values(self.shuffles.p_values),
        )

    def overview(self, features: pd.DataFrame) -> dict[str, Any]:
        after = self.test_aucs()
        before = np.array([run[0].test_auc for run in self.runs])
        overlap = self.cohort.test_to_train
        median, margin = np.median(after), corrected_margin(after, overlap)
        return {
            "profile": self.name,
            "iteration": self.iteration,
            "test_auc": median,
            "test_auc_low": np.clip(median - margin, 0, 1),
            "test_auc_high": np.clip(median + margin, 0, 1),
            "test_auc_all": np.median(before),
            "selection_p_value": corrected_p_value(after - before, overlap),
            "verdict": SIGNAL if self.has_signal else NO_SIGNAL,
            "p_value": self.shuffles.p_value,
            "n_features": len(features),
            **{f"n_{tier}": (features["tier"] == tier).sum() for tier in TIERS},
            "n_linear": (features["linear_q_value"] <= LINEAR_FDR).sum(),
        }

    def performance(self) -> list[dict[str, Any]]:
        return [
            vars(each)
            | {"profile": self.name, "run": number, "iteration": iteration}
            | {"n_features": len(each.features)}
            for number, run in enumerate(self.runs, 1)
            for iteration, each in enumerate(run)
        ]

    def shuffled(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "profile": self.name,
                "shuffle": np.arange(len(self.shuffles.aucs)),
                "auc": self.shuffles.aucs,
                "top_importance": self.shuffles.top_importances,
            }
        )

    def predictions(self) -> pd.DataFrame:
        runs, samples = np.nonzero(self.cohort.test_sets)
        table = pd.DataFrame(np.concatenate([c.probabilities for c in self.chosen]))
        return table.add_prefix("probability_").assign(
            profile=self.name,
            run=runs + 1,
            sample_id=self.cohort.samples["sample_id"].to_numpy()[samples],
        )

    def abundances(self, features: pd.DataFrame) -> pd.DataFrame:
        best = features["rank"].dropna().nsmallest(N_PLOTTED).index
        values = self.cohort.profiles[self.name].amounts[:, best].toarray()
        return pd.DataFrame(
            {
                "profile": self.name,
                "feature": features["feature"][best].repeat(len(values)),
                "sample": np.tile(np.arange(len(values)), len(best)),
                "value": values.T.ravel(),
            }
        )


def _warnings(cohort: Cohort, overview: Sequence[Mapping[str, Any]]) -> list[str]:
    settings, sentences = cohort.settings, []
    for row in overview:
        name, before, after = row["profile"], row["test_auc_all"], row["test_auc"]
        if row["verdict"] == NO_SIGNAL:
            sentences.append(
                f"The {name} do not clearly predict the real classes better than "
                f"shuffled ones (p = {row['p_value']:.2g}; signal needs "
                f"{settings.alpha:g} or less). Even noise yields a list, so none is "
                "called robust or confident, and the candidates may all be chance."
            )
        elif after < before - NOTABLE_LOSS:
            sentences.append(
                f"Selection made prediction from the {name} worse: the median test AUC "
                f"fell from {before:.2f} to {after:.2f}. Those left out probably "
                "hold signal too."
            )
    if settings.n_runs < FEW_RUNS:
        sentences.append(
            f"With only {settings.n_runs} run(s), being kept in every run is weak "
            "evidence. Read the q-values rather than the tiers."
        )
    if settings.estimator == "svm":
        sentences.append(
            "The SVM gave the test AUCs only. It ranks no features, so forests made "
            "the lists that it was tested on, and the shuffled-label test."
        )
    return sentences
