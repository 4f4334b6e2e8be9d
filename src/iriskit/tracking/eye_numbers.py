"""Decide which eye is which, from one frame to the next.

`Tracker` keeps its tracks under these numbers, and a file's chunks are joined by them.
"""

import itertools
import math
from collections.abc import Sequence

from iriskit.geometry.shapes import Ellipse

# Iris radii. A lone eye that shows so far from where it was is the other one: a person's two eyes
# are about ten apart, and one that turns in its socket moves by less than this.
OTHER_EYE_DISTANCE = 4
# The share by which the radius for that may shrink at a sighting. Shut lids are taken for too
# small an eye, and it must outlast them.
_FORGETTING = 0.002


class EyeNumbers:
    """Gives each eye of a video a number that it keeps. A new eye gets the next number."""

    def __init__(self) -> None:
        self._last_centres: dict[int, tuple[float, float]] = {}  # by number
        self._radii: dict[int, float] = {}  # the largest of late
        self._latest: list[int] = []  # the numbers in the last frame that showed any eye

    def assign(self, places: Sequence[Ellipse]) -> list[int]:
        """The numbers of the next frame's eyes, which are given from left to right."""
        known = self._recognise(places)
        numbers = []
        for index, place in enumerate(places):
            number = known.get(index, len(self._last_centres))
            self._last_centres[number] = place.centre
            remembered = (1 - _FORGETTING) * self._radii.get(number, 0)
            self._radii[number] = max(place.radius, remembered)
            numbers.append(number)
        self._latest = numbers or self._latest
        return numbers

    def _recognise(self, places: Sequence[Ellipse]) -> dict[int, int]:
        """The numbers of those that were seen before, by their index in `places`."""
        if len(places) != len(self._last_centres):
            return self._nearest_first(places)
        if len(places) == 1 and not self._is_in_reach(places[0], 0):
            return {}
        # However the head has moved, the left one is still left.
        from_the_left = sorted(self._last_centres, key=lambda number: self._last_centres[number])
        return dict(enumerate(from_the_left))

    def _is_in_reach(self, place: Ellipse, number: int) -> bool:
        distance = math.dist(place.centre, self._last_centres[number])
        return distance <= OTHER_EYE_DISTANCE * max(place.radius, self._radii[number])

    def _nearest_first(self, places: Sequence[Ellipse]) -> dict[int, int]:
        """Pair eyes with numbers greedily, by how far each would have moved.

        One that was just there goes first, or an eye would take the number of a mistake beside it.
        """

        def remoteness(pair: tuple[int, int]) -> tuple[bool, float]:
            index, number = pair
            was_just_there = number in self._latest and self._is_in_reach(places[index], number)
            return not was_just_there, math.dist(places[index].centre, self._last_centres[number])

        pairs = itertools.product(range(len(places)), self._last_centres)
        numbers: dict[int, int] = {}
        for index, number in sorted(pairs, key=remoteness):
            if index not in numbers and number not in numbers.values():
                numbers[index] = number
        return numbers
