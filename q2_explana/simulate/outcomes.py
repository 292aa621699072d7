"""Made-up outcomes: their noise, the effects of taxa, and classes."""

import numpy as np

from q2_explana.simulate.community import Community
from q2_explana.simulate.scenario import Scenario
from q2_explana.simulate.visits import Visits, drift, standardize, wander_once

# Each outcome's labels, and the shares of samples at which the next label begins.
CLASSES = {
    "two-class": (("control", "case"), (0.6,)),
    "several-class": (("remission", "mild", "severe"), (0.45, 0.75)),
}


def draw_noise(
    scenario: Scenario, visits: Visits, rng: np.random.Generator
) -> np.ndarray:
    """Draw the persistent part of an outcome that nothing explains."""
    persistence = 1 if scenario.fixed_per_subject else scenario.outcome_persistence
    noise = wander_once(visits, persistence, scenario.autocorrelation, rng)
    if scenario.noise == "heavy-tailed":
        # Some subjects are more volatile than others, and some visits are outliers.
        noise *= rng.lognormal(0, 0.4, visits.n_subjects)[visits.subjects]
        if not scenario.fixed_per_subject:
            noise /= np.sqrt(rng.chisquare(3, len(visits)))
    elif scenario.noise == "skewed":
        noise = np.exp(noise)
    noise = standardize(noise)
    if not scenario.fixed_per_subject:
        noise += scenario.subject_trends * drift(visits, 1, rng)[:, 0]
    return noise


def taxon_signal(community: Community, rng: np.random.Generator) -> np.ndarray:
    """Sum the effects of the taxa's true abundances, each of unit variance."""

    def levels(effect: str) -> np.ndarray:
        logs = community.log_abundance[:, community.effects == effect].astype(float)
        # Not carrying a taxon acts like carrying a little less than anyone does.
        floor = logs.min(axis=0, where=np.isfinite(logs), initial=logs.max(initial=0))
        return standardize(np.maximum(logs, floor - 0.5))

    stepped, partners = levels("threshold"), levels("interaction")
    terms = np.hstack(
        [
            levels("linear"),
            stepped > 0.5,
            levels("u-shaped") ** 2,
            partners[:, ::2] * partners[:, 1::2],
        ]
    )
    return standardize(terms) @ rng.choice([-1, 1], terms.shape[1])


def per_subject(values: np.ndarray, visits: Visits) -> np.ndarray:
    """Give each sample its subject's mean. Late visits weigh more, so changes tell."""
    weights = visits.positions + 1
    totals = np.bincount(visits.subjects, values * weights)
    return (totals / np.bincount(visits.subjects, weights))[visits.subjects]


def observe(liability: np.ndarray, outcome: str) -> tuple[np.ndarray, np.ndarray]:
    """Turn a liability into a recorded outcome, and that into standard scores."""
    if outcome == "numeric":
        return np.round(50 + 10 * liability, 3), standardize(liability)
    labels, shares = CLASSES[outcome]
    codes = np.searchsorted(np.quantile(liability, shares), liability)
    return np.array(labels, object)[codes], standardize(codes)
