"""The iris's size in pixels through a recording, which gives its millimetres.

One frame's limbus is a poor ruler: under a lid, or seen from the side, it is off by a tenth or
more. So each view only bounds the size, tightly if it is among the best of this eye and loosely if
not, and the size is held for as long as it lies within the bounds. Values are by trial on real
recordings.
"""

import bisect
import math
import statistics
from typing import NamedTuple

from iriskit.measurements.rows import Row
from iriskit.tracking.timing import Stopwatch

_SAMPLE_EVERY = 0.03  # seconds; a head does nothing in between, and a fast camera costs no more
_MEMORY = 60  # seconds for which a good view of the eye makes a worse one count for less
_JUDGE_EVERY = 1  # seconds between decisions on what a good view is
_BEST_SHARE = 0.1  # of the views: the least skewed, to which the others are compared
_SKEW_NOISE = 0.02  # a view that is this much more skewed is as good
_LEAST_OPENNESS = 0.85  # of the eye's usual openness
_LEAST_LIMBUS_SHARE = 0.3  # of the frames; a limbus that is seen more seldom is a mistake
# Seconds to each side, over which the median is taken. The window is lopsided only at its shortest.
_LONGEST_REACH = 1.0
_SHORTEST_REACH = 0.25
_FEWEST_VIEWS = 5  # in the window, so that the first look after a blink does not decide alone
_PLAY = 0.015  # the share by which a still eye's limbus wavers, and which changes nothing
_PLAY_PER_SKEW = 2.0  # the further share for each unit of skew beyond the best views'
_FASTEST_CHANGE = 0.2  # of the size in a second: a head that leans in briskly


class _View(NamedTuple):
    seconds: float
    radius: float = 0.0  # the limbus's long semi-axis in pixels, or 0 without one
    skew: float = math.inf
    openness: float = 0.0


class SteadyRadius:
    """For one eye. `learn` and `radius` must each get all its measured rows. `learn` goes first."""

    def __init__(self) -> None:
        self._learning_time = Stopwatch()
        self._asking_time = Stopwatch()
        self._views: list[_View] = []
        self._radius: float | None = None
        self._followed_at = -math.inf
        self._judged_at = -math.inf
        self._best_skew = 0.0
        self._least_openness = 0.0

    def learn(self, row: Row) -> None:
        seconds = self._learning_time(row)
        if row.state != "open":
            return
        if self._views and seconds < self._views[-1].seconds + _SAMPLE_EVERY:
            return
        if row.limbus is None or row.openness is None:
            self._views.append(_View(seconds))
        else:
            self._views.append(_View(seconds, row.limbus.a, _skew(row), row.openness))

    def radius(self, row: Row) -> float | None:
        """The iris's radius in pixels at this row, or None if its limbus is not known."""
        now = self._asking_time(row)
        is_new = now < _JUDGE_EVERY  # a camera's first frames each change what is known
        if now >= self._judged_at + (_SAMPLE_EVERY if is_new else _JUDGE_EVERY):
            self._judge_views(now)
        if self._radius and (views := self._wide_open(self._views_around(now))):
            self._radius = self._moved_into_bounds(self._radius, views, now)
            self._followed_at = now
        return self._radius

    def _judge_views(self, now: float) -> None:
        """Decide what a good view of this eye is: a camera may never see it from the front."""
        self._judged_at = now
        del self._views[: self._index_at(now - _MEMORY)]
        views = [view for view in self._views if view.radius]
        if not views or len(views) < _LEAST_LIMBUS_SHARE * len(self._views):
            self._radius = None
            return
        self._least_openness = _LEAST_OPENNESS * statistics.median(view.openness for view in views)
        views = sorted(self._wide_open(views), key=lambda view: view.skew)
        self._best_skew = views[int(_BEST_SHARE * len(views))].skew + _SKEW_NOISE
        if self._radius is None:
            best_views = (view for view in views if view.skew <= self._best_skew)
            self._radius = statistics.median(view.radius for view in best_views)
            self._followed_at = -math.inf

    def _views_around(self, now: float) -> list[_View]:
        if not self._views:
            return []
        known_to_each_side = min(now, self._views[-1].seconds - now)
        reach = min(max(known_to_each_side, _SHORTEST_REACH), _LONGEST_REACH)
        end = self._index_at(now + reach)
        start = min(self._index_at(now - reach), max(end - _FEWEST_VIEWS, 0))
        return self._views[start:end]

    def _index_at(self, seconds: float) -> int:
        return bisect.bisect_left(self._views, seconds, key=lambda view: view.seconds)

    def _wide_open(self, views: list[_View]) -> list[_View]:
        return [view for view in views if view.radius and view.openness >= self._least_openness]

    def _moved_into_bounds(self, radius: float, views: list[_View], now: float) -> float:
        """The least move that most of these views ask for, if a head can make it in the time."""
        wanted = statistics.median(
            _within(radius, self._play_of(view), of=view.radius) for view in views
        )
        return _within(wanted, _FASTEST_CHANGE * (now - self._followed_at), of=radius)

    def _play_of(self, view: _View) -> float:
        return _PLAY + _PLAY_PER_SKEW * max(view.skew - self._best_skew, 0)


def _within(value: float, share: float, *, of: float) -> float:
    """The nearest number to a value that differs by at most this share from another."""
    return min(max(value, of / (1 + share)), of * (1 + share))


def _skew(row: Row) -> float:
    """0 for an eye seen from the front. It grows as that turns, and where its outlines disagree."""
    assert row.limbus is not None
    if row.pupil is None:
        return abs(row.limbus.ovalness)
    return abs(row.pupil.ovalness) + abs(row.limbus.ovalness - row.pupil.ovalness)
