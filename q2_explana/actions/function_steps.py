"""``annotate-taxa`` and ``functional-profile``: from taxa to functions in two steps."""

import biom
import pandas as pd

from q2_explana.functions import profile
from q2_explana.functions.biom_tables import from_biom, to_biom
from q2_explana.functions.counts import FunctionCounts
from q2_explana.functions.database import annotate
from q2_explana.progress import announce, progress_bar
from q2_explana.types.tool_files import EsMeCaTaDatabaseFormat


def annotate_taxa(
    taxonomy: pd.Series,
    database: EsMeCaTaDatabaseFormat,
    highest_rank: str = "phylum",
    min_cluster_ratio: float = 0.5,
) -> FunctionCounts:
    with progress_bar("Reading taxa") as progress:
        counts = annotate(
            taxonomy, database.path, highest_rank, min_cluster_ratio, progress
        )
    assert counts.matches is not None
    ranks = counts.matches["matched_rank"].replace("", "no match").value_counts()
    announce(f"Ranks used: {', '.join(f'{rank} {n:,}' for rank, n in ranks.items())}.")
    return counts


def functional_profile(
    table: biom.Table, function_counts: FunctionCounts, normalization: str = "tf-igm"
) -> biom.Table:
    taxa = from_biom(table)
    scores = profile.function_scores(taxa, function_counts)
    covered = profile.coverage(taxa, function_counts)
    announce(
        f"{covered.n_annotated:,} of {len(taxa.features):,} taxa have functions. They "
        f"make up {covered.shares.median():.0%} of the median sample, and "
        f"{covered.shares.min():.0%} of the least annotated."
    )
    return to_biom(profile.normalize(scores, normalization))
