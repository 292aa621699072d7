"""The inputs and options that describe a study, shared by the actions that read one."""

import operator
from functools import reduce

from q2_types import feature_table
from q2_types.distance_matrix import DistanceMatrix
from qiime2.plugin import (
    Bool,
    Choices,
    Collection,
    Float,
    Int,
    List,
    Metadata,
    Range,
    Str,
)

from q2_explana.registration.described import Options

# Releases differ in which of these exist.
_CONTENTS = (
    "Frequency",
    "RelativeFrequency",
    "PresenceAbsence",
    "Composition",
    "Balance",
    "PercentileNormalized",
    "Design",
    "Normalized",
    "Unconstrained",
)
NUMERIC_TABLE = feature_table.FeatureTable[
    reduce(
        operator.or_,
        [getattr(feature_table, n) for n in _CONTENTS if hasattr(feature_table, n)],
    )
]
_SHARE = Float % Range(0, 1, inclusive_end=True)

INPUTS: Options = {
    "table": (
        NUMERIC_TABLE,
        "Abundances of taxa, sequence variants or functions, or any other numbers. "
        "Do not rarefy counts first: that is done if sequencing depth goes with the "
        "outcome.",
    ),
    "other_tables": (
        Collection[NUMERIC_TABLE],
        "Further tables of the same samples, each with a name: "
        "metabolites:metabolites.qza.",
    ),
    "distance_matrices": (
        Collection[DistanceMatrix],
        "Beta diversity matrices, each with a name: unifrac:unifrac.qza. Each gives "
        "the distance between the two visits of a pair.",
    ),
}

PARAMETERS: Options = {
    "metadata": (
        Metadata,
        "Sample metadata. Repeat the option to add files, or artifacts such as alpha "
        "diversity and PCoA results.",
    ),
    "outcome_column": (
        Str,
        "The metadata column to explain. It can hold numbers, or two or more classes.",
    ),
    "individual_id_column": (
        Str,
        "The column that tells which subject a sample came from. Needed whenever "
        "subjects gave more than one sample.",
    ),
    "state_column": (
        Str,
        "The column that tells when a sample was taken: numbers, dates (2024-02-01), "
        "or names whose order is given by state-order.",
    ),
    "state_order": (List[Str], "Named states from earliest to latest: pre post."),
    "baseline_state": (
        Str,
        "The state to measure change from, in place of each subject's own first visit.",
    ),
    "predictor_columns": (
        List[Str],
        "Metadata columns to offer as predictors, beside the features.",
    ),
    "all_columns": (Bool, "Offer every usable metadata column as a predictor."),
    "exclude_columns": (List[Str], "Columns that all-columns must not offer."),
    "adjust_columns": (
        List[Str],
        "Confounders, such as time, age or batch. A feature is accepted only if it "
        "tells something beyond these. They are not predictors themselves.",
    ),
    "where": (
        Str,
        "Use only the samples that satisfy this SQLite WHERE clause on the metadata: "
        "\"[site]='gut'\".",
    ),
    "transform": (
        Str % Choices("auto", "none", "relative", "clr", "arcsine"),
        "How to transform the table: to relative abundances, centred log-ratios "
        "(clr), or the arcsine square root of relative abundances. 'auto' makes counts "
        "and other numbers that follow sequencing depth relative, and leaves the rest "
        "as they are. Choose 'none' for amounts such as qPCR counts or survey scores.",
    ),
    "other_transforms": (
        List[Str],
        "The same choice for the other tables: one for all, one for each in their "
        "order, or by name (metabolites:clr). By default, 'auto'.",
    ),
    "min_prevalence": (
        _SHARE,
        "Leave out features found in less than this share of the samples.",
    ),
    "min_category_frequency": (
        _SHARE,
        "Leave out categories, and changes between them, that make up less than this "
        "share of a model's rows.",
    ),
    "replicate_handling": (
        Str % Choices("mean", "random", "drop", "error"),
        "What to do with several samples of one subject at one state: average them, "
        "keep one at random, leave all of them out, or stop.",
    ),
    "include_time": (
        Bool,
        "Offer time as a predictor, unless it is the outcome or is adjusted for.",
    ),
    "include_reference_values": (
        Bool,
        "In the change models, also offer each predictor's starting value.",
    ),
    "absolute_values": (
        Bool,
        "Use the size of each change, whatever its direction. The change of an "
        "outcome keeps its sign.",
    ),
    "random_state": (
        Int % Range(0, None),
        "The seed of every random choice. The same seed gives the same result.",
    ),
}


def parameters(*names: str) -> Options:
    return {name: PARAMETERS[name] for name in names}
