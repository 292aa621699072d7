"""Exact path-dependent TreeSHAP (Lundberg et al. 2020), sixteen rows at a time.

For a feature on the path to a leaf, let z be the share of cover that follows the path
at its splits, and o be 1 if the row does and else 0. With f(t) = z + (o - z) t, the
leaf gives that feature

    value * integral over [0, 1] of (o - z) / f(t) * product of all the path's f(t).

The integrand is a polynomial, so Gauss-Legendre quadrature is exact. A pass down the
tree builds the products and a pass up sums them over the leaves. Where a feature
recurs on a path, its later split replaces the earlier factor and takes back its credit.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from q2_explana.forest.compiling import kernel, subroutine
from q2_explana.forest.simd import LANES, aligned_zeros, full, load, store, where

# A walk covers a fixed number of points, so that its loops unroll.
_POINTS = 4
_PRODUCTS = _POINTS * LANES

# What the edge into a node does at each point, for a row that follows its feature's
# splits this far, that leaves the path here, or that left it at an earlier split.
_FOLLOWS, _LEAVES, _LEFT, _FOLLOWS_CREDIT, _LEAVES_CREDIT = range(
    0, 5 * _POINTS, _POINTS
)
_FACTORS = 5 * _POINTS


class Workspace(NamedTuple):
    parents: np.ndarray
    earlier: np.ndarray  # the last edge above on the same feature; 0 if there is none
    shares: np.ndarray  # z
    factors: np.ndarray  # by node, kind and point
    on_path: np.ndarray  # o, by node and lane
    products: np.ndarray  # by node, point and lane


def make_workspace(n_nodes: int) -> Workspace:
    return Workspace(
        np.zeros(n_nodes, np.uint32),
        np.zeros(n_nodes, np.uint32),
        np.ones(n_nodes),
        np.empty(n_nodes * _FACTORS, np.float32),
        aligned_zeros(n_nodes * LANES, np.int32),
        aligned_zeros(n_nodes * _PRODUCTS, np.float32),
    )


@cache
def quadrature(n_features: int) -> np.ndarray:
    """Points and weights for each walk, exact for paths of up to so many features."""
    n_walks = max(1, -(-n_features // (2 * _POINTS)))
    points, weights = np.polynomial.legendre.leggauss(n_walks * _POINTS)
    return np.column_stack([(points + 1) / 2, weights / 2]).reshape(n_walks, _POINTS, 2)


@subroutine
def _prepare(tree: np.ndarray, rule: np.ndarray, work: Workspace) -> None:
    """Work out everything about the edges that does not depend on the row."""
    for parent in range(len(tree)):
        node = tree[parent]
        if not node.right_bins:
            continue
        earlier = parent
        while earlier and tree[work.parents[earlier]].column != node.column:
            earlier = work.parents[earlier]
        before = work.shares[earlier]
        for child in range(node.left, node.left + 2):
            own = tree[child]
            ratio = own.cover / node.cover
            share = before * ratio
            work.parents[child], work.earlier[child] = parent, earlier
            work.shares[child] = share
            # Leaves bring in their value, centred to spare float32's digits.
            value = 1.0 if own.right_bins else own.value - tree[0].value
            factors = work.factors[child * _FACTORS :]
            for point in range(_POINTS):
                t, weight = rule[point, 0], rule[point, 1]
                undo = 1 / (before + (1 - before) * t)
                follows = share + (1 - share) * t
                credited = (1 - before) * undo
                factors[_FOLLOWS + point] = value * follows * undo
                factors[_LEAVES + point] = value * share * (1 - t) * undo
                factors[_LEFT + point] = value * ratio
                credit = (1 - share) / follows - credited
                factors[_FOLLOWS_CREDIT + point] = weight * credit
                factors[_LEAVES_CREDIT + point] = weight * (-1 / (1 - t) - credited)


@subroutine
def _factor(work: Workspace, node: int, position: int) -> float:
    return work.factors[np.uint64(node * _FACTORS + position)]


@subroutine
def _walk_down(
    tree: np.ndarray, slots: np.ndarray, codes: np.ndarray, work: Workspace
) -> None:
    store(work.on_path, 0, 1)
    for point in range(_POINTS):
        store(work.products, point * LANES, 1.0)
    for left in range(1, len(tree), 2):
        parent = work.parents[np.uint64(left)]
        node = tree[parent]
        bins = load(codes, slots[node.column] * LANES)
        was_on = load(work.on_path, work.earlier[np.uint64(left)] * LANES)
        right_on = node.right_bins >> bins & was_on
        for child, is_on in ((left, was_on - right_on), (left + 1, right_on)):
            store(work.on_path, child * LANES, is_on)
            for point in range(_POINTS):
                leaves = _factor(work, child, _LEAVES + point)
                off = where(was_on > 0, leaves, _factor(work, child, _LEFT + point))
                factor = where(is_on > 0, _factor(work, child, _FOLLOWS + point), off)
                above = load(work.products, parent * _PRODUCTS + point * LANES)
                store(work.products, child * _PRODUCTS + point * LANES, above * factor)


@subroutine
def _walk_up(
    tree: np.ndarray, slots: np.ndarray, work: Workspace, shap: np.ndarray
) -> None:
    for left in range(len(tree) - 2, 0, -2):
        parent = work.parents[np.uint64(left)]
        credit = full(np.float32(0))
        for point in range(_POINTS):
            total = earned = full(np.float32(0))
            for side in range(2):
                child = left + side
                is_on = load(work.on_path, child * LANES) > 0
                follows = _factor(work, child, _FOLLOWS_CREDIT + point)
                rate = where(
                    is_on, follows, _factor(work, child, _LEAVES_CREDIT + point)
                )
                below = load(work.products, child * _PRODUCTS + point * LANES)
                total, earned = total + below, earned + below * rate
            store(work.products, parent * _PRODUCTS + point * LANES, total)
            credit = credit + earned
        was_on = load(work.on_path, work.earlier[np.uint64(left)] * LANES) > 0
        at = slots[tree[parent].column] * LANES
        store(shap, at, load(shap, at) + where(was_on, credit, 0.0))


@kernel
def add_shap(
    nodes: np.ndarray,
    roots: np.ndarray,
    rule: np.ndarray,
    slots: np.ndarray,
    codes: np.ndarray,
    work: Workspace,
    shap: np.ndarray,
) -> None:
    """Add each tree's SHAP values to ``shap``.

    ``codes`` and ``shap`` are laid out as [block of rows, slot, lane], where ``slots``
    gives the place of each column that the trees use.
    """
    for index in range(len(roots) - 1):
        tree = nodes[roots[index] : roots[index + 1]]
        for walk in range(len(rule)):
            _prepare(tree, rule[walk], work)
            for block in range(len(codes)):
                _walk_down(tree, slots, codes[block], work)
                _walk_up(tree, slots, work, shap[block])
