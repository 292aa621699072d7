"""The description of a study to simulate."""

from dataclasses import dataclass

OUTCOMES = ("numeric", "two-class", "several-class")
NOISES = ("normal", "heavy-tailed", "skewed")
CONFOUNDERS = ("none", "time", "batch")
MAX_SAMPLES = 1_000_000
MAX_CELLS = 200_000_000


@dataclass(frozen=True)
class Scenario:
    """A study's size, its microbiome, its outcome and what ties the two together.

    With the defaults nothing relates to the outcome. One visit is cross-sectional.
    """

    n_subjects: int = 50
    n_visits: int = 5
    n_features: int = 200
    missed_visits: float = 0.1  # the chance of missing each visit
    irregular_visits: bool = False  # each subject has their own days

    depth: int = 20_000  # median reads per sample
    depth_spread: float = 0.7  # standard deviation of their logarithm
    depth_bias: float = 0.0  # its rise per standard deviation of the outcome
    carriage: float = 0.6  # the share of subjects that carry the median taxon
    persistence: float = 0.5  # the share of a taxon's variance between subjects

    outcome: str = "numeric"
    fixed_per_subject: bool = False
    noise: str = "normal"
    outcome_persistence: float = 0.5  # the share of its noise that is between subjects
    autocorrelation: float = 0.6  # of the rest, from one visit to the next
    subject_trends: float = 0.0  # spread of subjects' own drifts, in outcome and taxa

    n_linear: int = 0
    n_threshold: int = 0
    n_u_shaped: int = 0
    n_interactions: int = 0  # pairs of taxa
    order_effect: bool = False  # medicine B lowers the outcome only straight after A
    effect_size: float = 0.6  # each effect's standard deviation over the noise's
    n_shifted: int = 0  # dominant taxa that bloom with the outcome and drag the rest
    confounder: str = "none"  # moves the outcome and a third of the taxa

    def __post_init__(self) -> None:
        for name, choices in (
            ("outcome", OUTCOMES),
            ("noise", NOISES),
            ("confounder", CONFOUNDERS),
        ):
            if getattr(self, name) not in choices:
                raise ValueError(
                    f"The {name} must be one of {', '.join(choices)}, "
                    f"not {getattr(self, name)!r}."
                )
        self._check_size()
        self._check_time()

    @property
    def taxon_effects(self) -> dict[str, int]:
        """How many taxa have each effect."""
        return {
            "shift": self.n_shifted,
            "u-shaped": self.n_u_shaped,
            "interaction": 2 * self.n_interactions,
            "linear": self.n_linear,
            "threshold": self.n_threshold,
        }

    def _check_size(self) -> None:
        n_samples = self.n_subjects * self.n_visits
        if self.n_subjects < 3 or self.n_visits < 1 or self.n_features < 2:
            raise ValueError(
                "A study needs at least 3 subjects, 1 visit and 2 features."
            )
        if n_samples > MAX_SAMPLES or n_samples * self.n_features > MAX_CELLS:
            raise ValueError(
                f"{n_samples:,} samples by {self.n_features:,} features is too large "
                f"to simulate. The limits are {MAX_SAMPLES:,} samples and "
                f"{MAX_CELLS:,} cells: ask for fewer subjects, visits or features."
            )
        n_related = sum(self.taxon_effects.values())
        if n_related > self.n_features:
            raise ValueError(
                f"The effects need {n_related} features (two for each interaction), "
                f"but the study has {self.n_features}. Ask for more features or fewer "
                "effects."
            )

    def _check_time(self) -> None:
        if not self.order_effect and self.confounder != "time":
            return
        if self.n_visits == 1 or self.fixed_per_subject:
            cause = "An order effect" if self.order_effect else "Confounding by time"
            raise ValueError(
                f"{cause} needs two visits or more, and an outcome that is not fixed "
                "per subject."
            )
