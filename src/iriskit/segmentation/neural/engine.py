"""Find eyes in ever finer views of the frame, and zoom in on each. Values are by trial."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Literal

from iriskit.eye import Eye, ShutEye, Side, Sighting, is_another_eye, open_eyes
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.segmentation import thresholds
from iriskit.segmentation.neural import pairs, search, zoom
from iriskit.segmentation.neural.confidence import expected_iou
from iriskit.segmentation.neural.convex import ConvexPlugin
from iriskit.segmentation.neural.glimpses import Glimpse, glimpses
from iriskit.segmentation.neural.network import Network, Prediction
from iriskit.segmentation.neural.reading import read_eye
from iriskit.segmentation.neural.zoom import Look
from iriskit.segmentation.pupil_edge import pupil_edge_shows

_MAX_FALSE_CANDIDATES = 4  # in one view, before the rest are given up
_PLAIN_DIAMETER = 16  # pixels of a view; an eye this large is not overlooked, nor is its twin
_SIDE_LOGIT = 1.0  # a probability of 0.73, under which no side is given
_MIN_RADIUS = 2.8  # pixels of the image; enlarged further, any dark speck passes for an iris
# For a network without sightings, in pixels of the image.
_MIN_DISC_RADIUS = 6
_MIN_DOUBTFUL_RADIUS = 14  # many a small thing looks somewhat like an eye
_MIRRORED_ZOOM = 0.6  # of the view that checks a doubtful eye, relative to a close view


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
        looks = zoom.zoom_in(self._network, grey, Glimpse(place), overview=None)
        if looks is None:
            return None
        return self._sighting(grey, looks, [looks[-1].prediction], is_expected=True, steady=True)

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
        self, grey: Grey, candidate: Glimpse, overview: Prediction, seen: list[Sighting]
    ) -> Sighting | None:
        looks = zoom.zoom_in(self._network, grey, candidate, overview)
        if looks is None:
            return None
        predictions = [overview, *(look.prediction for look in looks)]
        has_twin = any(pairs.are_twins(looks[-1].place, eye.place) for eye in open_eyes(seen))
        looks = [Look(overview, candidate, None), *looks]
        return self._sighting(grey, looks, predictions, is_expected=has_twin)

    def _sighting(
        self,
        grey: Grey,
        looks: list[Look],
        predictions: list[Prediction],
        *,
        is_expected: bool,
        steady: bool = False,
    ) -> Sighting | None:
        """What the last look shows, if that holds up. An expected eye needs less proof."""
        last = looks[-1]
        if not self._info.has_sightings:
            eye = read_eye(predictions, last, grey, self._convex, steady=steady)
            return _with_seen_pupil(grey, eye) if eye and self._is_confirmed(grey, eye) else None
        if last.place.radius < _MIN_RADIUS:
            return None

        seen = [look.glimpse for look in looks]
        least = thresholds.NEURAL_EXPECTED_LOGIT if is_expected else thresholds.NEURAL_MIN_LOGIT
        logit = _mean_logit(seen, last.glimpse.is_shut)
        if not is_expected and least - 1 < logit < thresholds.NEURAL_SURE_LOGIT:
            # A doubtful eye must also show in a mirror, as few other things do.
            view = zoom.far_view(self._info, last.place).mirrored()
            again = zoom.look_at(self._network, grey, view, last.place)
            if again is None:
                return None
            seen.append(replace(again.glimpse, left=-again.glimpse.left))
            logit = _mean_logit(seen, last.glimpse.is_shut)
        if logit < least:
            return None
        side = _side(seen)
        if last.glimpse.is_shut:
            return ShutEye(last.place, 1 / (1 + math.exp(-logit)), side)
        eye = read_eye(predictions, last, grey, self._convex, steady=steady)
        if eye is None or eye.confidence < thresholds.NEURAL_SIGHTED_MIN_CONFIDENCE:
            return None
        return replace(eye, side=side)

    def _is_confirmed(self, grey: Grey, eye: Eye) -> bool:
        """Without sightings, a doubtful eye must keep its confidence when mirrored and far off."""
        radius = eye.place.radius
        if _is_sure(eye):
            return radius >= _MIN_DISC_RADIUS
        if eye.confidence < thresholds.NEURAL_MIN_CONFIDENCE or radius < _MIN_DOUBTFUL_RADIUS:
            return False
        scale = _MIRRORED_ZOOM * self._info.iris_radius / radius
        view = View.on(eye.place.centre, scale, self._info.input_shape).mirrored()
        confidence = expected_iou(self._network.predict(grey, view), eye.pupil, eye.limbus)
        return confidence >= thresholds.NEURAL_MIRRORED_MIN_CONFIDENCE


def _ends_the_search(seen: list[Sighting], scale: float) -> bool:
    """A small shut eye does not: it may be a mouth, under eyes that are smaller still."""
    return any(
        isinstance(one, Eye) or 2 * one.place.radius * scale > _PLAIN_DIAMETER for one in seen
    )


def _mean_logit(seen: list[Glimpse], is_shut: bool) -> float:
    """That the eye is in this state. The first of several looks only led to the others."""
    return fmean(glimpse.shut if is_shut else glimpse.open for glimpse in seen[1:] or seen)


def _side(seen: list[Glimpse]) -> Side | None:
    left = fmean(glimpse.left for glimpse in seen)
    if abs(left) < _SIDE_LOGIT:
        return None
    return "left" if left > 0 else "right"


def _with_seen_pupil(grey: Grey, eye: Eye) -> Eye | None:
    """A network without sightings always gives a pupil, so the picture must show its edge."""
    assert eye.pupil is not None
    if pupil_edge_shows(grey, eye.pupil, eye.limbus, eye.upper_lid, eye.lower_lid):
        return eye
    return replace(eye, pupil=None, masks=eye.masks.without_pupil())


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
