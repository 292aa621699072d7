"""The ``principal-components`` action."""

import qiime2
import skbio

from q2_explana.actions.inputs import show_log, wanted_ids


def principal_components(
    metadata: qiime2.Metadata,
    columns: list[str],
    name: str = "pca",
    variance: float = 0.7,
    where: str | None = None,
) -> (qiime2.Metadata, skbio.OrdinationResults):  # type: ignore[syntax]
    from q2_explana.study import Log
    from q2_explana.study.components import compute_components

    log, frame = Log(), metadata.to_dataframe()
    wanted = wanted_ids(metadata, where)
    components = compute_components(frame, columns, name, variance, wanted, log)
    show_log(log)
    ordination = skbio.OrdinationResults(
        "PCA",
        "Principal Component Analysis",
        eigvals=components.variances,
        samples=components.scores,
        features=components.loadings,
        proportion_explained=components.shares,
    )
    # Merging metadata drops the samples that one file lacks, so every one gets a row.
    scores = components.scores.reindex(frame.index.sort_values()).rename_axis("id")
    return qiime2.Metadata(scores), ordination
