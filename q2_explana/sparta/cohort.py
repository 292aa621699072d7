"""A cohort that is ready for the protocol: what every step starts from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from q2_explana.functions.profile import Profile, normalize
from q2_explana.sparta.labels import Labels
from q2_explana.sparta.settings import SpartaSettings

# Streams of random numbers. Each is seeded apart, so no step depends on another.
TEST_SETS, RUNS, SHUFFLES = range(3)


@dataclass(frozen=True)
class Features:
    """The taxa or the functions, sorted by ID, on the scale of the class means."""

    ids: list[str]
    names: list[str]  # lineages or function names; empty where unknown
    amounts: sparse.csr_array  # samples by features
    normalization: str  # still to be applied

    def normalized(self) -> sparse.csr_array:
        return self._apply(self.normalization)

    def for_classifiers(self) -> np.ndarray:
        """Dense values, of which each row depends on its own sample alone.

        TF-IGM's weight is left out. It would draw on the test samples, and it is one
        factor per feature, which neither trees nor a standardising SVM can see.
        """
        if self.normalization != "tf-igm":
            return self.normalized().astype(np.float32).toarray()
        return self._apply("relative").sqrt().astype(np.float32).toarray()

    def _apply(self, normalization: str) -> sparse.csr_array:
        samples = pd.RangeIndex(self.amounts.shape[0])
        profile = Profile(samples, pd.Index(self.ids), self.amounts)
        return normalize(profile, normalization).values


@dataclass(frozen=True)
class Cohort:
    """Samples sorted by subject and ID, with everything aligned to them."""

    settings: SpartaSettings
    samples: pd.DataFrame  # as in samples.tsv
    labels: Labels
    test_sets: np.ndarray  # runs by samples: whether the sample is held out
    profiles: dict[str, Features]
    counts: sparse.csr_array | None  # the profiles' taxa by their functions
    log: pd.DataFrame
    info: dict[str, Any]  # what is known of info.json before anything is fitted

    @property
    def test_to_train(self) -> float:
        held_out = self.test_sets.mean()
        return float(held_out / (1 - held_out))


def random_stream(settings: SpartaSettings, *key: int) -> np.random.Generator:
    seed = np.random.SeedSequence(settings.random_state, spawn_key=key)
    return np.random.default_rng(seed)
