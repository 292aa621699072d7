"""Registers ``sparta-functional`` and its steps."""

from q2_types.feature_data import FeatureData, Taxonomy
from q2_types.feature_table import FeatureTable, Frequency, RelativeFrequency
from qiime2.plugin import (
    Bool,
    Choices,
    Float,
    Int,
    List,
    Metadata,
    Plugin,
    Range,
    Str,
    Visualization,
)

from q2_explana.actions import sparta_functional as actions
from q2_explana.actions.citations import CITATIONS, SPARTA
from q2_explana.functions.profile import NORMALIZATIONS
from q2_explana.registration import select_features
from q2_explana.registration import sparta_examples as examples
from q2_explana.registration.described import Options, described
from q2_explana.types.functions import FunctionCounts, FunctionNames
from q2_explana.types.sparta import (
    SpartaCohort,
    SpartaRun,
    SpartaSelection,
    SpartaShuffles,
)

_SHARED = select_features.PARAMETERS
_POSITIVE = Int % Range(1, None)
_ABUNDANCES = FeatureTable[Frequency | RelativeFrequency]

INPUTS: Options = {
    "table": (
        _ABUNDANCES,
        "Counts or proportions of taxa. Do not rarefy them first: that is done if "
        "sequencing depth differs between the classes.",
    ),
    "function_counts": (
        FeatureData[FunctionCounts],
        "Proteins or gene copies per taxon and function, from EsMeCaTa, PICRUSt2 or "
        "annotate-taxa. They turn the taxa into functions, and link the two.",
    ),
    "functional_table": (
        _ABUNDANCES,
        "A ready table of functions, as from HUMAnN or PICRUSt2, in place of or beside "
        "the taxa. Function counts then serve only for the links.",
    ),
    "taxonomy": (FeatureData[Taxonomy], "Names for the taxa. IDs stay as they are."),
    "function_names": (
        List[FeatureData[FunctionNames]],
        "Names for the functions, imported from go-basic.obo, enzyme.dat or a table of "
        "two columns. Give one or several.",
    ),
}
PARAMETERS: Options = {
    "metadata": (Metadata, "Sample metadata."),
    "outcome_column": (
        Str,
        "The column of classes to tell apart, such as case and control. Two or more, "
        "each with at least five subjects.",
    ),
    "individual_id_column": (
        Str,
        "The column that names each sample's subject. Give it if any subject has "
        "several samples: they then stay on one side of every split.",
    ),
    "where": _SHARED["where"],
    "test_sets": (
        Metadata,
        "Your own test sets in place of random ones: a column per run, with 'test' or "
        "'train' for each sample.",
    ),
    "test_size": (
        Float % Range(0, 0.5, inclusive_start=False, inclusive_end=True),
        "The share of the subjects that each run holds out for testing.",
    ),
    "normalization": (
        Str % Choices(NORMALIZATIONS),
        "'relative' divides by each sample's total. 'tf-igm', the paper's, also takes "
        "the square root and weights up what few samples have much of. 'none' uses the "
        "numbers as given, so unequal sequencing depth can pose as signal.",
    ),
    "n_runs": (
        _POSITIVE,
        "How often the selection is repeated, each time with another test set. Robust "
        "features are those that every run keeps. With your own test sets, the most "
        "columns to use.",
    ),
    "n_iterations": (
        _POSITIVE,
        "How many times a run ranks its features and keeps the top of the list.",
    ),
    "n_classifiers": (_POSITIVE, "Forests whose importances each ranking averages."),
    "n_estimators": _SHARED["n_estimators"],
    "estimator": (
        Str % Choices("forest", "svm"),
        "What predicts the test samples. 'svm' is for performance only: a support "
        "vector machine is tested on the lists, which forests still make.",
    ),
    "importance": (
        Str % Choices("gini", "shap"),
        "How forests rank features: by the decrease in Gini impurity, or by the mean "
        "absolute SHAP value on the training samples.",
    ),
    "n_shuffles": (
        _POSITIVE,
        "How often the classes are shuffled to see what chance alone would give. The "
        "verdict and the q-values rest on it.",
    ),
    "alpha": (
        Float % Range(0, 1, inclusive_start=False),
        "The largest p-value of the shuffled-label test that counts as signal, for "
        "taxa and for functions each. Without signal nothing is called robust.",
    ),
    "random_state": _SHARED["random_state"],
    "notes": _SHARED["notes"],
}
_THREADS: Options = {"n_jobs": _SHARED["n_jobs"]}
_COHORT: Options = {"cohort": (SpartaCohort, "The output of sparta-prepare.")}
_SELECTION_HELP = (
    "The selected taxa and functions with their tiers, q-values, class means and "
    "links. Export it as TSV files, or use it as feature metadata to filter a table."
)
_STEP = "A step of sparta-functional, which is usually the command to run."


def register(plugin: Plugin) -> None:
    cited = ["breiman2001forests", "chen2016tfigm", "smyth2004limma"]
    cited += ["benjamini1995fdr", "nadeau2003inference", "lundberg2020treeshap"]
    plugin.pipelines.register_function(
        function=actions.sparta_functional,
        **described(INPUTS, PARAMETERS | _THREADS),
        outputs=[("selection", SpartaSelection), ("report", Visualization)],
        output_descriptions={
            "selection": _SELECTION_HELP,
            "report": "The shortlists, figures and a methods paragraph, as one page.",
        },
        name="Find the taxa and functions that tell classes apart",
        description=(
            "Turns taxa into the functions they can perform, and lets random forests "
            "narrow down both, again and again on different samples. Gives the taxa "
            "and functions that are always kept, which taxa stand behind each "
            "function, how well they predict unseen subjects, and whether that is more "
            "than shuffled labels would give. Taxa or functions alone work too."
        ),
        citations=[SPARTA, *(CITATIONS[key] for key in cited)],
        examples={"cases_and_controls": examples.cases_and_controls},
    )
    _register_steps(plugin)


def _register_steps(plugin: Plugin) -> None:
    normalized = (Bool, "The functional table already holds TF-IGM values.")
    plugin.methods.register_function(
        function=actions.sparta_prepare,
        **described(INPUTS, PARAMETERS | {"functions_are_normalized": normalized}),
        outputs=[("cohort", SpartaCohort)],
        output_descriptions={"cohort": "What the other steps start from."},
        name="Step of sparta-functional: prepare the cohort",
        description=f"{_STEP} It aligns the inputs and fixes the test sets.",
        examples={"prepare_the_cohort": examples.preparation},
    )
    plugin.methods.register_function(
        function=actions.sparta_run,
        **described(_COHORT, {"run": (_POSITIVE, "Which run, from 1.")} | _THREADS),
        outputs=[("iterations", SpartaRun)],
        output_descriptions={"iterations": "The run's lists and their AUCs."},
        name="Step of sparta-functional: one run",
        description=f"{_STEP} It selects features with one test set held out.",
        examples={"make_the_first_run": examples.first_run},
    )
    plugin.methods.register_function(
        function=actions.sparta_shuffle,
        **described(_COHORT, _THREADS),
        outputs=[("shuffles", SpartaShuffles)],
        output_descriptions={"shuffles": "Scores under real and shuffled labels."},
        name="Step of sparta-functional: shuffled labels",
        description=f"{_STEP} It measures what chance alone would give.",
        examples={"shuffle_the_labels": examples.shuffled_labels},
    )
    parts: Options = {
        "runs": (List[SpartaRun], "Every run of the cohort, from sparta-run."),
        "shuffles": (SpartaShuffles, "The output of sparta-shuffle."),
    }
    plugin.methods.register_function(
        function=actions.sparta_combine,
        **described(_COHORT | parts, {}),
        outputs=[("selection", SpartaSelection)],
        output_descriptions={"selection": _SELECTION_HELP},
        name="Step of sparta-functional: combine the runs",
        description=f"{_STEP} It chooses the iteration and sorts features into tiers.",
        examples={"combine_the_steps": examples.combination},
    )
