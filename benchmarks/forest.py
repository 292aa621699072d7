"""Time the forest against scikit-learn and shap, and as data and threads grow.

    python benchmarks/forest.py [peers] [sizes] [threads]

Times are CPU time, except for threads, and leave out compiling.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import shap
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from q2_explana.forest import ForestSettings, bin_columns, grow_classifier, grow_forest

PAPER = ForestSettings(n_trees=300, max_features=0.3, max_depth=7)
SPARTA = ForestSettings(n_trees=500, max_features="sqrt", max_depth=None)


def make_study(n_rows: int, n_columns: int, density: float) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(0)
    values = rng.standard_exponential((n_rows, n_columns), dtype=np.float32)
    for row in values:
        row *= rng.random(n_columns) < density
    signal = np.log1p(values[:, :20]).sum(axis=1)
    return values, signal + rng.normal(0, signal.std() / 2, n_rows)


def seconds(
    work: Callable[[], object], clock: Callable[[], float] = time.process_time
) -> float:
    """The best of up to five tries, fewer where they are long."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 2:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def ours(values: np.ndarray, target: np.ndarray, settings: ForestSettings) -> None:
    data = bin_columns(values, settings.n_threads)
    grow_forest(data, target, settings).shap_values()


def theirs(values: np.ndarray, target: np.ndarray, n_trees: int) -> None:
    forest = RandomForestRegressor(
        n_trees,
        max_features=PAPER.max_features,
        max_depth=PAPER.max_depth,
        random_state=0,
    ).fit(values, target)
    shap.TreeExplainer(forest).shap_values(values, check_additivity=False)


def against_peers() -> None:
    n_peer_trees = 30
    print(f"\nms per tree (ours: a whole forest; peer: {n_peer_trees} trees)")
    print(f"{'job':44}{'ours':>8}{'peer':>9}{'ratio':>7}")

    def report(job: str, own: float, peer: float) -> None:
        peer /= n_peer_trees
        print(f"{job:44}{1e3 * own:8.3f}{1e3 * peer:9.2f}{peer / own:7.0f}")

    for shape in [(500, 430), (1000, 2456)]:
        for density in (1.0, 0.2):
            study = make_study(*shape, density)
            report(
                f"grow and explain {shape}, {density:.0%} filled",
                seconds(partial(ours, *study, PAPER)) / PAPER.n_trees,
                seconds(partial(theirs, *study, n_peer_trees)),
            )
    values, target = make_study(90, 10_000, 1.0)
    labels = target > np.median(target)
    own = seconds(partial(grow_classifier, bin_columns(values), labels, SPARTA))
    peer = RandomForestClassifier(n_peer_trees, class_weight="balanced", random_state=0)
    report(
        f"classify {values.shape}, already binned",
        own / SPARTA.n_trees,
        seconds(partial(peer.fit, values, labels)),
    )


def by_size() -> None:
    settings = replace(PAPER, n_trees=32)
    print(f"\nBin, grow and explain {settings.n_trees} trees, 20% filled")
    print(f"{'shape':18}{'seconds':>9}{'ns per value':>14}")
    for shape in [
        (500, 1_000),
        (5_000, 1_000),
        (500, 10_000),
        (5_000, 10_000),
        (25_000, 10_000),
        (300, 10_000),
        (300, 100_000),
    ]:
        spent = seconds(partial(ours, *make_study(*shape, 0.2), settings))
        print(f"{shape!s:18}{spent:9.3f}{1e9 * spent / np.prod(shape):14.1f}")


def by_threads() -> None:
    print("\nWall seconds, which need two idle cores")
    print(f"{'shape':18}{'1 thread':>9}{'2 threads':>11}{'ratio':>7}")
    for shape in [(500, 430), (1000, 2456), (2000, 5000)]:
        study = make_study(*shape, 0.2)
        one, two = (
            seconds(
                partial(ours, *study, replace(PAPER, n_threads=n)), time.perf_counter
            )
            for n in (1, 2)
        )
        print(f"{shape!s:18}{one:9.3f}{two:11.3f}{one / two:7.2f}")


PARTS = {"peers": against_peers, "sizes": by_size, "threads": by_threads}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "parts", nargs="*", help=f"any of {', '.join(PARTS)}; default all"
    )
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    ours(*make_study(50, 20, 1.0), PAPER)
    for part in parts:
        PARTS[part]()
