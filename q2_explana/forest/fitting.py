"""Growing a forest: check the input, and share the trees among threads."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from q2_explana.progress import Progress, silent

from .binning import BinnedData
from .dealing import deal
from .growing import MAX_COLUMNS, Limits, Sample, grow_trees, make_workspace
from .model import Forest
from .threads import run_tasks, spans, step_of
from .trees import NODE

# Beyond this, threads share one copy of the data and take a tree at a time.
_PRIVATE_CELLS = 1 << 23


@dataclass(frozen=True)
class ForestSettings:
    """``max_features`` is the share of columns a node tries, or a rule for how many.

    A ``max_depth`` of None is unlimited. ``n_threads`` never changes the result.
    """

    n_trees: int = 300
    max_features: float | Literal["sqrt", "log2"] = 0.3
    max_depth: int | None = 7
    min_samples_leaf: int = 1
    seed: int = 0
    n_threads: int = 1

    def __post_init__(self) -> None:
        for name in ("n_trees", "max_depth", "min_samples_leaf", "n_threads"):
            value = getattr(self, name)
            if value is not None and value < 1:
                raise ValueError(f"{name} must be at least 1, not {value}.")
        share = self.max_features
        if not (
            share in ("sqrt", "log2") if isinstance(share, str) else 0 < share <= 1
        ):
            raise ValueError(
                "max_features must be above 0 and at most 1, or 'sqrt' or 'log2', "
                f"not {share!r}."
            )

    def columns_per_node(self, n_columns: int) -> int:
        if self.max_features == "sqrt":
            return math.isqrt(n_columns)
        if self.max_features == "log2":
            return max(1, int(math.log2(n_columns)))
        return max(1, int(self.max_features * n_columns))


def grow_forest(
    data: BinnedData,
    target: np.ndarray,
    settings: ForestSettings,
    *,
    groups: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    strata: np.ndarray | None = None,
    progress: Progress = silent,
) -> Forest:
    """Grow a random forest (Breiman 2001) that predicts ``target``.

    Parameters
    ----------
    groups
        Each row's subject. Trees then resample whole subjects, and out-of-bag means an
        unseen subject. Without it they resample rows.
    weights
        Each row's weight, above zero. To leave rows out, use ``data.take_rows``.
    strata
        A label for each row, the same throughout a group. Every tree draws as many
        groups of each label as the data hold.

    Examples
    --------
    >>> values = np.random.default_rng(0).normal(size=(200, 5))
    >>> forest = grow_forest(bin_columns(values), values[:, 2], ForestSettings())
    >>> int(forest.mean_abs_shap().argmax())
    2
    """
    sample = _make_sample(data, target, groups, weights, strata)
    limits = Limits(
        width=settings.columns_per_node(data.n_columns),
        max_depth=int(min(settings.max_depth or data.n_rows, data.n_rows)),
        min_leaf=int(settings.min_samples_leaf),
    )
    tree_seeds, order_seeds = np.random.SeedSequence(settings.seed).spawn(2)
    streams = tree_seeds.generate_state(settings.n_trees, np.uint64)
    sizes = np.empty(settings.n_trees, dtype=np.int64)
    in_bag = np.empty((settings.n_trees, sample.strata[-1]), dtype=bool)
    most_nodes = min(2 * data.n_rows, 2 << min(limits.max_depth, 32))

    # A round of trees shares one order of the columns, and so one copy of the data.
    # It is just long enough for the copying to cost little beside the growing.
    shared = data.n_rows * max(data.n_columns, 100) > _PRIVATE_CELLS
    round_size = max(16 if shared else 6, data.n_columns // limits.width)
    rounds = spans(settings.n_trees, round_size)
    round_seeds = order_seeds.generate_state(len(rounds), np.uint64)
    inner_threads = settings.n_threads if shared else 1

    def grow_round(index: int) -> list[np.ndarray]:
        order = np.random.default_rng(round_seeds[index]).permutation(data.n_columns)
        cells = deal(data, order, limits.width, inner_threads)

        def grow(trees: slice) -> np.ndarray:
            nodes = np.empty((trees.stop - trees.start) * most_nodes, dtype=NODE)
            work = make_workspace(sample, limits)
            outputs = nodes, sizes[trees], in_bag[trees]
            grow_trees(sample, limits, cells, order, streams[trees], work, *outputs)
            # As bytes, because numpy copies records a field at a time.
            return nodes[: sizes[trees].sum()].view(np.uint8).copy()

        trees = rounds[index]
        if not shared:
            return [grow(trees)]
        singly = [slice(tree, tree + 1) for tree in range(trees.start, trees.stop)]
        report = step_of(progress, index, len(rounds))
        return run_tasks(grow, singly, inner_threads, report)

    grown = run_tasks(
        grow_round, range(len(rounds)), 1 if shared else settings.n_threads, progress
    )
    nodes = np.concatenate([part for parts in grown for part in parts]).view(NODE)
    roots = np.concatenate([[0], sizes.cumsum()])
    return Forest(data, nodes, roots, sample.groups, in_bag, settings.n_threads)


def _make_sample(
    data: BinnedData,
    target: np.ndarray,
    groups: np.ndarray | None,
    weights: np.ndarray | None,
    strata: np.ndarray | None,
) -> Sample:
    n_rows = data.n_rows
    if not n_rows or not 0 < data.n_columns <= MAX_COLUMNS:
        raise ValueError(
            f"A forest needs rows and from 1 to {MAX_COLUMNS:,} columns, "
            f"but got {n_rows:,} rows and {data.n_columns:,} columns."
        )
    given = {"target": target, "groups": groups, "weights": weights, "strata": strata}
    for name, values in given.items():
        if values is not None and np.shape(values) != (n_rows,):
            raise ValueError(
                f"{name} must have one value for each of the {n_rows} rows, "
                f"but has shape {np.shape(values)}."
            )
    target = np.array(target, dtype=np.float64)
    if not np.isfinite(target).all():
        raise ValueError("The target holds missing or infinite values.")
    weights = np.ones(n_rows) if weights is None else np.array(weights, np.float64)
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise ValueError("Weights must be finite and above zero.")
    return Sample(data.codes, target, weights, *_number_groups(n_rows, groups, strata))


def _number_groups(
    n_rows: int, groups: np.ndarray | None, strata: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, numbered stratum by stratum, and the strata's bounds."""
    codes = np.arange(n_rows)
    if groups is not None:
        codes = np.unique(groups, return_inverse=True)[1]
    n_groups = codes.max() + 1
    if strata is None:
        return codes.astype(np.uint32), np.array([0, n_groups])
    row_strata = np.unique(strata, return_inverse=True)[1]
    group_strata = np.empty(n_groups, dtype=np.int64)
    group_strata[codes] = row_strata
    if (group_strata[codes] != row_strata).any():
        raise ValueError("All the rows of a group must be in one stratum.")
    numbers = np.argsort(np.argsort(group_strata, kind="stable"))
    bounds = np.concatenate([[0], np.bincount(group_strata).cumsum()])
    return numbers[codes].astype(np.uint32), bounds
