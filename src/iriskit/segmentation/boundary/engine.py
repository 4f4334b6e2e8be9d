"""Canny's edges, judged by learned detectors, vote for the pupil and the limbus; then the lids."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from iriskit.eye import Eye, is_another
from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.segmentation import classical
from iriskit.segmentation.boundary import circles, rings
from iriskit.segmentation.boundary.detector import Patches, load_detectors
from iriskit.segmentation.boundary.edges import Edges, find_edges
from iriskit.segmentation.lids import LOWER, UPPER, fit_lid

MIN_CONFIDENCE = 0.4
_GOOD_ENOUGH = 0.75  # no weaker rings are tried after an eye this sure, unless they rival its score
_RIVAL = 0.5
_NO_PUPIL = 0.1  # a mean chance along the rays below this ends a lead early
_LID_WEIGHT = 3.0  # the least sum of chances along a lid


@dataclass
class Stages:
    """What each step found, for `--explain`. Points are (n, 2), in the image."""

    points: dict[str, Floats] = field(default_factory=dict)
    votes: tuple[Floats, View] | None = None
    circles: list[Ellipse] = field(default_factory=list)

    def note(self, name: str, points: Floats, view: View) -> None:
        placed = view.to_image(points[:, :2])
        self.points[name] = np.concatenate([self.points.get(name, placed[:0]), placed])


def lid_candidates(edges: Edges, pupil: Ellipse, limbus: Ellipse, side: int) -> Edges:
    """The edge points in the rectangle above or below the pupil. A heavy lid may droop past it."""
    x, y = edges.points.T
    beyond = (y - pupil.y) * side / limbus.radius
    return edges.where(
        (np.abs(x - limbus.x) < 1.3 * limbus.radius)
        & (beyond > (-0.3 if side == UPPER else 0.1))
        & (beyond < 1.35)
    )


class BoundaryEngine:
    """Without `weighted`, every detected point has one vote. Without `polish`, circles stay so."""

    def __init__(self, model: Path, *, weighted: bool = True, polish: bool = True) -> None:
        self._detectors = load_detectors(model)
        self._weighted, self._polish = weighted, polish

    def __call__(self, grey: Grey, stages: Stages | None = None) -> list[Eye]:
        """Every eye in the image."""
        eyes: list[Eye] = []
        for view in classical.overviews(grey.shape):
            found = self._vote(grey, view, stages)
            for score, pupil, limbus in found:
                is_settled = any(eye.confidence > _GOOD_ENOUGH for eye in eyes)
                if is_settled and (score < _RIVAL * found[0].score or not is_another(limbus, eyes)):
                    continue
                eye = self._follow(grey, pupil, limbus, stages)
                rivals = [other for other in eyes if eye and not is_another(eye.limbus, [other])]
                if eye and all(eye.confidence > rival.confidence for rival in rivals):
                    eyes = [other for other in eyes if other not in rivals] + [eye]
            if eyes:
                break
        return eyes

    def _vote(self, grey: Grey, view: View, stages: Stages | None) -> list[circles.Rings]:
        picture = classical.prepare(grey, view)
        patches, edges = Patches(picture), find_edges(picture)
        pupil, limbus = (
            circles.detect(self._detectors[name], patches, edges, weighted=self._weighted)
            for name in ("left_pupil", "left_limbus")
        )
        votes = circles.centre_votes(pupil, view.shape)
        if stages:
            stages.points, stages.votes = {}, (votes, view)
            stages.note("edges", edges.points.astype(float), view)
            for name, points in (("pupil", pupil), ("limbus", limbus)):
                stages.note(f"left {name}", points[points[:, 2] < 0], view)
                stages.note(f"right {name}", points[points[:, 2] > 0], view)
        return [
            circles.Rings(score, *(circle.transformed(view.inverse) for circle in pair))
            for score, *pair in circles.find_rings(pupil, limbus, votes)
        ]

    def _follow(
        self, grey: Grey, pupil: Ellipse, limbus: Ellipse, stages: Stages | None
    ) -> Eye | None:
        view = classical.close_view(limbus)
        picture, voted = classical.prepare(grey, view), (pupil, limbus)
        pupil, limbus = (circle.transformed(view.matrix) for circle in voted)
        for play, stride in ((rings.PLAY, 4), (rings.PLAY // 2, 2)):
            inner = rings.cross(self._detectors["pupil_ring"], picture, pupil, play - 2, stride)
            if inner.chances.mean() < _NO_PUPIL:
                return None
            pupil = rings.refit(inner, pupil)
            outer = rings.cross(self._detectors["limbus_ring"], picture, limbus, play, stride)
            limbus = rings.refit(outer, limbus, like=pupil)
        confidence = _confidence(inner.support(pupil), outer.support(limbus))
        if confidence < MIN_CONFIDENCE or limbus.reach(*pupil.points(16).T).max() > 1:
            return None
        if not self._polish:
            pupil, limbus = (circle.transformed(view.matrix) for circle in voted)

        patches, edges, lids = Patches(picture), find_edges(picture), []
        edges = edges.where(view.inside(grey.shape)[edges.points[:, 1], edges.points[:, 0]])
        for name, side in (("upper_lid", UPPER), ("lower_lid", LOWER)):
            points = lid_candidates(edges, pupil, limbus, side).points[::2]  # neighbours agree
            chances = self._detectors[name].chances(patches, points)
            detected = points[chances > 0.2].astype(float)
            lid, kept = fit_lid(detected, chances[chances > 0.2], limbus, side, _LID_WEIGHT)
            lids.append(lid and lid.to_full_size(view.matrix))
            if stages:
                stages.note(name.replace("_", " "), detected, view)
                stages.note("kept on the lids", kept, view)
        if stages:
            stages.circles += voted
        pupil, limbus = pupil.transformed(view.inverse), limbus.transformed(view.inverse)
        return classical.assemble(grey, pupil, limbus, (lids[0], lids[1]), confidence)


def _confidence(pupil: Floats, limbus: Floats) -> float:
    """From the support along each outline, of which the lids may well hide much."""
    inner, outer = (
        float(np.sort(support)[-round(share * len(support)) :].mean())
        for support, share in ((pupil, 0.6), (limbus, 0.35))
    )
    return float(np.sqrt(inner * outer))
