"""Canny's edges, judged by learned detectors, vote for the pupil and the limbus; then the lids.

Values are by trial.
"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from iriskit.eye import Eye, is_another_eye
from iriskit.geometry.shapes import LID_SPAN, Ellipse, Floats, Parabola
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.segmentation import classical, thresholds
from iriskit.segmentation.boundary import circles, rings
from iriskit.segmentation.boundary.circles import Candidate
from iriskit.segmentation.boundary.detector import Patches, load_detectors
from iriskit.segmentation.boundary.edges import Edges, find_edges
from iriskit.segmentation.classical import Picture
from iriskit.segmentation.classical_masks import masks_within
from iriskit.segmentation.iris_ring import is_pupil_in_iris
from iriskit.segmentation.lids import LOWER, UPPER, fit_lid

_RIVAL_SHARE = 0.5  # of the best candidate's score; after a sure eye, a candidate needs as much
# Where a lid is sought, in iris radii from the pupil's centre toward its side.
_LID_SEARCH_FROM = {UPPER: -0.3, LOWER: 0.1}  # a heavy upper lid may droop past the centre
_LID_SEARCH_TO = 1.35
_MIN_LID_PROBABILITY = 0.2  # of a point that takes part in a lid's fit
_MIN_LID_WEIGHT = 3.0  # the sum of the probabilities along a lid


@dataclass
class Stages:
    """What each step found, for `--explain`. Points are (n, 2), in the image."""

    points: dict[str, Floats] = field(default_factory=dict)
    votes: tuple[Floats, View] | None = None
    circles: list[Ellipse] = field(default_factory=list)

    def add_points(self, name: str, points: Floats, view: View) -> None:
        """Record rows that start with an x and a y of a view."""
        in_image = view.to_image(points[:, :2])
        earlier = self.points.get(name, in_image[:0])
        self.points[name] = np.concatenate([earlier, in_image])

    def add_voters(self, boundary: str, voters: Floats, view: View) -> None:
        """Record the rows of `circles.detect`, each by the side that its gradient points to."""
        gradient_x = voters[:, 2]
        self.add_points(f"left {boundary}", voters[gradient_x < 0], view)
        self.add_points(f"right {boundary}", voters[gradient_x > 0], view)


class BoundaryEngine:
    """Without `weighted`, every detected point has one vote. Without `polish`, circles stay so."""

    def __init__(self, model: Path, *, weighted: bool = True, polish: bool = True) -> None:
        self._detectors = load_detectors(model)
        self._weighted = weighted
        self._polish = polish

    def __call__(self, grey: Grey, stages: Stages | None = None) -> list[Eye]:
        """Every eye in the image."""
        for view in classical.overviews(grey.shape):
            if eyes := self._eyes_in(grey, view, stages):
                return eyes
        return []

    def _eyes_in(self, grey: Grey, overview: View, stages: Stages | None) -> list[Eye]:
        candidates = self._vote(grey, overview, stages)
        eyes: list[Eye] = []
        for candidate in candidates:
            if any(eye.confidence > thresholds.BOUNDARY_SURE_CONFIDENCE for eye in eyes):
                is_weak = candidate.score < _RIVAL_SHARE * candidates[0].score
                if is_weak or not is_another_eye(candidate.limbus, eyes):
                    continue
            if eye := self._eye_at(grey, candidate, stages):
                eyes = _keep_surest(eyes, eye)
        return eyes

    def _vote(self, grey: Grey, view: View, stages: Stages | None) -> list[Candidate]:
        """The circles, in the image, that the edges in an overview vote for; the best first."""
        picture = classical.prepare(grey, view)
        patches = Patches(picture)
        edges = find_edges(picture)
        pupil_voters = circles.detect(
            self._detectors["left_pupil"], patches, edges, weighted=self._weighted
        )
        limbus_voters = circles.detect(
            self._detectors["left_limbus"], patches, edges, weighted=self._weighted
        )
        votes = circles.centre_votes(pupil_voters, view.shape)
        if stages:
            stages.votes = votes, view
            stages.points = {}  # those of a smaller overview
            stages.add_points("edges", edges.points.astype(float), view)
            stages.add_voters("pupil", pupil_voters, view)
            stages.add_voters("limbus", limbus_voters, view)
        candidates = circles.find_candidates(pupil_voters, limbus_voters, votes)
        return [candidate.transformed(view.inverse) for candidate in candidates]

    def _eye_at(self, grey: Grey, candidate: Candidate, stages: Stages | None) -> Eye | None:
        """The eye at two voted circles of the image, measured in a close view."""
        view = classical.close_view(candidate.limbus)
        picture = classical.prepare(grey, view)
        voted = candidate.transformed(view.matrix)
        polished = rings.polish(self._detectors, picture, voted.pupil, voted.limbus)
        if polished is None or polished.confidence < thresholds.BOUNDARY_MIN_CONFIDENCE:
            return None
        if _pokes_out(polished.pupil, polished.limbus):
            return None
        if not is_pupil_in_iris(
            grey,
            polished.pupil.transformed(view.inverse),
            polished.limbus.transformed(view.inverse),
            is_well_supported=polished.confidence >= thresholds.BOUNDARY_SUPPORTED_CONFIDENCE,
        ):
            return None
        pupil = polished.pupil if self._polish else voted.pupil
        limbus = polished.limbus if self._polish else voted.limbus
        upper, lower = self._find_lids(picture, view, grey.shape, pupil, limbus, stages)
        if stages:
            stages.circles += [candidate.pupil, candidate.limbus]

        pupil = pupil.transformed(view.inverse)
        limbus = limbus.transformed(view.inverse)
        masks = masks_within(grey, pupil, limbus, upper, lower)
        return Eye(pupil, limbus, upper, lower, masks, polished.confidence)

    def _find_lids(
        self,
        picture: Picture,
        view: View,
        image_shape: tuple[int, ...],
        pupil: Ellipse,
        limbus: Ellipse,
        stages: Stages | None,
    ) -> tuple[Parabola | None, Parabola | None]:
        """The upper and the lower lid in the image, around a close view's pupil and limbus."""
        patches = Patches(picture)
        all_edges = find_edges(picture)
        x, y = all_edges.points.T
        edges = all_edges.where(view.inside(image_shape)[y, x])

        def find(name: str, side: int) -> Parabola | None:
            points = lid_candidates(edges, pupil, limbus, side).points[::2]  # neighbours agree
            probabilities = self._detectors[f"{name}_lid"].probabilities(patches, points)
            is_detected = probabilities > _MIN_LID_PROBABILITY
            detected = points[is_detected].astype(float)
            weights = probabilities[is_detected]
            lid, inliers = fit_lid(detected, weights, limbus, side, _MIN_LID_WEIGHT)
            if stages:
                stages.add_points(f"{name} lid", detected, view)
                stages.add_points("kept on the lids", inliers, view)
            return lid and lid.to_full_size(view.matrix)

        return find("upper", UPPER), find("lower", LOWER)


def lid_candidates(edges: Edges, pupil: Ellipse, limbus: Ellipse, side: int) -> Edges:
    """The edge points in the rectangle above or below the pupil."""
    x, y = edges.points.T
    toward_lid = (y - pupil.y) * side / limbus.radius
    return edges.where(
        (np.abs(x - limbus.x) < LID_SPAN * limbus.radius)
        & (toward_lid > _LID_SEARCH_FROM[side])
        & (toward_lid < _LID_SEARCH_TO)
    )


def _pokes_out(pupil: Ellipse, limbus: Ellipse) -> bool:
    x, y = pupil.points(16).T
    return bool(limbus.reach(x, y).max() > 1)


def _keep_surest(eyes: list[Eye], new: Eye) -> list[Eye]:
    """The eyes with a new one. It replaces those in the same place, if it is surer than they."""
    rivals = [eye for eye in eyes if not is_another_eye(new.place, [eye])]
    if any(rival.confidence >= new.confidence for rival in rivals):
        return eyes
    return [eye for eye in eyes if eye not in rivals] + [new]
