"""The options of ``select-features``, as one value."""

from dataclasses import dataclass, field

MODELS = ("original", "first", "previous", "pairwise")


@dataclass(frozen=True)
class StudySettings:
    """How tables and metadata become a study and its designs."""

    outcome_column: str | None = None
    individual_id_column: str | None = None
    state_column: str | None = None
    state_order: tuple[str, ...] = ()
    baseline_state: str | None = None
    predictor_columns: tuple[str, ...] = ()
    all_columns: bool = False
    exclude_columns: tuple[str, ...] = ()
    adjust_columns: tuple[str, ...] = ()
    where: str | None = None
    transform: str = "auto"
    other_transforms: tuple[str, ...] = ()
    min_prevalence: float = 0.05
    min_category_frequency: float = 0.01
    replicate_handling: str = "mean"
    include_time: bool = True
    include_reference_values: bool = False
    absolute_values: bool = False
    random_state: int = 0


@dataclass(frozen=True)
class MethodSettings:
    """How features are selected from a design."""

    method: str = "calibrated"
    fdr: float = 0.05
    n_estimators: int = 300
    max_features: float = 0.3
    max_depth: int = 7
    merf_iterations: int = 10
    n_trials: int = 100
    shadow_percentile: float = 100.0
    alpha: float = 0.05
    random_state: int = 0
    n_threads: int = 1


@dataclass(frozen=True)
class Settings:
    study: StudySettings = field(default_factory=StudySettings)
    method: MethodSettings = field(default_factory=MethodSettings)
    notes: str = ""
