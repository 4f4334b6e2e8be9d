"""Our segmentation in place of the network of an open-iris pipeline. It needs `open-iris`."""

from typing import Any, Unpack

import iris
import numpy as np

from iriskit.geometry.pieces import filled_hull, piece_over
from iriskit.geometry.shapes import Box, Mask
from iriskit.segmentation.options import SegmenterOptions
from iriskit.segmentation.segmenter import Segmenter

_CLASSES = dict(enumerate(("eyeball", "iris", "pupil", "eyelashes")))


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
        eye = self._segmenter(image.img_data)
        masks, box = eye.masks, eye.limbus.bounds

        def whole(mask: Mask) -> Mask:
            """open-iris traces one contour for each class."""
            piece = piece_over(mask, box)
            return mask if piece is None else piece

        pupil, disc = whole(masks.pupil), whole(masks.iris | masks.pupil)
        eyeball, noise = masks.eyeball, masks.iris & ~masks.usable
        if eyeball is None:  # it takes the eye's tilt from this, so it has to be wider than high
            x, y = Box.of(masks.shape).grid()
            opening = np.abs(x - eye.limbus.x) / 2.2 + np.abs(y - eye.limbus.y) < eye.limbus.radius
            eyeball = filled_hull(opening | disc)
        if masks.eyelashes is not None:
            noise = noise | masks.eyelashes
        planes = whole(eyeball) & ~disc, disc & ~pupil, pupil, noise
        return iris.SegmentationMap(
            predictions=np.dstack(planes).astype(np.float32), index2class=_CLASSES
        )
