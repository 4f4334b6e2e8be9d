"""The loops that NumPy cannot run fast: features, trees and votes."""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from iriskit.parallel.compiled import kernel

Array = NDArray[Any]
# A feature is a kind and two boxes. The last kind is scaled by the spread of the whole patch.
MEAN, SPREAD, HAAR, RELATIVE_HAAR = range(4)
BINS = 64
_AGREEMENT = 0.85  # the least cosine between a point's gradient and the circle's radius through it


@njit(inline="always")
def _box(table: Array, at: int, corners: Array, row: int, first: int) -> Any:
    return (
        table[np.uint64(at + corners[row, first])]
        - table[np.uint64(at + corners[row, first + 1])]
        - table[np.uint64(at + corners[row, first + 2])]
        + table[np.uint64(at + corners[row, first + 3])]
    )


@njit(inline="always")
def _feature(
    sums: Array, squares: Array, at: int, corners: Array, scales: Array, row: int, gain: float
) -> float:
    """`corners` holds each box's four offsets in the integral images, and then the kind."""
    mean = _box(sums, at, corners, row, 0) * scales[row, 0]
    kind = corners[row, 8]
    if kind == SPREAD:
        return math.sqrt(max(_box(squares, at, corners, row, 0) * scales[row, 0] - mean * mean, 0))
    value = mean - _box(sums, at, corners, row, 4) * scales[row, 1]
    return value * gain if kind == RELATIVE_HAAR else value


@kernel
def describe(
    sums: Array, squares: Array, places: Array, gains: Array, corners: Array, scales: Array
) -> Array:
    """Every feature at every place: (places, features)."""
    values = np.empty((len(places), len(corners)), np.float32)
    for n in range(len(places)):
        for row in range(len(corners)):
            values[n, row] = _feature(sums, squares, places[n], corners, scales, row, gains[n])
    return values


@kernel
def score(
    sums: Array,
    squares: Array,
    places: Array,
    gains: Array,
    corners: Array,
    scales: Array,
    thresholds: Array,
    leaves: Array,
    floors: Array,
) -> Array:
    """The sum of the trees at each place, or far below zero once it falls below a tree's floor."""
    totals, alive = np.zeros(len(places), np.float32), np.arange(len(places))
    trees, nodes = thresholds.shape
    count = len(places)
    for tree in range(trees):
        kept = 0
        for n in alive[:count]:
            node = 0
            while node < nodes:
                row = tree * nodes + node
                value = _feature(sums, squares, places[n], corners, scales, row, gains[n])
                node = 2 * node + 1 + (value > thresholds[tree, node])
            totals[n] += leaves[tree, node - nodes]
            alive[kept] = n
            kept += totals[n] >= floors[tree]
        count = kept
    scores = np.full(len(places), -1e3, np.float32)
    for n in alive[:count]:
        scores[n] = totals[n]
    return scores


@kernel
def best_split(table: Array, rows: Array, labels: Array, columns: Array) -> tuple[int, int]:
    """The column and bin whose split of these rows leaves the least squared error in `labels`."""
    counts = np.zeros((len(columns), BINS, 2), np.int32)
    for row in rows:
        side = int(labels[row] > 0)
        for n in range(len(columns)):
            counts[n, table[row, columns[n]], side] += 1
    total, balance = counts[0].sum(), counts[0, :, 1].sum() - counts[0, :, 0].sum()
    best, found = -1.0, (columns[0], 0)
    for n in range(len(columns)):
        below = lean = 0.0
        for edge in range(BINS - 1):
            below += counts[n, edge, 0] + counts[n, edge, 1]
            lean += counts[n, edge, 1] - counts[n, edge, 0]
            gain = lean**2 / (below + 1) + (balance - lean) ** 2 / (total - below + 1)
            if gain > best:
                best, found = gain, (columns[n], edge)
    return found


@kernel
def vote_centres(points: Array, height: int, width: int, nearest: int, furthest: int) -> Array:
    """Each point (x, y, gradient x, gradient y, weight) votes on the ray against its gradient."""
    votes = np.zeros((height, width), np.float32)
    for n in range(len(points)):
        x, y, dx, dy, weight = points[n]
        for distance in range(nearest, furthest):
            column, row = round(x - dx * distance), round(y - dy * distance)
            if 0 <= column < width and 0 <= row < height:
                votes[row, column] += weight / math.sqrt(distance)
    return votes


@kernel
def vote_circles(
    points: Array, x0: float, y0: float, step: float, steps: int, least: float, most: float
) -> tuple[float, float, float, float]:
    """The weighted Hough transform over a grid of centres around (x0, y0), and a range of radii.

    Returns the winner's x, y, radius and score. A circle needs votes on its left and on its right.
    """
    size = int(most) + 6
    votes, best = np.zeros((2, size), np.float32), (x0, y0, least, 0.0)
    for row in range(-steps, steps + 1):
        for column in range(-steps, steps + 1):
            cx, cy = x0 + column * step, y0 + row * step
            votes[:] = 0
            for n in range(len(points)):
                x, y, dx, dy, weight = points[n]
                distance = math.sqrt((x - cx) ** 2 + (y - cy) ** 2)
                if distance < size - 1 and (x - cx) * dx + (y - cy) * dy > _AGREEMENT * distance:
                    share = distance - int(distance)
                    votes[int(x > cx), int(distance)] += weight * (1 - share)
                    votes[int(x > cx), int(distance) + 1] += weight * share
            for radius in range(max(3, math.ceil(least)), int(most) + 1):
                left = right = 0.0
                for offset in range(-3, 4):
                    share = max(0.0, 1 - abs(offset) / (1.6 + 0.025 * radius))
                    left += share * votes[0, radius + offset]
                    right += share * votes[1, radius + offset]
                value = (math.sqrt(left) + math.sqrt(right)) ** 2 / (radius + 12)
                if value > best[3]:
                    best = (cx, cy, float(radius), value)
    return best
