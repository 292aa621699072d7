"""The ``select-features`` pipeline, and the steps that it is made of.

QIIME 2 reads an action's options from its signature, so both signatures spell them out.
Their defaults live in ``settings.py``, and their help in ``registration/``.
"""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

import biom
import qiime2
import skbio

from q2_explana.actions.fitting import count_threads, fitting, wait_for
from q2_explana.actions.inputs import load_study, require_outcome, study_settings
from q2_explana.selection.options import check_options
from q2_explana.selection.result import Selection
from q2_explana.settings import MODELS, MethodSettings, Settings, StudySettings

if TYPE_CHECKING:
    from q2_explana.study import Study


def select_features(  # type: ignore[no-untyped-def]
    ctx,
    metadata,
    outcome_column,
    table=None,
    other_tables=None,
    distance_matrices=None,
    taxonomy=None,
    individual_id_column=None,
    state_column=None,
    state_order=None,
    baseline_state=None,
    predictor_columns=None,
    all_columns=StudySettings.all_columns,
    exclude_columns=None,
    adjust_columns=None,
    where=None,
    models=None,
    transform=StudySettings.transform,
    other_transforms=None,
    min_prevalence=StudySettings.min_prevalence,
    min_category_frequency=StudySettings.min_category_frequency,
    replicate_handling=StudySettings.replicate_handling,
    include_time=StudySettings.include_time,
    include_reference_values=StudySettings.include_reference_values,
    absolute_values=StudySettings.absolute_values,
    method=MethodSettings.method,
    fdr=MethodSettings.fdr,
    n_estimators=MethodSettings.n_estimators,
    max_features=MethodSettings.max_features,
    max_depth=MethodSettings.max_depth,
    merf_iterations=MethodSettings.merf_iterations,
    n_trials=MethodSettings.n_trials,
    shadow_percentile=MethodSettings.shadow_percentile,
    alpha=MethodSettings.alpha,
    random_state=MethodSettings.random_state,
    n_jobs="auto",
    notes=None,
):
    options = dict(locals())
    del options["ctx"], options["taxonomy"], options["models"]
    settings = _settings(options)
    models = _models_to_fit(models, settings.study)
    _check_inputs(options, settings.study, models)

    fit = ctx.get_action("explana", "fit_model")
    parts = wait_for([fit(model=model, **options) for model in models])
    if len(parts) > 1:
        parts = ctx.get_action("explana", "merge_selections")(parts)
    selection = parts[0]
    (report,) = ctx.get_action("explana", "report")(selection, taxonomy=taxonomy)
    return selection, report


# QIIME 2 resumes a step only if its inputs come before its parameters. The inputs are
# optional, so the two required parameters need defaults too.
def fit_model(
    table: biom.Table = None,
    other_tables: biom.Table = None,
    distance_matrices: skbio.DistanceMatrix = None,
    metadata: qiime2.Metadata = None,
    outcome_column: str | None = None,
    individual_id_column: str | None = None,
    state_column: str | None = None,
    state_order: list[str] | None = None,
    baseline_state: str | None = None,
    predictor_columns: list[str] | None = None,
    all_columns: bool = StudySettings.all_columns,
    exclude_columns: list[str] | None = None,
    adjust_columns: list[str] | None = None,
    where: str | None = None,
    model: str = "original",
    transform: str = StudySettings.transform,
    other_transforms: list[str] | None = None,
    min_prevalence: float = StudySettings.min_prevalence,
    min_category_frequency: float = StudySettings.min_category_frequency,
    replicate_handling: str = StudySettings.replicate_handling,
    include_time: bool = StudySettings.include_time,
    include_reference_values: bool = StudySettings.include_reference_values,
    absolute_values: bool = StudySettings.absolute_values,
    method: str = MethodSettings.method,
    fdr: float = MethodSettings.fdr,
    n_estimators: int = MethodSettings.n_estimators,
    max_features: float = MethodSettings.max_features,
    max_depth: int = MethodSettings.max_depth,
    merf_iterations: int = MethodSettings.merf_iterations,
    n_trials: int = MethodSettings.n_trials,
    shadow_percentile: float = MethodSettings.shadow_percentile,
    alpha: float = MethodSettings.alpha,
    random_state: int = MethodSettings.random_state,
    n_jobs: int | str = "auto",
    notes: str | None = None,
) -> Selection:
    require_outcome(metadata, outcome_column)
    settings = _settings(locals())

    from q2_explana.selection.run import select_model

    with fitting(model.title()) as progress:
        study = load_study(
            metadata, settings.study, table, other_tables, distance_matrices
        )
        return select_model(study, model, settings, progress)


def merge_selections(selections: Selection) -> Selection:
    # QIIME 2 annotates a list input with the view of one element.
    return Selection.merge(selections)  # type: ignore[arg-type]


def _settings(options: dict[str, Any]) -> Settings:
    options = options | {"n_threads": count_threads(options["n_jobs"])}
    method = MethodSettings(**{f.name: options[f.name] for f in fields(MethodSettings)})
    check_options(method)
    return Settings(study_settings(**options), method, options["notes"] or "")


def _models_to_fit(asked: list[str] | None, settings: StudySettings) -> list[str]:
    possible = MODELS if settings.state_column else ("original",)
    if impossible := [model for model in asked or () if model not in possible]:
        raise ValueError(
            f"The {impossible[0]} model compares a subject's visits, so it needs "
            "--p-individual-id-column and --p-state-column. Give both, or leave out "
            "--p-models."
        )
    return [model for model in possible if not asked or model in asked]


def _check_inputs(
    options: dict[str, Any], settings: StudySettings, models: list[str]
) -> None:
    """Refuse bad input here, before any step is fitted or queued on a cluster."""
    from q2_explana.study import DesignUnavailable, build_design

    study = _view_study(options, settings)
    _refuse_idle_options(settings, bool(study.distances), models)
    reasons = []
    for model in models:
        try:
            build_design(study, model, settings)
        except DesignUnavailable as reason:
            reasons.append(f"{model.title()}: {reason}.")
        else:
            return
    raise ValueError(f"No model can be run. {' '.join(reasons)}")


def _refuse_idle_options(
    settings: StudySettings, has_distances: bool, models: list[str]
) -> None:
    from q2_explana.study.options import change_options

    if models == ["original"] and (idle := change_options(settings, has_distances)):
        raise ValueError(
            f"{idle[0]} has no effect on the original model. Leave it out, or add "
            "first, previous or pairwise to --p-models."
        )
    if settings.baseline_state is not None and "first" not in models:
        raise ValueError(
            "--p-baseline-state acts on the first model alone. Leave it out, or add "
            "first to --p-models."
        )


def _view_study(options: dict[str, Any], settings: StudySettings) -> "Study":
    def view_each(name: str, view_type: type) -> dict[str, Any]:
        return {key: one.view(view_type) for key, one in (options[name] or {}).items()}

    table = options["table"]
    return load_study(
        options["metadata"],
        settings,
        None if table is None else table.view(biom.Table),
        view_each("other_tables", biom.Table),
        view_each("distance_matrices", skbio.DistanceMatrix),
    )
