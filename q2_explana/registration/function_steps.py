"""Registers ``annotate-taxa`` and ``functional-profile``."""

from q2_types.feature_data import FeatureData, Taxonomy
from q2_types.feature_table import FeatureTable, Frequency, RelativeFrequency
from q2_types.reference_db import ReferenceDB
from qiime2.plugin import Choices, Float, Plugin, Properties, Range, Str, TypeMap
from qiime2.sdk.usage import Usage

from q2_explana.actions.citations import CITATIONS, SPARTA
from q2_explana.actions.function_steps import annotate_taxa, functional_profile
from q2_explana.functions.lineage import RANKS
from q2_explana.registration import cohort_data
from q2_explana.types.functions import FunctionCounts
from q2_explana.types.tool_files import EsMeCaTa

NORMALIZATION, FUNCTIONAL_TABLE = TypeMap(
    {
        Str % Choices("tf-igm"): FeatureTable[Frequency] % Properties("tf-igm"),
        Str % Choices("relative"): FeatureTable[RelativeFrequency],
        Str % Choices("none"): FeatureTable[Frequency],
    }
)


def example_of_annotation(use: Usage) -> None:
    (counts,) = use.action(
        use.UsageAction("explana", "annotate_taxa"),
        use.UsageInputs(
            taxonomy=use.init_artifact("taxonomy", cohort_data.taxonomy),
            database=use.init_artifact("database", cohort_data.database),
        ),
        use.UsageOutputNames(function_counts="function_counts"),
    )
    counts.assert_output_type("FeatureData[FunctionCounts]")


def example_of_profile(use: Usage) -> None:
    (table,) = use.action(
        use.UsageAction("explana", "functional_profile"),
        use.UsageInputs(
            table=use.init_artifact("table", cohort_data.table),
            function_counts=use.init_artifact(
                "function_counts", cohort_data.function_counts
            ),
            normalization="relative",
        ),
        use.UsageOutputNames(functional_table="functional_table"),
    )
    table.assert_output_type("FeatureTable[RelativeFrequency]")


def register(plugin: Plugin) -> None:
    plugin.methods.register_function(
        function=annotate_taxa,
        inputs={"taxonomy": FeatureData[Taxonomy], "database": ReferenceDB[EsMeCaTa]},
        input_descriptions={
            "taxonomy": (
                "The lineage of each feature, from SILVA, Greengenes, GTDB, NCBI or "
                "MetaPhlAn."
            ),
            "database": (
                "EsMeCaTa's precomputed database: its zip file, imported with --type "
                "'ReferenceDB[EsMeCaTa]'."
            ),
        },
        parameters={
            "highest_rank": Str % Choices(RANKS[:-1]),
            "min_cluster_ratio": Float % Range(0, 1, inclusive_end=True),
        },
        parameter_descriptions={
            "highest_rank": (
                "How far to climb when the database lacks a name. A high rank leaves "
                "fewer features without functions, but gives them only what all its "
                "members have in common."
            ),
            "min_cluster_ratio": (
                "Count a protein only if at least this share of the taxon's sequenced "
                "genomes have it. The database annotates none below 0.5."
            ),
        },
        outputs=[("function_counts", FeatureData[FunctionCounts])],
        output_descriptions={
            "function_counts": (
                "Each feature's number of proteins per GO term and EC number. View it "
                "as metadata to see the name and rank that were used."
            )
        },
        name="Look up the functions of each taxon",
        description=(
            "Finds the lowest level of each lineage that EsMeCaTa's precomputed "
            "database holds, and counts that taxon's proteins by function. Needs no "
            "network, and reads only the taxa that match."
        ),
        citations=[CITATIONS["belcour2022esmecata"]],
        examples={"annotate_a_taxonomy": example_of_annotation},
    )
    plugin.methods.register_function(
        function=functional_profile,
        inputs={
            "table": FeatureTable[Frequency | RelativeFrequency],
            "function_counts": FeatureData[FunctionCounts],
        },
        input_descriptions={
            "table": "Counts or proportions of taxa in each sample.",
            "function_counts": (
                "Proteins or gene copies per taxon and function, under the table's "
                "feature IDs. A taxon that it lacks adds nothing to any function."
            ),
        },
        parameters={"normalization": NORMALIZATION},
        parameter_descriptions={
            "normalization": (
                "'relative' gives each function's share of its sample's total. "
                "'tf-igm' takes the square root of that share, and weights up the "
                "functions that few samples have much of. 'none' leaves the scores in "
                "the table's units, so that they grow with sequencing depth."
            )
        },
        outputs=[("functional_table", FUNCTIONAL_TABLE)],
        output_descriptions={
            "functional_table": "The score of each function in each sample."
        },
        name="Turn a table of taxa into a table of functions",
        description=(
            "Scores each function in each sample as the sum, over taxa, of the taxon's "
            "abundance times its count of that function. This is what the community "
            "could do, not what it was measured doing."
        ),
        citations=[SPARTA, CITATIONS["chen2016tfigm"]],
        examples={"score_functions": example_of_profile},
    )
