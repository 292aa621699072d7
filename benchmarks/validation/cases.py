"""The kinds of study on which the default method is judged.

A case fixes what it is about. All else is drawn anew for each study, so that a method
cannot suit one size, schedule or covariance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from q2_explana.simulate.data import NO_EFFECT, SimulatedStudy
from q2_explana.simulate.realistic import Scenario, simulate_study

NUISANCES = {
    "n_visits": (3, 4, 5, 6),
    "missed_visits": (0, 0.1, 0.25),
    "irregular_visits": (False, True),
    "depth": (3_000, 20_000),
    "depth_spread": (0.4, 1.0),
    "carriage": (0.4, 0.7),
    "persistence": (0.3, 0.5, 0.8),
    "outcome_persistence": (0.2, 0.5, 0.8),
    "autocorrelation": (0.2, 0.6, 0.85),
}
SMALL = {"n_subjects": (20, 30, 40), "n_features": (100,)}
MEDIUM = {"n_subjects": (40, 60, 80), "n_features": (200,)}


@dataclass(frozen=True)
class Case:
    name: str
    n_studies: int
    sizes: dict[str, Sequence]
    fixed: dict[str, object] = field(default_factory=dict)
    shuffled: bool = False  # subjects swap their labels, which undoes every effect
    power_target: float | None = None  # true discoveries over the comparator's

    def simulate(self, seed: int) -> SimulatedStudy:
        rng = np.random.default_rng(seed)
        scenario = Scenario(**draw(NUISANCES | self.sizes, rng) | self.fixed)
        study = simulate_study(scenario, int(rng.integers(2**32)))
        return _shuffle_labels(study, rng) if self.shuffled else study


def draw(choices: dict[str, Sequence], rng: np.random.Generator) -> dict:
    return {name: some[rng.integers(len(some))] for name, some in choices.items()}


def _shuffle_labels(study: SimulatedStudy, rng: np.random.Generator) -> SimulatedStudy:
    subjects = study.metadata["subject"]
    labels = study.metadata["outcome"].groupby(subjects).first()
    swapped = dict(zip(rng.permutation(labels.index), labels))
    return replace(
        study,
        metadata=study.metadata.assign(outcome=subjects.map(swapped)),
        truth=study.truth.assign(effect=NO_EFFECT),
    )


DIAGNOSIS = {"outcome": "two-class", "fixed_per_subject": True}
TWELVE = {"n_subjects": 12, "n_visits": 8}
LINEAR = {"n_linear": 10, "effect_size": 0.5}
FEW_STRONG = {"n_linear": 4, "effect_size": 1.0}
MIXED = {
    "n_linear": 4,
    "n_threshold": 2,
    "n_u_shaped": 2,
    "n_interactions": 1,
    "order_effect": True,
    "effect_size": 1.0,
}

NO_SIGNAL = (
    Case("persistent taxa", 200, SMALL),
    Case("shuffled labels", 200, SMALL, DIAGNOSIS | {"n_shifted": 3}, shuffled=True),
    Case("cross-sectional", 200, MEDIUM, {"n_visits": 1}),
    Case("only through time", 200, SMALL, {"confounder": "time"}),
    Case("only through batch", 200, SMALL, {"confounder": "batch"}),
    Case("12 subjects", 100, SMALL, TWELVE),
    Case("heavy-tailed outcome", 100, SMALL, {"noise": "heavy-tailed"}),
    Case("skewed outcome", 100, SMALL, {"noise": "skewed"}),
    Case("two classes", 100, SMALL, {"outcome": "two-class"}),
    Case("several classes", 100, SMALL, {"outcome": "several-class"}),
    Case("subjects' own trends", 100, SMALL, {"subject_trends": 0.7}),
    Case("depth follows outcome", 100, SMALL, {"depth_bias": 0.8}),
    Case("one class far deeper", 100, MEDIUM, DIAGNOSIS | {"depth_bias": 1.4}),
)
SIGNAL = (
    Case("every kind of effect", 30, MEDIUM, MIXED),
    Case("large shift", 100, MEDIUM, {"n_shifted": 3}),
    Case("large shift and linear", 100, MEDIUM, FEW_STRONG | {"n_shifted": 5}),
    Case("large shift, diagnosis", 30, MEDIUM, DIAGNOSIS | {"n_shifted": 3}),
    Case("threshold", 30, MEDIUM, {"n_threshold": 5, "effect_size": 0.7}),
    Case("adjusted for time", 30, MEDIUM, FEW_STRONG | {"confounder": "time"}),
    Case("adjusted for batch", 30, MEDIUM, FEW_STRONG | {"confounder": "batch"}),
    Case("heavy-tailed outcome", 30, MEDIUM, LINEAR | {"noise": "heavy-tailed"}),
    Case("subjects' own trends", 30, MEDIUM, LINEAR | {"subject_trends": 0.7}),
    Case("two classes", 30, MEDIUM, FEW_STRONG | {"outcome": "two-class"}),
    Case("several classes", 30, MEDIUM, FEW_STRONG | {"outcome": "several-class"}),
    Case("diagnosis", 30, MEDIUM, FEW_STRONG | DIAGNOSIS),
    Case("12 subjects", 30, SMALL, FEW_STRONG | TWELVE),
    Case("200 subjects", 15, MEDIUM, MIXED | {"n_subjects": 200}),
    Case("cross-sectional", 60, MEDIUM, LINEAR | {"n_subjects": 200, "n_visits": 1}),
)
POWER = (
    Case("linear", 50, MEDIUM, LINEAR, power_target=0.9),
    Case(
        "linear, 150 subjects",
        15,
        MEDIUM,
        LINEAR | {"n_subjects": 150},
        power_target=0.9,
    ),
    Case("few strong linear", 30, SMALL, FEW_STRONG, power_target=0.9),
    Case("U-shaped", 30, MEDIUM, {"n_u_shaped": 3, "effect_size": 0.7}, power_target=3),
    Case(
        "interaction",
        30,
        MEDIUM,
        {"n_interactions": 2, "effect_size": 0.7},
        power_target=3,
    ),
)
