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

from .compiling import kernel, subroutine
from .simd import LANES, aligned_zeros, full, load, store, where

# What the edge into a node does at one point, for a row that follows its feature's
# splits this far, that leaves the path here, or that left it at an earlier split.
_FACTORS = np.dtype(
    [
        (name, np.float32)
        for name in ("follows", "leaves", "left", "follows_credit", "leaves_credit")
    ]
)


class Workspace(NamedTuple):
    parents: np.ndarray
    earlier: np.ndarray  # the last edge above on the same feature; 0 if there is none
    shares: np.ndarray  # z
    factors: np.ndarray  # by node and point
    on_path: np.ndarray  # o, by node and lane
    products: np.ndarray  # by node, point and lane


def make_workspace(n_nodes: int, n_points: int) -> Workspace:
    return Workspace(
        np.zeros(n_nodes, np.int64),
        np.zeros(n_nodes, np.int64),
        np.ones(n_nodes),
        np.empty(n_nodes * n_points, _FACTORS),
        aligned_zeros(n_nodes * LANES, np.int32),
        aligned_zeros(n_nodes * n_points * LANES, np.float32),
    )


@cache
def quadrature(degree: int) -> np.ndarray:
    """Points and weights on [0, 1] that integrate polynomials below ``degree``."""
    points, weights = np.polynomial.legendre.leggauss(max(1, (degree + 1) // 2))
    return np.column_stack([(points + 1) / 2, weights / 2])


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
            ratio = tree[child].cover / node.cover
            share = before * ratio
            work.parents[child], work.earlier[child] = parent, earlier
            work.shares[child] = share
            for point in range(len(rule)):
                t, weight = rule[point, 0], rule[point, 1]
                undo = 1 / (before + (1 - before) * t)
                follows = share + (1 - share) * t
                credited = (1 - before) * undo
                factors = work.factors[np.uint64(child * len(rule) + point)]
                factors.follows = follows * undo
                factors.leaves = share * (1 - t) * undo
                factors.left = ratio
                factors.follows_credit = weight * ((1 - share) / follows - credited)
                factors.leaves_credit = weight * (-1 / (1 - t) - credited)


@subroutine
def _walk_down(
    tree: np.ndarray,
    n_points: int,
    slots: np.ndarray,
    codes: np.ndarray,
    work: Workspace,
) -> None:
    store(work.on_path, 0, 1)
    for point in range(n_points):
        store(work.products, point * LANES, 1.0)
    for child in range(1, len(tree)):
        parent = np.uint64(work.parents[child])
        node, own = tree[parent], tree[child]
        bins = load(codes, slots[node.column] * LANES)
        # Left children are at odd positions.
        own_bins = node.right_bins ^ -(child & 1)
        was_on = load(work.on_path, work.earlier[child] * LANES)
        is_on = own_bins >> bins & was_on
        store(work.on_path, child * LANES, is_on)
        value = np.float32(1 if own.right_bins else own.value - tree[0].value)
        for point in range(n_points):
            factors = work.factors[np.uint64(child * n_points + point)]
            off = where(was_on > 0, factors.leaves, factors.left)
            above = load(work.products, (np.int64(parent) * n_points + point) * LANES)
            product = above * where(is_on > 0, factors.follows, off) * value
            store(work.products, (child * n_points + point) * LANES, product)


@subroutine
def _walk_up(
    tree: np.ndarray,
    n_points: int,
    slots: np.ndarray,
    work: Workspace,
    shap: np.ndarray,
) -> None:
    for left in range(len(tree) - 2, 0, -2):
        right = left + 1
        parent = work.parents[np.uint64(left)]
        left_on = load(work.on_path, left * LANES) > 0
        right_on = load(work.on_path, right * LANES) > 0
        credit = full(np.float32(0))
        for point in range(n_points):
            at_left, at_right = left * n_points + point, right * n_points + point
            of_left = work.factors[np.uint64(at_left)]
            of_right = work.factors[np.uint64(at_right)]
            left_sum = load(work.products, at_left * LANES)
            right_sum = load(work.products, at_right * LANES)
            left_rate = where(left_on, of_left.follows_credit, of_left.leaves_credit)
            right_rate = where(
                right_on, of_right.follows_credit, of_right.leaves_credit
            )
            credit = credit + (left_sum * left_rate + right_sum * right_rate)
            at_parent = parent * n_points + point
            store(work.products, at_parent * LANES, left_sum + right_sum)
        was_on = load(work.on_path, work.earlier[np.uint64(left)] * LANES) > 0
        at = slots[tree[np.uint64(parent)].column] * LANES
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
        _prepare(tree, rule, work)
        for block in range(len(codes)):
            _walk_down(tree, len(rule), slots, codes[block], work)
            _walk_up(tree, len(rule), slots, work, shap[block])
