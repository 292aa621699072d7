"""Registers ``delta-tables`` and ``categorical-changes``."""

from q2_types.feature_table import BIOMV210DirFmt, FeatureTable, PresenceAbsence
from q2_types.metadata import ImmutableMetadata
from qiime2.plugin import Bool, Choices, List, Plugin, Str
from qiime2.sdk.usage import Usage

from q2_explana.actions.changes import categorical_changes, delta_tables
from q2_explana.actions.citations import EXPLANA
from q2_explana.registration import study_options
from q2_explana.registration.described import Options, described
from q2_explana.registration.selection_examples import (
    simulated_metadata,
    simulated_table,
)
from q2_explana.types.delta import Delta
from q2_explana.types.pairs import write_pairs

PAIRING = study_options.parameters(
    "metadata",
    "individual_id_column",
    "state_column",
    "state_order",
    "baseline_state",
    "where",
    "replicate_handling",
    "random_state",
)
DELTA_INPUTS: Options = {
    "table": (
        study_options.NUMERIC_TABLE,
        "Abundances of taxa, sequence variants or functions, or any other numbers.",
    ),
    "distance_matrices": study_options.INPUTS["distance_matrices"],
}
DELTA_OPTIONS: Options = {
    **study_options.parameters("transform"),
    "absolute_values": (Bool, "Give the size of each change, whatever its direction."),
}
CATEGORY_OPTIONS: Options = {
    "columns": (
        List[Str],
        "The columns to follow. By default, all that hold categories.",
    ),
    "reference": (
        Str % Choices("first", "previous", "pairwise"),
        "What each visit is compared with: its subject's first visit, the previous "
        "one, or every earlier one.",
    ),
}


def example_of_deltas(use: Usage) -> None:
    *tables, pairs = use.action(
        use.UsageAction("explana", "delta_tables"),
        use.UsageInputs(
            table=use.init_artifact("table", simulated_table),
            metadata=use.init_metadata("metadata", simulated_metadata),
            individual_id_column="subject",
            state_column="time",
        ),
        use.UsageOutputNames(
            first="first", previous="previous", pairwise="pairwise", pairs="pairs"
        ),
    )
    for table in tables:
        table.assert_output_type("FeatureTable[Delta]")
    pairs.assert_output_type("ImmutableMetadata")


def example_of_categories(use: Usage) -> None:
    changes, indicators = use.action(
        use.UsageAction("explana", "categorical_changes"),
        use.UsageInputs(
            metadata=use.init_metadata("metadata", simulated_metadata),
            individual_id_column="subject",
            state_column="time",
            columns=["medicine"],
            reference="previous",
        ),
        use.UsageOutputNames(changes="changes", indicators="indicators"),
    )
    changes.assert_output_type("ImmutableMetadata")
    indicators.assert_output_type("FeatureTable[PresenceAbsence]")


def register(plugin: Plugin) -> None:
    plugin.register_semantic_types(Delta)
    plugin.register_transformer(write_pairs)
    plugin.register_artifact_class(
        FeatureTable[Delta],
        directory_format=BIOMV210DirFmt,
        description=(
            "The change of each feature between two visits of a subject. Each sample "
            "of the table is a pair of visits, and values can be negative."
        ),
    )
    plugin.methods.register_function(
        function=delta_tables,
        **described(DELTA_INPUTS, PAIRING | DELTA_OPTIONS),
        outputs=[
            ("first", FeatureTable[Delta]),
            ("previous", FeatureTable[Delta]),
            ("pairwise", FeatureTable[Delta]),
            ("pairs", ImmutableMetadata),
        ],
        output_descriptions={
            "first": "Each visit minus its subject's first.",
            "previous": "Each visit minus the one before it.",
            "pairwise": "Each visit minus every earlier one of its subject.",
            "pairs": (
                "Metadata for all three tables: each pair's subject, states, elapsed "
                "time and distances, and the change of each numeric column."
            ),
        },
        name="Compute how features change between a subject's visits",
        description=(
            "Subtracts an earlier visit from a later one of the same subject, for "
            "every feature. Subjects may miss visits or come on their own days. Add "
            "--verbose to list what was left out or reinterpreted."
        ),
        citations=[EXPLANA],
        examples={"changes_between_visits": example_of_deltas},
    )
    plugin.methods.register_function(
        function=categorical_changes,
        **described({}, PAIRING | CATEGORY_OPTIONS),
        outputs=[
            ("changes", ImmutableMetadata),
            ("indicators", FeatureTable[PresenceAbsence]),
        ],
        output_descriptions={
            "changes": (
                "Each pair's change in each column, such as green__blue. Pairs have "
                "the same IDs as in delta-tables."
            ),
            "indicators": "A feature per ordered change: 1 in the pairs that have it.",
        },
        name="Follow how categories change between a subject's visits",
        description=(
            "Records the category at the earlier and at the later of two visits, in "
            "that order: a switch from drug A to drug B is not one from B to A. Add "
            "--verbose to list what was left out or reinterpreted."
        ),
        citations=[EXPLANA],
        examples={"changes_of_medicine": example_of_categories},
    )
