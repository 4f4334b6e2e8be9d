"""What a tracker remembers of an eye: where to look for it, and what cannot be it.

Values are by trial on real recordings.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from iriskit.eye import Eye, Sighting
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.io.pixels import Grey
from iriskit.measurements.openness import openness
from iriskit.segmentation import thresholds
from iriskit.tracking.eye_numbers import OTHER_EYE_DISTANCE
from iriskit.tracking.model_pair import pupil_of

_FASTEST_GLIDE = 0.1  # iris radii in a frame; a quicker move is a jump, and may not go on
_SIZE_SHOWS_ABOVE = 0.5  # openness; through a narrower slit, the iris is taken for too small
_NARROW_EYES_SAY = 0.03  # the share of the way to its size that such a frame moves the expected one
_LEAST_SIZE = 0.7  # of the expected iris; a doubtful eye that is smaller is a speck on shut lids
_LEAST_BRIGHTNESS = 0.5  # of lids, over that of the open eye; skin is seldom the darker of the two
_BRIGHTNESS_SAMPLES = 16  # across an iris


class Track(NamedTuple):
    seen: Sighting  # the last sight of it
    step: int  # when that was, in steps of the tracker, which count glances ahead too
    expected_place: Ellipse  # in the next frame
    brightness: float | None  # around the iris when it was last open; None if it never was
    is_trusted: bool  # it was seen more than once, or surely

    def rules_out(self, seen: Sighting, grey: Grey) -> bool:
        """Whether something at this eye's place is a speck on its lids, or a covered camera."""
        expected = self.expected_place
        distance = math.dist(seen.place.centre, expected.centre)
        if self.brightness is None or distance > OTHER_EYE_DISTANCE * expected.radius:
            return False
        if not isinstance(seen, Eye):
            return _brightness(grey, seen.place) < _LEAST_BRIGHTNESS * self.brightness
        is_small = seen.place.radius < _LEAST_SIZE * expected.radius
        return is_small and seen.confidence < thresholds.NEURAL_SURE_CONFIDENCE


def track_after(seen: Sighting, grey: Grey, step: int, earlier: Track | None) -> Track:
    brightness = earlier.brightness if earlier else None
    if isinstance(seen, Eye):
        brightness = _brightness(grey, seen.place)
    place = seen.place
    if earlier:
        x, y = _expected_centre(seen, earlier)
        growth = _expected_radius(seen, earlier) / place.radius
        place = replace(place, x=x, y=y, a=growth * place.a, b=growth * place.b)
    is_trusted = earlier is not None or seen.confidence >= thresholds.NEURAL_SURE_CONFIDENCE
    return Track(seen, step, place, brightness, is_trusted)


def _expected_centre(seen: Sighting, earlier: Track) -> tuple[float, float]:
    """The same view of an eye gives the same outlines, so the crop glides on with it."""
    place = seen.place
    pupil = pupil_of(seen)
    before = pupil_of(earlier.seen)
    if before is None or pupil is None:
        return place.centre
    if math.dist(before.centre, pupil.centre) >= _FASTEST_GLIDE * place.radius:
        return place.centre
    return place.x + pupil.x - before.x, place.y + pupil.y - before.y


def _expected_radius(seen: Sighting, earlier: Track) -> float:
    """It outlasts a blink. In a view that had shrunk, the pupil would pass for the iris."""
    if earlier.brightness is None:
        return seen.place.radius
    known = earlier.expected_place.radius
    if not isinstance(seen, Eye):
        return known
    share = openness(seen)
    if share is not None and share < _SIZE_SHOWS_ABOVE:
        return known + _NARROW_EYES_SAY * (seen.place.radius - known)
    return seen.place.radius


def _brightness(grey: Grey, place: Ellipse) -> float:
    """The mean grey level about an iris, or 0 if that lies outside the frame."""
    pixels = grey[Box.around(place.points(8)).within(Box.of(grey.shape)).slices]
    stride = max(round(2 * place.radius / _BRIGHTNESS_SAMPLES), 1)
    return float(pixels[::stride, ::stride].mean()) if pixels.size else 0.0
