"""The ``sparta-functional`` pipeline, and the steps that it is made of.

QIIME 2 reads an action's options from its signature, so both signatures spell them out.
"""

from dataclasses import fields
from typing import Any

import biom
import pandas as pd
import qiime2
from q2_types.feature_table import FeatureTable, Frequency
from qiime2.plugin import Properties

from q2_explana.actions.fitting import count_threads, fitting, wait_for
from q2_explana.actions.inputs import raw_table, require_outcome, wanted_ids
from q2_explana.functions.counts import FunctionCounts
from q2_explana.sparta.result import SpartaResult
from q2_explana.sparta.settings import SpartaSettings
from q2_explana.types.sparta import SpartaStepDirectoryFormat as Step


def sparta_functional(  # type: ignore[no-untyped-def]
    ctx,
    metadata,
    outcome_column,
    table=None,
    function_counts=None,
    functional_table=None,
    taxonomy=None,
    function_names=None,
    individual_id_column=None,
    where=None,
    test_sets=None,
    test_size=SpartaSettings.test_size,
    normalization=SpartaSettings.normalization,
    n_runs=SpartaSettings.n_runs,
    n_iterations=SpartaSettings.n_iterations,
    n_classifiers=SpartaSettings.n_classifiers,
    n_estimators=SpartaSettings.n_estimators,
    estimator=SpartaSettings.estimator,
    importance=SpartaSettings.importance,
    n_shuffles=SpartaSettings.n_shuffles,
    alpha=SpartaSettings.alpha,
    random_state=SpartaSettings.random_state,
    n_jobs="auto",
    notes=None,
):
    options = dict(locals())
    del options["ctx"], options["n_jobs"]
    normalized = functional_table is not None and _holds_tf_igm(functional_table)
    prepare = ctx.get_action("explana", "sparta_prepare")
    (cohort,) = wait_for([prepare(**options, functions_are_normalized=normalized)])

    if test_sets is not None:
        n_runs = min(n_runs, test_sets.column_count)
    run = ctx.get_action("explana", "sparta_run")
    steps = [run(cohort, n, n_jobs=n_jobs) for n in range(1, n_runs + 1)]
    steps.append(ctx.get_action("explana", "sparta_shuffle")(cohort, n_jobs=n_jobs))
    *runs, shuffles = wait_for(steps)
    (selection,) = ctx.get_action("explana", "sparta_combine")(cohort, runs, shuffles)
    (report,) = ctx.get_action("explana", "sparta_report")(selection)
    return selection, report


# QIIME 2 resumes a step only if its inputs come before its parameters.
def sparta_prepare(
    table: biom.Table = None,
    function_counts: FunctionCounts = None,  # type: ignore[assignment]
    functional_table: biom.Table = None,
    taxonomy: pd.Series = None,
    function_names: pd.Series = None,
    metadata: qiime2.Metadata = None,
    outcome_column: str | None = None,
    individual_id_column: str | None = None,
    where: str | None = None,
    test_sets: qiime2.Metadata = None,
    test_size: float = SpartaSettings.test_size,
    normalization: str = SpartaSettings.normalization,
    functions_are_normalized: bool = False,
    n_runs: int = SpartaSettings.n_runs,
    n_iterations: int = SpartaSettings.n_iterations,
    n_classifiers: int = SpartaSettings.n_classifiers,
    n_estimators: int = SpartaSettings.n_estimators,
    estimator: str = SpartaSettings.estimator,
    importance: str = SpartaSettings.importance,
    n_shuffles: int = SpartaSettings.n_shuffles,
    alpha: float = SpartaSettings.alpha,
    random_state: int = SpartaSettings.random_state,
    notes: str | None = None,
) -> Step:
    require_outcome(metadata, outcome_column)
    options: dict[str, Any] = locals() | {"notes": notes or ""}
    settings = SpartaSettings(
        **{f.name: options[f.name] for f in fields(SpartaSettings)}
    )

    from q2_explana.sparta.prepare import Inputs, prepare_cohort

    inputs = Inputs(
        metadata=metadata.to_dataframe(),
        table=None if table is None else raw_table(table),
        function_counts=function_counts,
        functional_table=None
        if functional_table is None
        else raw_table(functional_table),
        functions_are_normalized=functions_are_normalized,
        taxonomy=taxonomy,
        function_names=function_names or (),
        test_sets=None if test_sets is None else test_sets.to_dataframe(),
        wanted=wanted_ids(metadata, where),
    )
    return _saved(prepare_cohort(inputs, settings))


def sparta_run(cohort: Step, run: int, n_jobs: Any = "auto") -> Step:
    from q2_explana.sparta.run import make_run

    prepared = _loaded(cohort)
    with fitting(f"Run {run} of {prepared.settings.n_runs}") as progress:
        return _saved(make_run(prepared, run, count_threads(n_jobs), progress), cohort)


def sparta_shuffle(cohort: Step, n_jobs: Any = "auto") -> Step:
    from q2_explana.sparta.shuffles import shuffle_labels

    with fitting("Shuffled labels") as progress:
        return _saved(
            shuffle_labels(_loaded(cohort), count_threads(n_jobs), progress), cohort
        )


def sparta_combine(cohort: Step, runs: Step, shuffles: Step) -> SpartaResult:
    from q2_explana.sparta.storage import require_one_origin
    from q2_explana.sparta.summary import summarize

    # QIIME 2 annotates a list input with the view of one element.
    require_one_origin(step.path for step in (cohort, *runs, shuffles))
    return summarize(_loaded(cohort), list(map(_loaded, runs)), _loaded(shuffles))


def _holds_tf_igm(table: qiime2.Artifact) -> bool:
    """``functional-profile`` marks such a table, so that it is not normalized twice."""
    return table.type <= FeatureTable[Frequency] % Properties("tf-igm")


def _saved(content: Any, cohort: Step | None = None) -> Step:
    from q2_explana.sparta.storage import save

    step = Step()
    save(content, step.path, None if cohort is None else cohort.path)
    return step


def _loaded(step: Step) -> Any:
    from q2_explana.sparta.storage import load

    return load(step.path)
