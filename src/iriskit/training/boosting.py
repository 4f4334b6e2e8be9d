"""Gentle AdaBoost over box features, with hard negatives mined between its rounds. No torch."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from iriskit.segmentation.boundary import kernels
from iriskit.segmentation.boundary.detector import REACH, Detector, Patches
from iriskit.segmentation.boundary.kernels import BINS, Array
from iriskit.segmentation.classical import Picture

# These values were chosen by trial, for accuracy against the time and memory of training.
_FEATURES = 1500  # in the pool that a detector chooses from
_FEATURES_A_TREE = 300  # drawn from the pool
_ROWS_A_TREE = 6000  # drawn by weight, to choose a tree's splits; its leaves see every row
_SHRINKAGE = 0.5  # the share of its Newton step that a tree takes
_POINTS = 40_000  # positives; and negatives that each round adds
_MOST_POINTS_A_SCENE = 60  # of each kind, as neighbours on one boundary are much alike
_RANGE_SCENES = 100  # from which the range of each feature is taken
_LOST_POSITIVES = 0.07  # the share that the soft cascade may drop
_MAX_LOG_WEIGHT = 3  # of a row, as its label may be wrong


class Scene(NamedTuple):
    """A picture, with (n, 2) points that lie on a boundary and points that do not."""

    picture: Picture
    positives: NDArray[np.intp]
    negatives: NDArray[np.intp]


class _Trees(NamedTuple):
    """Boosted trees over a table of binned features. The rest is as in `Detector`."""

    columns: Array  # (trees, nodes): the feature that each node tests
    last_bins: Array  # (trees, nodes): the highest bin that goes left
    leaves: Array
    floors: Array


def random_features(rng: np.random.Generator, count: int) -> Array:
    """Means, spreads, and Haar-like differences between boxes that touch, mirror or lie apart."""
    kinds = rng.choice(4, count, p=[0.06, 0.12, 0.4, 0.42])  # as numbered in `kernels`
    # Both are (feature, box, axis).
    half_sizes = np.exp(rng.uniform(-0.7, 2.2, (count, 2, 2))).astype(int)
    centres = np.rint(rng.normal(0, 1, (count, 2, 2)) * rng.uniform(1, 9, (count, 1, 1)))
    layout = rng.integers(0, 5, count)
    for axis in (0, 1):
        touching = layout == axis
        mirrored = layout == axis + 2
        twins = touching | mirrored
        half_sizes[twins, 1] = half_sizes[twins, 0]
        centres[twins, 1] = centres[twins, 0]
        centres[touching, 1, axis] += 2 * half_sizes[touching, 0, axis] + 1
        centres[mirrored, 1, axis] *= -1
    boxes = np.concatenate([centres - half_sizes, centres + half_sizes], axis=-1)
    boxes = boxes.clip(-REACH, REACH)
    return np.column_stack([kinds, boxes.reshape(count, 8)]).astype(np.int8)


def train_detector(
    scenes: Sequence[Scene], rng: np.random.Generator, rounds: Sequence[int], depth: int
) -> Detector:
    """Boost `rounds[0]` trees, add the negatives that they get wrong, boost afresh, and so on."""
    features = random_features(rng, _FEATURES)
    points_a_scene = min(_MOST_POINTS_A_SCENE, math.ceil(_POINTS / len(scenes)))

    def describe(scene: Scene, points: NDArray[np.intp]) -> Array:
        """Every feature, at some of the points."""
        chosen = rng.permutation(points)[:points_a_scene]
        return kernels.describe(*Patches(scene.picture).arguments(chosen, features))

    examples = []
    for scene in scenes[:: math.ceil(len(scenes) / _RANGE_SCENES)]:
        examples.append(describe(scene, scene.positives))
        examples.append(describe(scene, scene.negatives))
    low, high = np.quantile(np.concatenate(examples), (0.005, 0.995), axis=0).astype(np.float32)
    bin_width = np.maximum(high - low, 1e-3) / BINS

    def binned(scene: Scene, points: NDArray[np.intp]) -> Array:
        return ((describe(scene, points) - low) / bin_width).clip(0, BINS - 1).astype(np.uint8)

    table = np.concatenate([binned(scene, scene.positives) for scene in scenes])
    positive_count = len(table)
    detector = None
    for tree_count in rounds:
        parts = [table]
        for scene in scenes:
            negatives = scene.negatives
            if detector:
                negatives = _hard_negatives(detector, scene, 3 * points_a_scene)
            parts.append(binned(scene, negatives))
        table = np.concatenate(parts)
        del parts  # a second copy of the table
        labels = np.where(np.arange(len(table)) < positive_count, 1, -1).astype(np.int8)
        trees = _boost(table, labels, rng, tree_count, depth)
        thresholds = low[trees.columns] + bin_width[trees.columns] * (trees.last_bins + 1)
        tested = features[trees.columns.ravel()]
        detector = Detector(tested, thresholds.astype(np.float32), trees.leaves, trees.floors)
    assert detector
    return detector


def _hard_negatives(detector: Detector, scene: Scene, most: int) -> NDArray[np.intp]:
    """The negatives that score highest, except those that are clearly rejected."""
    scores = detector.scores(Patches(scene.picture), scene.negatives)
    hardest = np.argsort(-scores)[:most]
    return scene.negatives[hardest[scores[hardest] > -1]]


def _boost(
    table: Array, labels: Array, rng: np.random.Generator, tree_count: int, depth: int
) -> _Trees:
    """Each tree is the weighted least-squares fit to the labels: a Newton step on exp(-y F)."""
    nodes = 2**depth - 1
    trees = _Trees(
        columns=np.zeros((tree_count, nodes), np.intp),
        last_bins=np.zeros((tree_count, nodes), np.intp),
        leaves=np.zeros((tree_count, nodes + 1), np.float32),
        floors=np.zeros(tree_count, np.float32),
    )
    by_column = np.ascontiguousarray(table.T)
    scores = np.zeros(len(table), np.float32)
    surviving_positives = labels > 0
    for tree in range(tree_count):
        weights = np.exp(np.minimum(-labels * scores, _MAX_LOG_WEIGHT), dtype=np.float64)
        rows = _draw_rows(rng, weights)
        offered = np.sort(rng.choice(table.shape[1], _FEATURES_A_TREE, replace=False))

        node_of_row = np.zeros(len(table), np.uint8)
        for node in range(nodes):
            is_here = node_of_row == node
            column, last_bin = kernels.best_split(table, rows[is_here[rows]], labels, offered)
            trees.columns[tree, node] = column
            trees.last_bins[tree, node] = last_bin
            goes_right = by_column[column] > last_bin
            node_of_row += is_here * (np.uint8(node + 1) + goes_right)  # to 2n + 1 or 2n + 2
        leaf_of_row = node_of_row - np.uint8(nodes)

        label_sums = np.bincount(leaf_of_row, weights * labels, nodes + 1)
        weight_sums = np.bincount(leaf_of_row, weights, nodes + 1)
        trees.leaves[tree] = _SHRINKAGE * label_sums / (weight_sums + 1)
        scores += trees.leaves[tree][leaf_of_row]

        # Early trees may drop the most, as they save the most work.
        dropped_share = _LOST_POSITIVES / (tree + 8) / np.log1p(tree_count / 8)
        trees.floors[tree] = min(np.quantile(scores[surviving_positives], dropped_share), 0)
        surviving_positives &= scores >= trees.floors[tree]
    return trees


def _draw_rows(rng: np.random.Generator, weights: Array) -> Array:
    """Systematic resampling: evenly spaced draws, so that each row comes up by its weight."""
    cumulative = np.cumsum(weights)
    draws = (np.arange(_ROWS_A_TREE) + rng.random()) * (cumulative[-1] / _ROWS_A_TREE)
    return np.searchsorted(cumulative[:-1], draws)
