"""`Tracker`: follow eyes from one frame to the next."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from iriskit.api import kept
from iriskit.engines.neural.engine import NeuralEngine
from iriskit.eye import Eye, is_another
from iriskit.geometry.shapes import Ellipse
from iriskit.image import Grey, ImageSource, read_grey

PERIOD = 50  # frames between searches for new eyes, and for which a lost one is looked for
_GLIDE = 0.1  # iris radii in a frame; a quicker move is a jump, which need not go on


class _Known(NamedTuple):
    pupil: Ellipse  # where it was last seen
    limbus: Ellipse  # where it is expected
    frame: int


class Tracker:
    """Call it with each frame of one video or camera, for that frame's eyes from left to right.

    Every frame is measured anew; earlier ones only say where to look. The options are those of
    `Segmenter`. Unless a `model` is named, "default" finds the eyes and "fast" follows them.
    """

    def __init__(self, **options: Any) -> None:
        self._finder = self._follower = kept(**options).engine
        if isinstance(self._finder, NeuralEngine) and options.get("model") is None:
            self._follower = kept(**options | {"model": "fast"}).engine
        self._known: list[_Known] = []
        self._frame = 0

    def __call__(self, frame: ImageSource) -> list[Eye]:
        grey = read_grey(frame)
        if isinstance(self._finder, NeuralEngine) and isinstance(self._follower, NeuralEngine):
            eyes = self._track(grey, self._finder, self._follower)
            self._remember(eyes)
        else:  # the other engines work at one size, so a crop would save them nothing
            eyes = self._finder(grey)
        return sorted(eyes, key=lambda eye: eye.limbus.x)

    def _track(self, grey: Grey, finder: NeuralEngine, follower: NeuralEngine) -> list[Eye]:
        eyes: list[Eye] = []
        for known in self._known:
            if (eye := follower.track(grey, known.limbus)) and is_another(eye.limbus, eyes):
                eyes.append(eye)
        is_due = self._frame % PERIOD < 2
        if is_due or len(eyes) < max(len(self._known), 1):
            expected = min((2 * known.limbus.radius for known in self._known), default=None)
            # A new eye is measured as it will be in the next frame, or its trace would have a step.
            found = finder(grey, eyes, None if is_due else expected)
            eyes += [follower.track(grey, eye.limbus) or eye for eye in found]
        return eyes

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
        self._known = seen + [known for known in lost if self._frame - known.frame < PERIOD]
        self._frame += 1
