"""The two networks of a tracker: which of them measures an eye, and when to distrust one."""

from collections.abc import Iterator
from dataclasses import replace

from iriskit.eye import Eye, Sighting
from iriskit.geometry.shapes import Ellipse
from iriskit.io.pixels import Grey
from iriskit.measurements.openness import openness
from iriskit.segmentation.neural.engine import NeuralEngine

_RADIUS_TOLERANCE = 0.08  # pupil radii by which two models, or two frames, may differ; by trial
_DISTRUST_FRAMES = 60  # for which the fast model is not used after a mistake; more than a chunk
_PUPIL_SHOWS_ABOVE = 0.6  # openness; under it, a lid commonly hides part of the pupil
_SEAM_BELOW = 0.8  # iris radii under its centre, as it is the upper lid that moves; by trial


def pupils_agree(pupil: Ellipse | None, reference: Ellipse | None) -> bool:
    if pupil is None or reference is None:
        return pupil is reference
    return abs(pupil.radius / reference.radius - 1) <= _RADIUS_TOLERANCE


def pupil_of(seen: Sighting) -> Ellipse | None:
    return seen.pupil if isinstance(seen, Eye) else None


class ModelPair:
    """An accurate model finds eyes, and a fast one follows them for as long as the two agree.

    Without a fast model, the accurate one does both.
    """

    def __init__(self, accurate: NeuralEngine, fast: NeuralEngine | None) -> None:
        self._accurate = accurate
        self._fast = fast or accurate
        self._follower = self._fast  # the one that follows in this frame
        self._frame = 0
        self._distrust_until = 0

    def start_frame(self, number: int) -> None:
        self._frame = number
        fast_model_is_trusted = number >= self._distrust_until
        self._follower = self._fast if fast_model_is_trusted else self._accurate

    def follow(self, grey: Grey, expected_place: Ellipse) -> Sighting | None:
        return self._follower.track(grey, expected_place)

    def second_looks(self, grey: Grey, expected_place: Ellipse) -> Iterator[Sighting | None]:
        """What the accurate model sees where `follow` saw nothing, and where lids would meet."""
        if self._follower is not self._accurate:
            yield self._accurate.track(grey, expected_place)
        seam_y = expected_place.y + _SEAM_BELOW * expected_place.radius
        yield self._accurate.track(grey, replace(expected_place, y=seam_y))

    def check(self, grey: Grey, followed: Sighting) -> Sighting | None:
        """An eye from `follow`, or what the accurate model sees there if that differs."""
        if self._follower is self._accurate:
            return followed
        accurate = self._accurate.track(grey, followed.place)
        if accurate is None:
            return None
        return self._reconcile(accurate, followed)

    def find_new(self, grey: Grey, known: list[Sighting]) -> list[Sighting]:
        """Search the whole frame for eyes beside those that are known."""
        return [self._as_followed(grey, eye) for eye in self._accurate(grey, known)]

    def find_lost(self, grey: Grey, known: list[Sighting], diameter: float) -> list[Sighting]:
        """A quicker search, for an iris of about this diameter in pixels."""
        candidates = self._follower(grey, known, diameter)
        if self._follower is self._accurate:
            return candidates
        confirmed = [self._accurate.track(grey, eye.place) for eye in candidates]
        return [self._as_followed(grey, eye) for eye in confirmed if eye]

    def _as_followed(self, grey: Grey, found: Sighting) -> Sighting:
        """A new eye is measured as it will be in the next frame, or its trace would have a step."""
        if self._follower is self._accurate:
            return found
        return self._reconcile(found, self.follow(grey, found.place))

    def _reconcile(self, accurate: Sighting, fast: Sighting | None) -> Sighting:
        """The fast model's eye, unless the accurate one differs, and then takes over for a time."""
        if not isinstance(accurate, Eye):
            return accurate
        if isinstance(fast, Eye) and _show_the_same(fast, accurate):
            return fast
        share = openness(accurate)
        if share is None or share > _PUPIL_SHOWS_ABOVE:  # in a blink, both are unsure
            self._distrust_until = self._frame + _DISTRUST_FRAMES
        return accurate


def _show_the_same(fast: Eye, accurate: Eye) -> bool:
    agree_on_a_limbus = (fast.limbus is None) == (accurate.limbus is None)
    return agree_on_a_limbus and pupils_agree(fast.pupil, accurate.pupil)
