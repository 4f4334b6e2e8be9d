"""The loops that NumPy cannot run fast: features, trees and votes. Values are by trial."""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from iriskit.parallel.compiled import kernel

Array = NDArray[Any]

# The kinds of feature, each of which has two boxes. Stored detectors hold these numbers.
MEAN = 0  # of the first box
SPREAD = 1  # the standard deviation in the first box
HAAR = 2  # the difference between the means of the two
RELATIVE_HAAR = 3  # the same, divided by the spread around the point

BINS = 64  # the levels into which training sorts a feature's values
_DROPPED_SCORE = -1e3  # a probability of zero
_MIN_COSINE = 0.85  # between a point's gradient and the circle's radius through it
_RADIUS_WINDOW = 3  # pixels to each side of a radius, whose votes count for it too
_RADIUS_BIAS = 12  # pixels added to the radius that divides a score, or tiny circles would win


@njit(inline="always")
def _box_sum(table: Array, at: int, corners: Array, row: int, first: int) -> Any:
    # An unsigned index saves Numba's check for a negative one.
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
    mean = _box_sum(sums, at, corners, row, 0) * scales[row, 0]
    kind = corners[row, 8]
    if kind == SPREAD:
        mean_square = _box_sum(squares, at, corners, row, 0) * scales[row, 0]
        return math.sqrt(max(mean_square - mean * mean, 0))
    value = mean - _box_sum(sums, at, corners, row, 4) * scales[row, 1]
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
    trees, nodes = thresholds.shape
    totals = np.zeros(len(places), np.float32)
    alive = np.arange(len(places))  # its first `count` are the places not yet dropped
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
            alive[kept] = n  # without a branch: the next place overwrites one that is dropped
            kept += totals[n] >= floors[tree]
        count = kept
    scores = np.full(len(places), _DROPPED_SCORE, np.float32)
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
    total = counts[0].sum()
    label_sum = counts[0, :, 1].sum() - counts[0, :, 0].sum()  # with labels of 1 and -1
    best_gain = -1.0
    best = (columns[0], 0)
    for n in range(len(columns)):
        count_below = 0.0
        sum_below = 0.0
        for edge in range(BINS - 1):
            count_below += counts[n, edge, 0] + counts[n, edge, 1]
            sum_below += counts[n, edge, 1] - counts[n, edge, 0]
            gain_below = sum_below**2 / (count_below + 1)
            gain_above = (label_sum - sum_below) ** 2 / (total - count_below + 1)
            gain = gain_below + gain_above
            if gain > best_gain:
                best_gain = gain
                best = (columns[n], edge)
    return best


@kernel
def vote_centres(points: Array, height: int, width: int, nearest: int, furthest: int) -> Array:
    """Each point (x, y, gradient x, gradient y, weight) votes on the ray against its gradient."""
    votes = np.zeros((height, width), np.float32)
    for n in range(len(points)):
        x, y, dx, dy, weight = points[n]
        for distance in range(nearest, furthest):
            column = round(x - dx * distance)
            row = round(y - dy * distance)
            if 0 <= column < width and 0 <= row < height:
                votes[row, column] += weight / math.sqrt(distance)
    return votes


@kernel
def vote_circles(
    points: Array,
    x0: float,
    y0: float,
    step: float,
    steps: int,
    min_radius: float,
    max_radius: float,
) -> tuple[float, float, float, float]:
    """The weighted Hough transform over a grid of centres around (x0, y0), and a range of radii.

    Returns the winner's x, y, radius and score. A circle needs votes on its left and on its right.
    """
    votes = np.zeros((2, int(max_radius) + 2 * _RADIUS_WINDOW), np.float32)
    best = (x0, y0, min_radius, 0.0)
    for row in range(-steps, steps + 1):
        for column in range(-steps, steps + 1):
            x = x0 + column * step
            y = y0 + row * step
            _vote_radii(points, x, y, votes)
            for radius in range(max(_RADIUS_WINDOW, math.ceil(min_radius)), int(max_radius) + 1):
                value = _circle_score(votes, radius)
                if value > best[3]:
                    best = (x, y, float(radius), value)
    return best


@njit(inline="always")
def _vote_radii(points: Array, centre_x: float, centre_y: float, votes: Array) -> None:
    """Fill `votes`, of shape (left and right, radii), for the circles around one centre."""
    size = votes.shape[1]
    votes[:] = 0
    for n in range(len(points)):
        x, y, dx, dy, weight = points[n]
        distance = math.sqrt((x - centre_x) ** 2 + (y - centre_y) ** 2)
        outward = (x - centre_x) * dx + (y - centre_y) * dy
        if distance < size - 1 and outward > _MIN_COSINE * distance:
            side = int(x > centre_x)
            fraction = distance - int(distance)
            votes[side, int(distance)] += weight * (1 - fraction)
            votes[side, int(distance) + 1] += weight * fraction


@njit(inline="always")
def _circle_score(votes: Array, radius: int) -> float:
    left = 0.0
    right = 0.0
    for offset in range(-_RADIUS_WINDOW, _RADIUS_WINDOW + 1):
        share = max(0.0, 1 - abs(offset) / (1.6 + 0.025 * radius))  # a larger circle is less exact
        left += share * votes[0, radius + offset]
        right += share * votes[1, radius + offset]
    return (math.sqrt(left) + math.sqrt(right)) ** 2 / (radius + _RADIUS_BIAS)
