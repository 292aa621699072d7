"""Registers ``principal-components``."""

from q2_types.metadata import ImmutableMetadata
from q2_types.ordination import PCoAResults
from qiime2.plugin import Float, List, Plugin, Range, Str
from qiime2.sdk.usage import Usage

from q2_explana.actions.citations import EXPLANA
from q2_explana.actions.components import principal_components
from q2_explana.registration import study_options
from q2_explana.registration.described import Options, described
from q2_explana.registration.selection_examples import simulated_metadata

PARAMETERS: Options = study_options.parameters("metadata", "where") | {
    "columns": (List[Str], "Two or more numeric columns that measure related things."),
    "name": (Str, "What to call the new columns: 'symptoms' gives symptoms_PC1."),
    "variance": (
        Float % Range(0, 1, inclusive_start=False, inclusive_end=True),
        "Keep the fewest components that explain this share of the columns' variance.",
    ),
}


def example(use: Usage) -> None:
    scores, ordination = use.action(
        use.UsageAction("explana", "principal_components"),
        use.UsageInputs(
            metadata=use.init_metadata("metadata", simulated_metadata),
            columns=["bmi", "outcome"],
            name="health",
        ),
        use.UsageOutputNames(scores="scores", ordination="ordination"),
    )
    scores.assert_output_type("ImmutableMetadata")
    ordination.assert_output_type("PCoAResults")


def register(plugin: Plugin) -> None:
    plugin.methods.register_function(
        function=principal_components,
        **described({}, PARAMETERS),
        outputs=[("scores", ImmutableMetadata), ("ordination", PCoAResults)],
        output_descriptions={
            "scores": (
                "Each sample's components, to pass as further metadata. They are blank "
                "for a sample that lacks one of the columns."
            ),
            "ordination": "The same scores, with each column's loadings.",
        },
        name="Summarise related metadata columns in a few scores",
        description=(
            "Standardises the columns, such as the items of a symptom survey, and "
            "replaces them by their leading principal components. For microbial "
            "communities, use PCoA from the diversity plugin instead."
        ),
        citations=[EXPLANA],
        examples={"one_score_for_two_columns": example},
    )
