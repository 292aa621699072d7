"""Registers ``select-features`` and its steps."""

from q2_types.feature_data import FeatureData, Taxonomy
from qiime2.plugin import (
    Choices,
    Float,
    Int,
    List,
    Plugin,
    Range,
    Str,
    Threads,
    Visualization,
)

from q2_explana.actions.citations import CITATIONS, EXPLANA
from q2_explana.actions.select_features import (
    fit_model,
    merge_selections,
    select_features,
)
from q2_explana.registration import selection_examples, study_options
from q2_explana.registration.described import Options, described
from q2_explana.selection.options import METHODS
from q2_explana.settings import MODELS
from q2_explana.types.selection import FeatureSelection

_POSITIVE = Int % Range(1, 100_000, inclusive_end=True)
_PROBABILITY = Float % Range(0, 1, inclusive_start=False)
_MODEL = Str % Choices(MODELS)
_MODELS_HELP = (
    "'original' asks what goes with the outcome in each sample. The others ask what "
    "goes with its change within a subject: since the 'first' visit, since the "
    "'previous' one, or between any two ('pairwise')."
)

PARAMETERS: Options = study_options.PARAMETERS | {
    "method": (
        Str % Choices(METHODS),
        "How features are selected. 'calibrated' holds the false discovery rate, also "
        "when subjects are sampled repeatedly. 'boruta-shap' is the EXPLANA paper's "
        "procedure, which has no such rate and accepts more noise. 'reference' is that "
        "procedure run with the paper's own libraries: slow, and an extra install. "
        "Under 'calibrated', the options of the trees and forests shape the score, the "
        "ranks and the plots, but not which features are accepted.",
    ),
    "fdr": (
        _PROBABILITY,
        "The false discovery rate: the share of each model's accepted features that "
        "may, on average, be chance findings. For the calibrated method.",
    ),
    "n_estimators": (_POSITIVE, "Trees in each forest. More give steadier ranks."),
    "max_features": (
        Float % Range(0, 1, inclusive_start=False, inclusive_end=True),
        "The share of the predictors that a tree considers at each split.",
    ),
    "max_depth": (_POSITIVE, "The most splits from the root of a tree to a leaf."),
    "merf_iterations": (
        _POSITIVE,
        "Rounds in which the mixed-effects forest separates each subject's own level "
        "from the effects of the predictors.",
    ),
    "n_trials": (
        _POSITIVE,
        "For the calibrated method, how many resamples of the subjects measure each "
        "feature's stability. For the others, the number of Boruta trials.",
    ),
    "shadow_percentile": (
        Float % Range(0, 100, inclusive_start=False, inclusive_end=True),
        "In a Boruta trial, a feature must beat this percentile of the shuffled "
        "copies of all features. For boruta-shap and reference.",
    ),
    "alpha": (
        _PROBABILITY,
        "The significance level of Boruta's tests. For boruta-shap and reference.",
    ),
    "n_jobs": (
        Threads,
        "Threads to use, or 'auto' for every core. The result does not depend on it.",
    ),
    "notes": (Str, "Your own notes on this analysis, shown in the report."),
}
SELECTION_HELP = (
    "Every feature's decision, q-value, rank and direction in each model. Export it as "
    "TSV files, or use it as feature metadata to filter a table."
)
METHOD_CITATIONS = [
    EXPLANA,
    CITATIONS["breiman2001forests"],
    CITATIONS["hajjem2014merf"],
    CITATIONS["lundberg2020treeshap"],
    CITATIONS["kursa2010boruta"],
    CITATIONS["benjamini1995fdr"],
]


def register(plugin: Plugin) -> None:
    taxonomy = (
        FeatureData[Taxonomy],
        "Names for the features in the report. The selection keeps the table's IDs.",
    )
    models = (List[_MODEL], f"{_MODELS_HELP} By default, all that the study allows.")
    plugin.pipelines.register_function(
        function=select_features,
        **described(
            study_options.INPUTS | {"taxonomy": taxonomy},
            PARAMETERS | {"models": models},
        ),
        outputs=[("selection", FeatureSelection), ("report", Visualization)],
        output_descriptions={
            "selection": SELECTION_HELP,
            "report": "The findings, figures and a methods paragraph, as one page.",
        },
        name="Find the features that relate to an outcome",
        description=(
            "Tells which taxa, other measurements and metadata columns relate to an "
            "outcome, at a stated false discovery rate, and how well they predict it "
            "for unseen subjects. If subjects were sampled over time, name the subject "
            "and state columns: changes between visits are then analysed too, with the "
            "order of categories kept (diet A then B is not B then A)."
        ),
        citations=METHOD_CITATIONS,
        examples={
            "longitudinal_study": selection_examples.longitudinal_study,
            "one_sample_per_subject": selection_examples.one_sample_per_subject,
        },
    )
    plugin.methods.register_function(
        function=fit_model,
        **described(
            study_options.INPUTS, PARAMETERS | {"model": (_MODEL, _MODELS_HELP)}
        ),
        outputs=[("selection", FeatureSelection)],
        output_descriptions={"selection": SELECTION_HELP},
        name="One model of select-features",
        description=(
            "A step of select-features, which is usually the command to run. It "
            "selects features in one model and draws no report."
        ),
        citations=METHOD_CITATIONS,
        examples={"changes_since_the_previous_visit": selection_examples.one_model},
    )
    plugin.methods.register_function(
        function=merge_selections,
        inputs={"selections": List[FeatureSelection]},
        input_descriptions={
            "selections": "Different models of one study, fitted with the same options."
        },
        parameters={},
        outputs=[("selection", FeatureSelection)],
        output_descriptions={"selection": SELECTION_HELP},
        name="Join the models of one study",
        description=(
            "A step of select-features. It joins results of fit-model into one "
            "selection, from which a single report can be drawn."
        ),
        examples={"join_two_models": selection_examples.two_models_joined},
    )
