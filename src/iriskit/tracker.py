"""`Tracker`: follow eyes from one frame to the next."""

import math
from typing import Any

from iriskit.api import kept
from iriskit.engines.neural.engine import NeuralEngine
from iriskit.eye import Eye, is_another
from iriskit.geometry.shapes import Ellipse
from iriskit.image import Grey, ImageSource, read_grey

PERIOD = 50  # frames between searches for new eyes, and for which a lost one is looked for


class Tracker:
    """Call it with each frame of one video or camera, for that frame's eyes from left to right.

    Every frame is measured anew; earlier ones only say where to look. The options are those of
    `Segmenter`. Unless a `model` is named, "default" finds the eyes and "fast" follows them.
    """

    def __init__(self, **options: Any) -> None:
        self._finder = self._follower = kept(**options).engine
        if isinstance(self._finder, NeuralEngine) and options.get("model") is None:
            self._follower = kept(**options | {"model": "fast"}).engine
        self._last_seen: dict[Ellipse, int] = {}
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
        for last in self._last_seen:
            if (eye := follower.track(grey, last)) and is_another(eye.limbus, eyes):
                eyes.append(eye)
        is_due = self._frame % PERIOD < 2
        if is_due or len(eyes) < max(len(self._last_seen), 1):
            expected = min((2 * last.radius for last in self._last_seen), default=None)
            # A new eye is measured as it will be in the next frame, or its trace would have a step.
            found = finder(grey, eyes, None if is_due else expected)
            eyes += [follower.track(grey, eye.limbus) or eye for eye in found]
        return eyes

    def _remember(self, eyes: list[Eye]) -> None:
        """Each eye takes the place of the nearest that is known. The rest are lost, for now."""
        for eye in eyes[: len(self._last_seen)]:
            centre = eye.limbus.centre
            del self._last_seen[min(self._last_seen, key=lambda at: math.dist(at.centre, centre))]
        lost = {last: at for last, at in self._last_seen.items() if self._frame - at < PERIOD}
        self._last_seen = {eye.limbus: self._frame for eye in eyes} | lost
        self._frame += 1
