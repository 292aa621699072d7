"""Registers ``simulate-study``."""

from q2_types.feature_table import FeatureTable, Frequency
from q2_types.metadata import ImmutableMetadata
from qiime2.plugin import Bool, Choices, Float, Int, Plugin, Range, Str
from qiime2.sdk.usage import Usage

from q2_explana.actions.simulate_study import simulate_study
from q2_explana.registration.described import Options, described
from q2_explana.simulate.scenario import CONFOUNDERS, NOISES, OUTCOMES

COUNT = Int % Range(0, None)
PARAMETERS: Options = {
    "n_subjects": (Int % Range(3, None), "How many subjects take part."),
    "n_visits": (
        Int % Range(1, None),
        "Visits planned per subject, 30 days apart. One gives a cross-sectional study, "
        "without a time column.",
    ),
    "n_features": (Int % Range(2, None), "How many taxa the table has."),
    "missed_visits": (
        Float % Range(0, 1),
        "The chance of missing each visit. Every subject comes at least once.",
    ),
    "irregular_visits": (Bool, "Let each subject come on their own days."),
    "depth": (
        Int % Range(100, 100_000_000, inclusive_end=True),
        "Reads in the median sample. Other samples have several times more or fewer.",
    ),
    "persistence": (
        Float % Range(0, 1, inclusive_end=True),
        "How personal the microbiome is: the share of the variation in a typical "
        "taxon's abundance that lies between the subjects who carry it, and not "
        "between their visits.",
    ),
    "outcome": (
        Str % Choices(OUTCOMES),
        "A number, two classes (control, case) or three (remission, mild, severe).",
    ),
    "fixed_per_subject": (
        Bool,
        "Give each subject one outcome for all visits, like a diagnosis.",
    ),
    "noise": (
        Str % Choices(NOISES),
        "The shape of the part of the outcome that nothing explains: a bell curve, one "
        "with outliers, or one with a long upper tail.",
    ),
    "n_linear": (
        COUNT,
        "Taxa with which the outcome rises or falls steadily, by log abundance.",
    ),
    "n_threshold": (COUNT, "Taxa that matter only once they pass a certain abundance."),
    "n_u_shaped": (COUNT, "Taxa of which too little acts like too much."),
    "n_interactions": (COUNT, "Pairs of taxa that act only together."),
    "order_effect": (
        Bool,
        "Let medicine B lower the outcome, but only at the visit straight after A.",
    ),
    "effect_size": (
        Float % Range(0, 100, inclusive_start=False, inclusive_end=True),
        "The size of each effect above, as its standard deviation over that of the "
        "noise. On its own, an effect of 0.3 explains 8% of a numeric outcome's "
        "variance, and one of 1 explains half.",
    ),
    "n_shifted": (
        COUNT,
        "Dominant taxa that bloom as the outcome rises, so that all the others seem to "
        "fall.",
    ),
    "confounder": (
        Str % Choices(CONFOUNDERS),
        "A column that moves both the outcome and a third of the taxa. Pass it to "
        "select-features as an adjust column.",
    ),
    "random_state": (COUNT, "The seed. Each one gives another study of the same kind."),
}


def example_with_effects(use: Usage) -> None:
    use.comment("Six of 200 taxa relate to the outcome. The truth names them.")
    _simulate(use)


def example_for_planning(use: Usage) -> None:
    use.comment(
        "Would 30 subjects at 3 visits reveal five modest effects on a diagnosis? Run "
        "select-features on the study and compare with the truth, for several seeds."
    )
    _simulate(
        use,
        n_subjects=30,
        n_visits=3,
        outcome="two-class",
        fixed_per_subject=True,
        n_linear=5,
        n_threshold=0,
        n_u_shaped=0,
        effect_size=0.5,
        random_state=1,
    )


def _simulate(use: Usage, **parameters: object) -> None:
    table, metadata, truth = use.action(
        use.UsageAction("explana", "simulate_study"),
        use.UsageInputs(**parameters),
        use.UsageOutputNames(table="table", metadata="metadata", truth="truth"),
    )
    table.assert_output_type("FeatureTable[Frequency]")
    metadata.assert_output_type("ImmutableMetadata")
    truth.assert_output_type("ImmutableMetadata")


def register(plugin: Plugin) -> None:
    plugin.methods.register_function(
        function=simulate_study,
        **described({}, PARAMETERS),
        outputs=[
            ("table", FeatureTable[Frequency]),
            ("metadata", ImmutableMetadata),
            ("truth", ImmutableMetadata),
        ],
        output_descriptions={
            "table": "Read counts of each taxon in each sample.",
            "metadata": (
                "Sample metadata, with the columns subject, time (days), outcome, "
                "batch, bmi, medicine and sex."
            ),
            "truth": (
                "The effect of each taxon and metadata column on the outcome. Where it "
                "is 'none', accepting that feature is a false discovery."
            ),
        },
        name="Simulate a microbiome study with a known answer",
        description=(
            "Makes up a study with the troubles of a real one: sparse counts, unequal "
            "depth, missed visits, and taxa and an outcome that persist within each "
            "subject. Use it to try select-features, or to plan how many subjects and "
            "visits are needed to find effects of a given size."
        ),
        examples={
            "study_with_effects": example_with_effects,
            "plan_a_study": example_for_planning,
        },
    )
