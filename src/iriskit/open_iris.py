"""Our segmentation in place of the network of an open-iris pipeline. It needs `open-iris`."""

from typing import Any, Unpack

import iris
import numpy as np

from iriskit.errors import UnfitImage
from iriskit.eye import Eye
from iriskit.geometry.pieces import filled_hull, piece_over
from iriskit.geometry.shapes import Box, Ellipse, Mask
from iriskit.segmentation.options import SegmenterOptions
from iriskit.segmentation.segmenter import Segmenter

# The planes of open-iris's segmentation map. Its "eyeball" is the sclera alone.
_CLASSES = {0: "eyeball", 1: "iris", 2: "pupil", 3: "eyelashes"}
_EYE_HALF_WIDTH = 2.2  # iris radii, of an opening that has to be made up; by trial


def pipeline(**options: Unpack[SegmenterOptions]) -> Any:
    """open-iris's default pipeline, but for its first node. Options are `Segmenter`'s."""
    config = iris.IRISPipeline.load_config(None)
    (node,) = (node for node in config["pipeline"] if node["name"] == "segmentation")
    node["algorithm"] = {"class_name": f"{__name__}.Segmentation", "params": options}
    return iris.IRISPipeline(config)


class Segmentation(iris.Algorithm):  # type: ignore[misc]
    """The node, for a configuration of your own."""

    def __init__(self, callbacks: Any = (), **options: Unpack[SegmenterOptions]) -> None:
        super().__init__(callbacks=list(callbacks))
        self._segmenter = Segmenter(**options)

    def run(self, image: Any) -> Any:
        """From an `iris.IRImage` to an `iris.SegmentationMap`."""
        planes = _planes(self._segmenter(image.img_data))
        return iris.SegmentationMap(
            predictions=np.dstack(planes).astype(np.float32), index2class=_CLASSES
        )


def _planes(eye: Eye) -> list[Mask]:
    """The eye's masks in the order of `_CLASSES`."""
    masks = eye.masks
    limbus = eye.limbus
    if limbus is None or masks.pupil is None or masks.iris is None or masks.usable is None:
        raise UnfitImage(
            f"The image shows no {eye.missing_part}, and open-iris needs both a pupil and a "
            "limbus. Use a near-infrared picture of the whole iris."
        )
    pupil = _one_piece(masks.pupil, limbus)
    disc = _one_piece(masks.iris | masks.pupil, limbus)
    eyeball = masks.eyeball
    if eyeball is None:
        eyeball = _made_up_eyeball(limbus, disc)
    noise = masks.iris & ~masks.usable
    if masks.eyelashes is not None:
        noise |= masks.eyelashes
    sclera = _one_piece(eyeball, limbus) & ~disc
    return [sclera, disc & ~pupil, pupil, noise]


def _one_piece(mask: Mask, limbus: Ellipse) -> Mask:
    """open-iris traces one contour for each class."""
    piece = piece_over(mask, limbus.bounds)
    return mask if piece is None else piece


def _made_up_eyeball(limbus: Ellipse, disc: Mask) -> Mask:
    """open-iris takes the eye's tilt from the eyeball, so it has to be wider than high."""
    x, y = Box.of(disc.shape).grid()
    diamond = np.abs(x - limbus.x) / _EYE_HALF_WIDTH + np.abs(y - limbus.y) < limbus.radius
    return filled_hull(diamond | disc)
