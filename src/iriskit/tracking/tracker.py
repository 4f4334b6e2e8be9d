"""`Tracker`: follow eyes from one frame to the next."""

import math
from dataclasses import replace
from typing import NamedTuple, Unpack

from iriskit.eye import Eye, is_another
from iriskit.geometry.shapes import Ellipse
from iriskit.io.image import ImageSource, read_grey
from iriskit.io.pixels import Grey
from iriskit.measurements.pupillometry import openness
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.neural.engine import NeuralEngine
from iriskit.segmentation.options import SegmenterOptions

_MEMORY = 60  # frames for which a lost eye is looked for, and a doubted model is not used
_PERIOD = 25  # frames between searches for further eyes
_GLIDE = 0.1  # iris radii in a frame; a quicker move is a jump, which need not go on
_DIFFERENT = 0.08  # pupil radii by which two models, or two frames, may differ
_OPEN = 0.6  # the least openness at which the pupil is taken to show


class _Known(NamedTuple):
    pupil: Ellipse  # where it was last seen
    limbus: Ellipse  # where it is expected
    frame: int


class Tracker:
    """Call it with each frame of one video or camera, for that frame's eyes from left to right.

    Every frame is measured anew; earlier ones only say where to look. The options are those of
    `Segmenter`. Unless a `model` is named, "default" finds the eyes, and "fast" follows them for as
    long as the two agree.
    """

    def __init__(self, **options: Unpack[SegmenterOptions]) -> None:
        self._finder = self._follower = cached_segmenter(**options).engine
        if isinstance(self._finder, NeuralEngine) and options.get("model") is None:
            self._follower = cached_segmenter(**options | SegmenterOptions(model="fast")).engine
        self._known: list[_Known] = []
        self._frame = self._doubted_until = 0

    def __call__(self, frame: ImageSource) -> list[Eye]:
        is_due = self._frame % _PERIOD == 0
        return self.step(read_grey(frame), search=is_due, check=is_due)

    def step(self, grey: Grey, *, search: bool = False, check: bool = False) -> list[Eye]:
        """As a call. `search` looks for further eyes, and `check` has the two models compared."""
        finder, follower = self._finder, self._follower
        if not (isinstance(finder, NeuralEngine) and isinstance(follower, NeuralEngine)):
            eyes = finder(grey)  # the other engines work at one size, so a crop saves nothing
            return sorted(eyes, key=lambda eye: eye.limbus.x)
        follower, eyes = finder if self._frame < self._doubted_until else follower, []
        for known in self._known:
            if (eye := follower.track(grey, known.limbus)) and is_another(eye.limbus, eyes):
                has_leapt = abs(eye.pupil.radius / known.pupil.radius - 1) > _DIFFERENT
                if follower is not finder and (check or has_leapt):
                    eye = self._choose(finder.track(grey, eye.limbus), eye)
                eyes += [eye] if eye else []
        if search or not self._known:
            found = finder(grey, eyes)
        elif len(eyes) < len(self._known):
            found = follower(grey, eyes, min(2 * known.limbus.radius for known in self._known))
            if follower is not finder:
                found = [sure for eye in found if (sure := finder.track(grey, eye.limbus))]
        else:
            found = []
        # A new eye is measured as it will be in the next frame, or its trace would have a step.
        for sure in found:
            quick = sure if follower is finder else follower.track(grey, sure.limbus)
            eyes.append(self._choose(sure, quick) or sure)
        self._remember(eyes)
        return sorted(eyes, key=lambda eye: eye.limbus.x)

    def _choose(self, sure: Eye | None, quick: Eye | None) -> Eye | None:
        """The follower's eye, unless the finder's differs, which then takes over for a time."""
        if sure and quick and abs(quick.pupil.radius / sure.pupil.radius - 1) <= _DIFFERENT:
            return quick
        if sure and openness(sure) > _OPEN:  # in a blink, both are unsure
            self._doubted_until = self._frame + _MEMORY
        return sure

    def _remember(self, eyes: list[Eye]) -> None:
        """Each eye takes the place of the nearest that is known. The rest are lost, for now."""
        seen, lost = [], list(self._known)
        for eye in eyes:
            gaps = [math.dist(known.pupil.centre, eye.pupil.centre) for known in lost]
            limbus = eye.limbus
            if gaps:
                before = lost.pop(gaps.index(min(gaps))).pupil
                # The same view of the eye gives the same outlines, so the crop moves on with it.
                if min(gaps) < _GLIDE * limbus.radius:
                    x, y = eye.pupil.x - before.x, eye.pupil.y - before.y
                    limbus = replace(limbus, x=limbus.x + x, y=limbus.y + y)
            seen.append(_Known(eye.pupil, limbus, self._frame))
        self._known = seen + [known for known in lost if self._frame - known.frame < _MEMORY]
        self._frame += 1
