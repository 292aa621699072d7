"""A case-control cohort with function counts and a known truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_explana.simulate.community import sequence
from q2_explana.simulate.data import NO_EFFECT

N_MARKERS = 4
GUILD_SIZE = 16
N_UNANNOTATED = 3
MIN_TAXA = 40
MIN_FUNCTIONS = 20
MEDIAN_DEPTH = 20_000


@dataclass(frozen=True)
class SimulatedCohort:
    """A made-up cohort and its right answer.

    ``truth`` is indexed by taxon or function, with its ``profile`` and ``effect``:

    marker
        A taxon that differs much between the classes.
    specific
        A function that only one marker has.
    guild
        One of many taxa that each differ a little, in the same direction.
    cumulative
        A function that the whole guild has, and no other taxon.
    none
        No effect was planted. Such a function may still follow a marker that has it.
    """

    table: pd.DataFrame  # reads, samples by taxa
    metadata: pd.DataFrame  # status, subject
    function_counts: pd.DataFrame  # taxa by functions
    taxonomy: pd.Series
    function_names: pd.Series
    truth: pd.DataFrame

    def with_effect(self, effect: str) -> list[str]:
        return list(self.truth.index[self.truth["effect"] == effect])


def simulate_cohort(
    n_subjects: int = 80,
    n_taxa: int = 60,
    n_functions: int = 200,
    classes: tuple[str, ...] = ("control", "case"),
    samples_per_subject: int = 1,
    effect_size: float = 2.0,
    random_state: int = 0,
) -> SimulatedCohort:
    """Draw a cohort. ``effect_size`` is a marker's shift in log abundance.

    The last taxa have no function counts, and the two before them have the same ones.
    """
    if n_taxa < MIN_TAXA or n_functions < MIN_FUNCTIONS:
        raise ValueError(
            f"A cohort needs at least {MIN_TAXA} taxa and {MIN_FUNCTIONS} functions."
        )
    rng = np.random.default_rng(random_state)
    markers = np.arange(N_MARKERS)
    guild = N_MARKERS + np.arange(GUILD_SIZE)
    labels = rng.permutation(np.arange(n_subjects) % len(classes))
    subjects = np.repeat(np.arange(n_subjects), samples_per_subject)

    shifts = np.zeros((len(classes), n_taxa))
    shifts[markers % len(classes), markers] = effect_size
    shifts[-1, guild] = effect_size / 4
    typical = rng.normal(0, 1.5, n_taxa)
    typical[: N_MARKERS + GUILD_SIZE] = -1  # too rare to move the other proportions
    personal = typical + shifts[labels] + rng.standard_normal((n_subjects, n_taxa))
    carriage = rng.uniform(0.3, 1, n_taxa)
    carriage[: N_MARKERS + GUILD_SIZE] = 1
    personal[rng.random(personal.shape) > carriage] = -np.inf
    sampled = personal[subjects] + rng.normal(0, 0.3, (len(subjects), n_taxa))
    reads = sequence(sampled, MEDIAN_DEPTH * rng.lognormal(0, 0.4, len(subjects)), rng)

    samples = pd.Index([f"sample-{n + 1:03}" for n in range(len(subjects))], name="id")
    taxa = pd.Index([f"taxon-{n + 1:03}" for n in range(n_taxa)], name="Feature ID")
    functions = pd.Index(
        [f"GO:{9_000_000 + n}" if n % 2 else f"9.9.9.{n}" for n in range(n_functions)],
        name="Feature ID",
    )
    truth = pd.DataFrame(
        {"profile": ["taxa"] * n_taxa + ["functions"] * n_functions},
        index=taxa.append(functions),
    ).assign(effect=NO_EFFECT)
    if effect_size:
        truth.loc[taxa[markers], "effect"] = "marker"
        truth.loc[taxa[guild], "effect"] = "guild"
        truth.loc[functions[markers], "effect"] = "specific"
        truth.loc[functions[N_MARKERS], "effect"] = "cumulative"
    counts = _draw_counts(n_taxa, n_functions, markers, guild, rng)
    return SimulatedCohort(
        table=pd.DataFrame(reads, samples, taxa),
        metadata=pd.DataFrame(
            {
                "status": np.array(classes)[labels[subjects]],
                "subject": [f"subject-{n + 1:03}" for n in subjects],
            },
            samples,
        ),
        function_counts=pd.DataFrame(counts, taxa, functions)[:-N_UNANNOTATED],
        taxonomy=pd.Series(
            [
                f"d__Bacteria; g__Simulatus{n // 3 + 1}; s__species{n + 1}"
                for n in range(n_taxa)
            ],
            taxa,
            name="Taxon",
        ),
        function_names=pd.Series(
            [f"simulated activity {n + 1}" for n in range(n_functions)],
            functions,
            name="name",
        ),
        truth=truth,
    )


def _draw_counts(
    n_taxa: int,
    n_functions: int,
    markers: np.ndarray,
    guild: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Most functions belong to few taxa, and some to nearly all."""
    spread = rng.beta(0.6, 1.5, n_functions)
    shape = (n_taxa, n_functions)
    counts = (rng.random(shape) < spread) * (1 + rng.poisson(0.7, shape))
    counts[:, : N_MARKERS + 1] = 0
    counts[markers, markers] = 2
    counts[guild, N_MARKERS] = 1
    counts[-N_UNANNOTATED - 1] = counts[-N_UNANNOTATED - 2]
    return counts
