"""The ``simulate-study`` action."""

import biom
import qiime2

from q2_explana.simulate.scenario import Scenario


def simulate_study(
    n_subjects: int = Scenario.n_subjects,
    n_visits: int = Scenario.n_visits,
    n_features: int = Scenario.n_features,
    missed_visits: float = Scenario.missed_visits,
    irregular_visits: bool = Scenario.irregular_visits,
    depth: int = Scenario.depth,
    persistence: float = Scenario.persistence,
    outcome: str = Scenario.outcome,
    fixed_per_subject: bool = Scenario.fixed_per_subject,
    noise: str = Scenario.noise,
    n_linear: int = 4,
    n_threshold: int = 1,
    n_u_shaped: int = 1,
    n_interactions: int = Scenario.n_interactions,
    order_effect: bool = Scenario.order_effect,
    effect_size: float = 1.0,
    n_shifted: int = Scenario.n_shifted,
    confounder: str = Scenario.confounder,
    random_state: int = 0,
) -> (biom.Table, qiime2.Metadata, qiime2.Metadata):  # type: ignore[syntax]
    options = dict(locals())
    del options["random_state"]

    from scipy import sparse

    from q2_explana.simulate import realistic

    study = realistic.simulate_study(Scenario(**options), random_state)
    counts = sparse.csr_matrix(study.table.to_numpy()).T
    return (
        biom.Table(counts, list(study.table.columns), list(study.table.index)),
        qiime2.Metadata(study.metadata),
        qiime2.Metadata(study.truth),
    )
