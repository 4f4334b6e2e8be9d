"""A picture of each stage of the boundary engine."""

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Floats
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey, to_uint8
from iriskit.segmentation.boundary.engine import BoundaryEngine, Stages
from iriskit.segmentation.segmenter import Segmenter
from iriskit.visualization.overlay import Picture, overlay

_PANEL = (360, 480)
_YELLOW, _BLUE, _GREEN = (255, 225, 60), (70, 170, 255), (60, 230, 140)


def explanation(grey: Grey, segmenter: Segmenter) -> Picture:
    """Eight panels in two rows, from Canny's edges to the result."""
    if not isinstance(segmenter.engine, BoundaryEngine):
        raise ValueError("Only the boundary engine has stages to draw.")
    stages = Stages()
    eyes = segmenter.engine(grey, stages)
    view = View.fitting(Box.of(grey.shape), _PANEL)

    def panel(picture: Floats) -> Picture:
        grey = (picture * view.inside(shape)).clip(0, 255).astype(np.uint8)
        return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)

    def dotted(colours: dict[str, tuple[int, int, int]]) -> Picture:
        picture = panel(0.75 * small)
        for name, colour in colours.items():
            points = stages.points.get(name, np.empty((0, 2))) @ view.matrix[:, :2].T
            for x, y in np.rint(points + view.matrix[:, 2]).astype(int).tolist():
                cv2.circle(picture, (x, y), int(name != "edges"), colour, cv2.FILLED)
        return picture

    shape, small = grey.shape, view.cut(to_uint8(grey))
    votes = np.zeros(_PANEL, np.float32)
    if stages.votes:
        votes = stages.votes[1].paste(stages.votes[0], view)
    circles = panel(small)
    for circle in stages.circles:
        outline = np.rint(circle.transformed(view.matrix).points()).astype(np.int32)
        cv2.polylines(circles, [outline], True, _YELLOW, 1, cv2.LINE_AA)
    result = np.dstack([view.cut(layer) for layer in np.moveaxis(overlay(grey, *eyes), -1, 0)])
    panels = {
        "Canny's edges": dotted({"edges": _YELLOW}),
        "left and right pupil detectors": dotted({"left pupil": _YELLOW, "right pupil": _BLUE}),
        "left and right limbus detectors": dotted({"left limbus": _YELLOW, "right limbus": _BLUE}),
        "votes for the pupil's centre": panel(votes * (255 / max(float(votes.max()), 1e-9))),
        "the voted circles": circles,
        "upper and lower lid detectors": dotted({"upper lid": _YELLOW, "lower lid": _BLUE}),
        "lid points without outliers": dotted({"kept on the lids": _GREEN}),
        "result" if eyes else "no eye": (result * view.inside(shape)[..., None]).astype(np.uint8),
    }
    for title, picture in panels.items():
        picture[:26] //= 4
        cv2.putText(
            picture, title, (8, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255,) * 3, 1, cv2.LINE_AA
        )
    pictures = list(panels.values())
    return np.vstack([np.hstack(pictures[:4]), np.hstack(pictures[4:])])
