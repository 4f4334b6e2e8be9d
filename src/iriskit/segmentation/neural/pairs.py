"""The two eyes of a face: they tell each other's side, and rule out eyes on its nose or mouth.

Values are by trial.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from iriskit.eye import Eye, Sighting
from iriskit.geometry.shapes import Ellipse

# Iris radii between the two. It is about 11 in an adult who faces the camera, and less in a child
# or a turned head.
_GAP = (6.0, 15.0)
_MAX_SIZE_RATIO = 1.6
_MAX_TILT = math.radians(45)
_FACE_RADIUS = 1.7  # in gaps, around the point between the eyes: it reaches past the chin


def are_twins(one: Ellipse, other: Ellipse) -> bool:
    """Whether two irises lie as those of one face do."""
    small, large = sorted((one.radius, other.radius))
    gap = math.dist(one.centre, other.centre) / ((small + large) / 2)
    tilt = math.atan2(abs(one.y - other.y), abs(one.x - other.x))
    return large < _MAX_SIZE_RATIO * small and _GAP[0] < gap < _GAP[1] and tilt < _MAX_TILT


def pairs_of(sightings: Sequence[Sighting]) -> list[tuple[Sighting, Sighting]]:
    """The eyes that have a twin, each pair from the picture's left. Surer pairs come first."""

    def merit(pair: tuple[Sighting, Sighting]) -> float:
        sides_fit = (pair[0].side == "right") + (pair[1].side == "left")
        open_count = sum(isinstance(seen, Eye) for seen in pair)
        return pair[0].confidence + pair[1].confidence + 0.2 * (sides_fit + open_count)

    from_left = sorted(sightings, key=lambda seen: seen.place.x)
    possible = [
        (one, other)
        for one, other in itertools.combinations(from_left, 2)
        if are_twins(one.place, other.place)
    ]
    pairs: list[tuple[Sighting, Sighting]] = []
    for pair in sorted(possible, key=merit, reverse=True):
        if not any(_is_on_face(seen.place, face) for seen in pair for face in pairs):
            pairs.append(pair)
    return pairs


def as_faces(sightings: Sequence[Sighting], sure: float) -> list[Sighting | None]:
    """Each sighting with the side of its place in a pair; None for a doubtful third on a face."""
    pairs = pairs_of(sightings)
    results: list[Sighting | None] = []
    for seen in sightings:
        if pair := next((pair for pair in pairs if seen in pair), None):
            # Two pictures side by side may show the same eye, or a face may be upside down.
            is_contrary = pair[0].side == "left" and pair[1].side == "right"
            is_odd = is_contrary or pair[0].side == pair[1].side is not None
            side = "right" if seen is pair[0] else "left"
            results.append(replace(seen, side=None if is_odd else side))  # type: ignore[arg-type]
            continue
        is_sure = isinstance(seen, Eye) and seen.confidence >= sure
        is_on_a_face = any(_is_on_face(seen.place, pair) for pair in pairs)
        results.append(None if is_on_a_face and not is_sure else seen)
    return results


def _is_on_face(place: Ellipse, pair: tuple[Sighting, Sighting]) -> bool:
    one, other = (seen.place for seen in pair)
    between = (one.x + other.x) / 2, (one.y + other.y) / 2
    gap = math.dist(one.centre, other.centre)
    is_below = place.y > between[1] - 0.3 * gap
    beside = abs(place.x - between[0]) / gap
    return beside < 1 and math.dist(place.centre, between) < (_FACE_RADIUS if is_below else 1) * gap
