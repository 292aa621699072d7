"""The options of ``sparta-functional``, as one value."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SpartaSettings:
    outcome_column: str = ""
    individual_id_column: str | None = None
    where: str | None = None
    normalization: str = "tf-igm"
    n_runs: int = 10
    n_iterations: int = 5
    n_classifiers: int = 20
    n_estimators: int = 500
    estimator: str = "forest"
    importance: str = "gini"
    test_size: float = 0.2
    n_shuffles: int = 199
    alpha: float = 0.01
    random_state: int = 0
    notes: str = ""
