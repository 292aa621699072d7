"""A design's independent pieces of information, and the ways they may be correlated.

Rows can outnumber the facts in them. Pairwise has a row per pair but a fact per visit,
and an outcome that never changes has one fact per subject. Each subject's rows are
therefore reduced to *units* before anything is counted or tested.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from q2_explana.selection.calibrated.blocks import (
    BlockMatrix,
    Stack,
    padded,
    padded_index,
    stack_subjects,
    transposed,
)
from q2_explana.study.data import Design, Study


@dataclass(frozen=True)
class Layout:
    reduction: BlockMatrix  # rows to units
    sizes: np.ndarray  # units per subject
    # Per stack: the covariance patterns, as subjects by patterns by units by units.
    patterns: list[np.ndarray]
    # Per stack: the covariance of a noisy predictor around a steady subject level.
    noisy_predictor: list[np.ndarray]
    # Units by samples: the sample, or mean of samples, that a unit mostly speaks of.
    anchors: sparse.csr_array

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes


@dataclass(frozen=True)
class _Subject:
    reduction: np.ndarray  # units by rows
    loadings: np.ndarray  # units by samples
    samples: np.ndarray
    anchors: np.ndarray  # units by samples


def lay_out(study: Study, design: Design, keep_mean_change: bool) -> Layout:
    """With ``keep_mean_change``, Pairwise gets a unit for the mean of its rows.

    Without that unit an intercept acts as a trend over visits and removes it.
    """
    row_counts = np.bincount(design.subjects)
    subjects = [
        _reduce(design, rows, keep_mean_change)
        for rows in np.split(np.arange(row_counts.sum()), np.cumsum(row_counts)[:-1])
    ]
    sizes = np.array([len(subject.reduction) for subject in subjects])
    times = study.samples["time"].to_numpy(float)
    scales = _time_scales(times, study.subjects)
    stacks, reductions, patterns, noisy = [], [], [], []
    for members in stack_subjects(sizes):
        index = padded_index(row_counts, members), padded_index(sizes, members)
        stacks.append(Stack(members, *index))
        reduction = padded([subjects[member].reduction for member in members])
        loadings = padded([subjects[member].loadings for member in members])
        reductions.append(reduction)
        rows = np.eye(reduction.shape[1]) * (index[1] >= 0)[:, None]
        shared = _outer(reduction.sum(axis=2))
        samples = loadings @ transposed(loadings)
        noisy.append(rows + shared if design.reference is None else rows / 2 + samples)
        found = [rows]
        if sizes.max() > 1:
            found += [shared, samples]
        if scales is not None and not design.outcome.fixed_per_subject:
            elapsed = times - times.min()
            clock = padded([elapsed[None, subjects[m].samples] for m in members])
            found += [
                loadings @ pattern @ transposed(loadings)
                for pattern in _over_time(clock, elapsed.mean(), scales)
            ]
        patterns.append(np.stack(found, axis=1))
    return Layout(
        BlockMatrix(stacks, reductions, sizes.sum()),
        sizes,
        patterns,
        noisy,
        _anchors(subjects, len(times)),
    )


def _reduce(design: Design, rows: np.ndarray, keep_mean_change: bool) -> _Subject:
    ends = [design.later[rows]]
    if design.reference is not None:
        ends.append(design.reference[rows])
    samples = np.unique(ends)
    later = (ends[0][:, None] == samples).astype(float)
    contrasts = later - sum(end[:, None] == samples for end in ends[1:])
    if design.outcome.fixed_per_subject:
        reduction = np.full((1, len(rows)), 1 / len(rows))
        anchors = np.full((1, len(samples)), 1 / len(samples))
    elif design.model == "pairwise" and len(rows) > 1:
        reduction, anchors = _span(contrasts, keep_mean_change)
    else:
        reduction, anchors = np.eye(len(rows)), later
    return _Subject(reduction, reduction @ contrasts, samples, anchors)


def _span(contrasts: np.ndarray, keep_mean: bool) -> tuple[np.ndarray, np.ndarray]:
    """An orthonormal basis of the pairs' changes, built up in order of time."""
    # Among visits that pairs link together, the first is implied by the others.
    _, linked = connected_components(contrasts.T @ contrasts != 0, directed=False)
    free = np.ones(len(linked), bool)
    free[np.unique(linked, return_index=True)[1]] = False
    basis = np.linalg.qr(contrasts[:, free])[0]
    anchors = np.eye(len(linked))[free]
    mean = 1 - basis @ basis.sum(axis=0)
    if keep_mean and mean @ mean > 1e-8:
        basis = np.column_stack([basis, mean / np.linalg.norm(mean)])
        anchors = np.vstack([anchors, anchors.mean(axis=0)])
    return basis.T, anchors


def _anchors(subjects: list[_Subject], n_samples: int) -> sparse.csr_array:
    local = sparse.block_diag([subject.anchors for subject in subjects], format="coo")
    samples = np.concatenate([subject.samples for subject in subjects])
    return sparse.csr_array(
        (local.data, (local.row, samples[local.col])),
        shape=(local.shape[0], n_samples),
    )


def _time_scales(times: np.ndarray, subjects: np.ndarray) -> np.ndarray | None:
    """How long memories may last, from under one gap to the whole study."""
    gaps = np.diff(times)[np.diff(subjects) == 0]
    if not (gaps > 0).any():
        return None
    gap = np.median(gaps[gaps > 0])
    return np.geomspace(0.7 * gap, max(np.ptp(times) / 2, 4 * gap), 3)


def _over_time(
    clock: np.ndarray, middle: float, scales: np.ndarray
) -> list[np.ndarray]:
    apart = np.abs(clock - transposed(clock))
    return [
        *(np.exp(-apart / scale) for scale in scales),  # fading memory
        np.exp(-((apart / scales[-1]) ** 2)),  # smooth curves
        np.minimum(clock, transposed(clock)) / scales[-1],  # random walks
        _outer((clock[:, 0] - middle) / scales[-1]),  # each subject's own slope
        _outer(clock[:, 0] / scales[-1]),  # the same, from a common start
    ]


def _outer(vectors: np.ndarray) -> np.ndarray:
    return vectors[:, :, None] * vectors[:, None, :]
