"""A cohort's tables, rarefied where sequencing depth goes with the classes."""

import numpy as np
from scipy import sparse

from q2_explana.functions.profile import Profile
from q2_explana.study import Aligned, Outcome, Table
from q2_explana.study.depth import even_depth
from q2_explana.study.replicates import Visits
from q2_explana.study.tables import Measurements
from q2_explana.study.transforms import by_visit


def rarefy_if_needed(
    aligned: Aligned, outcome: Outcome, given: Measurements, shares: Profile
) -> tuple[Profile, int] | None:
    """The rarefied shares and their depth, by the rule that ``select-features`` has."""
    if given.transform == "none":
        return None
    n_samples = len(shares.samples)
    table = Table(
        name=given.name,
        feature_ids=shares.features,
        values=np.empty((n_samples, 0), np.float32),
        transform=given.transform,
        scale=given.scale,
        prevalence=(shares.values > 0).sum(axis=0) / n_samples,
        shares=shares.values,
        depths=by_visit(given, Visits(shares.samples, np.arange(n_samples))).depths,
        counted=given.counted,
    )
    table = even_depth(table, outcome, aligned.subjects, aligned.log)
    if table.rarefied_to is None:
        return None
    values = sparse.csr_array(table.values, dtype=float)
    return Profile(shares.samples, shares.features, values), table.rarefied_to
