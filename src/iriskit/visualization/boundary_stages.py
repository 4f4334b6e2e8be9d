"""A picture of each stage of the boundary engine, for `--explain`."""

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Floats
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey, to_uint8
from iriskit.segmentation.boundary.engine import BoundaryEngine, Stages
from iriskit.segmentation.segmenter import Segmenter
from iriskit.visualization.overlay import Colour, Picture, overlay

# All of these were chosen by eye.
_PANEL_SHAPE = (360, 480)  # height and width, in pixels
_PANELS_ACROSS = 4
_BRIGHTNESS_UNDER_DOTS = 0.75  # of the image's own
_TITLE_BAR_HEIGHT = 26  # pixels
_TITLE_ORIGIN = (8, 18)  # pixels, of the text's bottom left
_TITLE_SCALE = 0.55  # of the font's own size
_YELLOW = (255, 225, 60)
_BLUE = (70, 170, 255)
_GREEN = (60, 230, 140)
_WHITE = (255, 255, 255)


def draw_stages(grey: Grey, segmenter: Segmenter) -> Picture:
    """Eight panels in two rows, from Canny's edges to the result."""
    if not isinstance(segmenter.engine, BoundaryEngine):
        raise ValueError("Only the boundary engine has stages to draw.")
    stages = Stages()
    eyes = segmenter.engine(grey, stages)
    draw = _Panels(grey, stages)
    panels = {
        "Canny's edges": draw.dots({"edges": _YELLOW}, radius=0),
        "left and right pupil detectors": draw.dots({"left pupil": _YELLOW, "right pupil": _BLUE}),
        "left and right limbus detectors": draw.dots(
            {"left limbus": _YELLOW, "right limbus": _BLUE}
        ),
        "votes for the pupil's centre": draw.votes(),
        "the voted circles": draw.circles(),
        "upper and lower lid detectors": draw.dots({"upper lid": _YELLOW, "lower lid": _BLUE}),
        "lid points without outliers": draw.dots({"kept on the lids": _GREEN}),
        "result" if eyes else "no eye": draw.fitted(overlay(grey, *eyes)),
    }
    for title, panel in panels.items():
        _write_title(panel, title)
    pictures = list(panels.values())
    top_row = np.hstack(pictures[:_PANELS_ACROSS])
    bottom_row = np.hstack(pictures[_PANELS_ACROSS:])
    return np.vstack([top_row, bottom_row])


class _Panels:
    """Draws what the stages found on the image, fitted into a panel."""

    def __init__(self, grey: Grey, stages: Stages) -> None:
        self._stages = stages
        self._view = View.fitting(Box.of(grey.shape), _PANEL_SHAPE)
        self._inside = self._view.inside(grey.shape)
        self._image = self._view.cut(to_uint8(grey))

    def dots(self, colours: dict[str, Colour], radius: int = 1) -> Picture:
        """The points that were noted under these names."""
        panel = self._to_rgb(_BRIGHTNESS_UNDER_DOTS * self._image)
        matrix = self._view.matrix
        for name, colour in colours.items():
            points = self._stages.points.get(name, np.empty((0, 2)))
            in_panel = points @ matrix[:, :2].T + matrix[:, 2]
            for x, y in np.rint(in_panel).astype(int).tolist():
                cv2.circle(panel, (x, y), radius, colour, cv2.FILLED)
        return panel

    def votes(self) -> Picture:
        """The accumulator, with its peak in white."""
        votes = np.zeros(_PANEL_SHAPE, np.float32)
        if self._stages.votes:
            accumulator, its_view = self._stages.votes
            votes = its_view.paste(accumulator, self._view)
        peak = max(float(votes.max()), 1e-9)
        return self._to_rgb(votes * (255 / peak))

    def circles(self) -> Picture:
        panel = self._to_rgb(self._image)
        for circle in self._stages.circles:
            outline = np.rint(circle.transformed(self._view.matrix).points()).astype(np.int32)
            cv2.polylines(panel, [outline], True, _YELLOW, 1, cv2.LINE_AA)
        return panel

    def fitted(self, picture: Picture) -> Picture:
        """A colour picture of the image's size."""
        channels = [self._view.cut(picture[..., channel]) for channel in range(3)]
        return (np.dstack(channels) * self._inside[..., None]).astype(np.uint8)

    def _to_rgb(self, tones: Floats) -> Picture:
        grey = (tones * self._inside).clip(0, 255).astype(np.uint8)
        return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)


def _write_title(panel: Picture, title: str) -> None:
    panel[:_TITLE_BAR_HEIGHT] //= 4  # darkened, so that white shows on any image
    font = cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(panel, title, _TITLE_ORIGIN, font, _TITLE_SCALE, _WHITE, 1, cv2.LINE_AA)
