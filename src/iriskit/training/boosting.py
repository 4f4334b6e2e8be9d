"""Gentle AdaBoost over box features, with hard negatives mined between its rounds. No torch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from iriskit.segmentation.boundary import kernels
from iriskit.segmentation.boundary.detector import REACH, Detector, Patches
from iriskit.segmentation.boundary.kernels import BINS, Array
from iriskit.segmentation.classical import Picture

_FEATURES, _FEATURES_A_TREE = 1500, 300
_ROWS_A_TREE = 6000  # drawn by weight, to choose a tree's splits; its leaves see every row
_SHRINKAGE = 0.5
_POINTS = 40_000  # positives; and negatives that each round adds
_LOST = 0.07  # the share of positives that the soft cascade may drop


class Scene(NamedTuple):
    """A picture, with (n, 2) points that lie on a boundary and points that do not."""

    picture: Picture
    positives: NDArray[np.intp]
    negatives: NDArray[np.intp]


def random_features(rng: np.random.Generator, count: int) -> Array:
    """Means, spreads, and Haar-like differences between boxes that touch, mirror or lie apart."""
    kinds = rng.choice(4, count, p=[0.06, 0.12, 0.4, 0.42])
    halves = np.exp(rng.uniform(-0.7, 2.2, (count, 2, 2))).astype(int)
    centres = np.rint(rng.normal(0, 1, (count, 2, 2)) * rng.uniform(1, 9, (count, 1, 1)))
    layout = rng.integers(0, 5, count)
    for axis in (0, 1):
        touching, mirrored = layout == axis, layout == axis + 2
        for chosen in (touching, mirrored):
            halves[chosen, 1], centres[chosen, 1] = halves[chosen, 0], centres[chosen, 0]
        centres[touching, 1, axis] += 2 * halves[touching, 0, axis] + 1
        centres[mirrored, 1, axis] *= -1
    boxes = np.concatenate([centres - halves, centres + halves], axis=-1).clip(-REACH, REACH)
    return np.column_stack([kinds, boxes.reshape(count, 8)]).astype(np.int8)


def train_detector(
    scenes: Sequence[Scene], rng: np.random.Generator, rounds: Sequence[int], depth: int
) -> Detector:
    """Boost `rounds[0]` trees, add the negatives that they get wrong, boost afresh, and so on."""
    features = random_features(rng, _FEATURES)
    each = min(60, -(-_POINTS // len(scenes)))

    def described(scene: Scene, points: NDArray[np.intp]) -> Array:
        chosen = rng.permutation(points)[:each]
        return kernels.describe(*Patches(scene.picture).arguments(chosen, features))

    some = [described(s, p) for s in scenes[:: -(-len(scenes) // 100)] for p in s[1:]]
    low, high = np.quantile(np.concatenate(some), (0.005, 0.995), axis=0).astype(np.float32)
    step = np.maximum(high - low, 1e-3) / BINS

    def binned(scene: Scene, points: NDArray[np.intp]) -> Array:
        return ((described(scene, points) - low) / step).clip(0, BINS - 1).astype(np.uint8)

    parts = [binned(scene, scene.positives) for scene in scenes]
    positives, detector = sum(map(len, parts)), None
    for trees in rounds:
        for scene in scenes:
            negatives = scene.negatives
            if detector:
                scores = detector.scores(Patches(scene.picture), negatives)
                hardest = np.argsort(-scores)[: 3 * each]
                negatives = negatives[hardest[scores[hardest] > -1]]
            parts.append(binned(scene, negatives))
        parts = [np.concatenate(parts)]
        labels = np.where(np.arange(len(parts[0])) < positives, 1, -1).astype(np.int8)
        columns, edges, leaves, floors = _boost(parts[0], labels, rng, trees, depth)
        thresholds = (low[columns] + step[columns] * (edges + 1)).astype(np.float32)
        detector = Detector(features[columns.ravel()], thresholds, leaves, floors)
    assert detector
    return detector


def _boost(
    table: Array, labels: Array, rng: np.random.Generator, trees: int, depth: int
) -> tuple[Array, Array, Array, Array]:
    """Each tree is the weighted least-squares fit to the labels: a Newton step on exp(-y F)."""
    nodes, is_positive = 2**depth - 1, labels > 0
    columns, edges = np.zeros((2, trees, nodes), np.intp)
    leaves, floors = np.zeros((trees, nodes + 1), np.float32), np.zeros(trees, np.float32)
    by_column, totals = np.ascontiguousarray(table.T), np.zeros(len(table), np.float32)
    passing = is_positive.copy()
    for tree in range(trees):
        weights = np.exp(np.minimum(-labels * totals, 3), dtype=np.float64)  # labels may be wrong
        edges_of_rows = np.cumsum(weights)
        draws = (np.arange(_ROWS_A_TREE) + rng.random()) * (edges_of_rows[-1] / _ROWS_A_TREE)
        rows = np.searchsorted(edges_of_rows[:-1], draws)
        offered = np.sort(rng.choice(table.shape[1], _FEATURES_A_TREE, replace=False))
        at = np.zeros(len(table), np.uint8)
        for node in range(nodes):
            here = at == node
            column, edge = kernels.best_split(table, rows[here[rows]], labels, offered)
            columns[tree, node], edges[tree, node] = column, edge
            at += here * (np.uint8(node + 1) + (by_column[column] > edge))
        at -= np.uint8(nodes)
        lean, mass = (np.bincount(at, w, nodes + 1) for w in (weights * labels, weights))
        leaves[tree] = _SHRINKAGE * lean / (mass + 1)
        totals += leaves[tree][at]
        # Early trees may drop the most, as they save the most work.
        share = _LOST / (tree + 8) / np.log1p(trees / 8)
        floors[tree] = min(np.quantile(totals[passing], share), 0)
        passing &= totals >= floors[tree]
    return columns, edges, leaves, floors
