"""Find eyes in ever finer views of the frame, and zoom in on each. Values are by trial."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from iriskit.eye import Eye, ShutEye, Sighting, is_another_eye, open_eyes
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.segmentation import thresholds
from iriskit.segmentation.neural import pairs, search, zoom
from iriskit.segmentation.neural.convex import ConvexPlugin
from iriskit.segmentation.neural.glimpses import Glimpse, glimpses
from iriskit.segmentation.neural.judging import judge_discs, judge_sightings
from iriskit.segmentation.neural.network import Network, Prediction
from iriskit.segmentation.neural.reading import read_eye

_MAX_FALSE_CANDIDATES = 4  # in one view, before the rest are given up
_PLAIN_DIAMETER = 16  # pixels of a view; an eye this large is not overlooked, nor is its twin


class NeuralEngine:
    """Call it with a grey image for its eyes. The options are those of `Segmenter`."""

    def __init__(
        self, model: Path, convex: bool | Literal["all"], threads: int | None, device: str = "cpu"
    ) -> None:
        self._convex = ConvexPlugin(threads, eyeball=convex == "all") if convex else None
        self._network = Network(model, threads, device)
        self._info = self._network.info

    def __call__(
        self, grey: Grey, known: Sequence[Sighting] = (), expected: float | None = None
    ) -> list[Sighting]:
        """Every eye in the image but those `known`. An `expected` diameter shortens the search."""
        frame = Box.of(grey.shape)
        overview = search.overview(frame, self._info)
        seen = list(known)
        seen += self._new_in(grey, overview, seen)

        scale = overview.scale
        diameter = max((2 * eye.place.radius for eye in open_eyes(seen)), default=expected)
        for finer in search.finer_scales(frame, self._info, scale, diameter):
            if self._info.has_sightings and _ends_the_search(seen, scale):
                break
            scale = finer
            for tile in search.tiles(frame, self._info, scale):
                seen += self._new_in(grey, tile, seen)
        if self._info.has_sightings:
            seen += self._twins(grey, seen, scale)

        on_faces = pairs.as_faces(seen, thresholds.NEURAL_SURE_CONFIDENCE)[len(known) :]
        return [one for one in on_faces if one and not _is_part_of_another(one, seen)]

    def track(self, grey: Grey, place: Ellipse) -> Sighting | None:
        """The eye about where one was in an earlier frame, from close views alone."""
        return self._examine(grey, Glimpse(place), overview=None, seen=[])

    def _twins(self, grey: Grey, seen: list[Sighting], scale: float) -> list[Sighting]:
        """An eye so small that it was found by luck may have a twin that was not."""
        paired = [one for pair in pairs.pairs_of(seen) for one in pair]
        found: list[Sighting] = []
        for one in seen:
            if one not in paired and 2 * one.place.radius * scale < _PLAIN_DIAMETER:
                found += self._new_in(grey, search.around(one.place, self._info), seen + found)
        return found

    def _new_in(self, grey: Grey, view: View, known: list[Sighting]) -> list[Sighting]:
        """The eyes in a view that are not yet known."""
        overview = self._network.predict(grey, view)
        seen = list(known)
        false_candidates = 0
        for candidate in glimpses(overview):
            if not is_another_eye(candidate.place, seen):
                continue
            one = self._examine(grey, candidate, overview, seen)
            if one and is_another_eye(one.place, seen):
                seen.append(one)
                continue
            false_candidates += 1
            if false_candidates == _MAX_FALSE_CANDIDATES:
                break
        return seen[len(known) :]

    def _examine(
        self, grey: Grey, candidate: Glimpse, overview: Prediction | None, seen: list[Sighting]
    ) -> Sighting | None:
        """What a candidate turns out to be. One that is tracked comes from no overview."""
        looks = zoom.zoom_in(self._network, grey, candidate, overview)
        if looks is None:
            return None
        last = looks[-1]
        is_tracked = overview is None
        predictions = [last.prediction]
        if overview is not None:
            predictions = [overview, *(look.prediction for look in looks)]
        read = partial(read_eye, predictions, last, grey, self._convex, steady=is_tracked)
        if not self._info.has_sightings:
            eye = read()
            return judge_discs(self._network, grey, eye) if eye else None

        has_twin = any(pairs.are_twins(last.place, eye.place) for eye in open_eyes(seen))
        searched = None if is_tracked else candidate
        verdict = judge_sightings(
            self._network, grey, searched, looks, is_expected=is_tracked or has_twin
        )
        if verdict is None:
            return None
        if last.glimpse.is_shut:
            return ShutEye(last.place, verdict.probability, verdict.side)
        eye = read()
        if eye is None or eye.confidence < thresholds.NEURAL_SIGHTED_MIN_CONFIDENCE:
            return None
        return replace(eye, side=verdict.side)


def _ends_the_search(seen: list[Sighting], scale: float) -> bool:
    """A small shut eye does not: it may be a mouth, under eyes that are smaller still."""
    return any(
        isinstance(one, Eye) or 2 * one.place.radius * scale > _PLAIN_DIAMETER for one in seen
    )


def _is_sure(seen: Sighting) -> bool:
    return isinstance(seen, Eye) and seen.confidence >= thresholds.NEURAL_SURE_CONFIDENCE


def _is_part_of_another(one: Sighting, seen: list[Sighting]) -> bool:
    """Beside an open eye, lids without a twin are a brow or a crease, and a speck is its corner."""
    eyes = open_eyes(seen)
    if isinstance(one, ShutEye):
        has_twin = any(pairs.are_twins(one.place, other.place) for other in seen)
        return bool(eyes) and not has_twin
    if _is_sure(one):
        return False
    return any(_is_sure(eye) and 2 * one.place.radius <= eye.place.radius for eye in eyes)
