"""Decide which eye is which, from one frame to the next.

`Tracker` keeps its tracks under these numbers, and a file's chunks are joined by them.
"""

import itertools
import math
from collections.abc import Sequence

from iriskit.geometry.shapes import Ellipse

# Iris radii. A lone eye that shows so far from where it was is the other one: a person's two eyes
# are about ten apart, and one that turns in its socket moves by less than this.
_OTHER_EYE_DISTANCE = 4


class EyeNumbers:
    """Gives each eye of a video a number that it keeps. A new eye gets the next number."""

    def __init__(self) -> None:
        self._last_centres: dict[int, tuple[float, float]] = {}  # by number

    def assign(self, places: Sequence[Ellipse]) -> list[int]:
        """The numbers of the next frame's eyes, which are given from left to right."""
        known = self._recognise(places)
        numbers = []
        for index, place in enumerate(places):
            number = known.get(index, len(self._last_centres))
            self._last_centres[number] = place.centre
            numbers.append(number)
        return numbers

    def _recognise(self, places: Sequence[Ellipse]) -> dict[int, int]:
        """The numbers of those that were seen before, by their index in `places`."""
        if len(places) != len(self._last_centres):
            return self._nearest_first(places)
        if len(places) == 1 and self._is_the_other_eye(places[0]):
            return {}
        # However the head has moved, the left one is still left.
        from_the_left = sorted(self._last_centres, key=lambda number: self._last_centres[number])
        return dict(enumerate(from_the_left))

    def _is_the_other_eye(self, place: Ellipse) -> bool:
        distance = math.dist(place.centre, self._last_centres[0])
        return distance > _OTHER_EYE_DISTANCE * place.radius

    def _nearest_first(self, places: Sequence[Ellipse]) -> dict[int, int]:
        """Pair eyes with numbers greedily, by how far each would have moved."""

        def distance(pair: tuple[int, int]) -> float:
            index, number = pair
            return math.dist(places[index].centre, self._last_centres[number])

        pairs = itertools.product(range(len(places)), self._last_centres)
        numbers: dict[int, int] = {}
        for index, number in sorted(pairs, key=distance):
            if index not in numbers and number not in numbers.values():
                numbers[index] = number
        return numbers
