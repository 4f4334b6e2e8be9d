"""A boosted detector of one kind of boundary point, and the file that stores a set of them."""

import functools
import io
import json
import zipfile
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidFile, require_version
from iriskit.geometry.shapes import Floats
from iriskit.io.atomic import replacing
from iriskit.segmentation.boundary import kernels
from iriskit.segmentation.boundary.kernels import Array
from iriskit.segmentation.classical import Picture

FORMAT_VERSION = 1
REACH = 16  # a patch is 33 pixels square
# The right pupil and limbus detectors are the left ones mirrored. The last two see unwrapped rings.
NAMES = ("left_pupil", "left_limbus", "upper_lid", "lower_lid", "pupil_ring", "limbus_ring")
_WHOLE_SPREAD = np.array([kernels.SPREAD, *[-8, -8, 8, 8] * 2], np.int8).tobytes()
_LEAST_SPREAD = 4.0  # grey levels
_LARGEST_FILE = 50e6  # bytes, unpacked


class Patches:
    """The integral images of a picture, from which any box's mean and spread take four looks."""

    def __init__(self, picture: Picture) -> None:
        padded = cv2.copyMakeBorder(picture, REACH, REACH, REACH, REACH, cv2.BORDER_REPLICATE)
        sums, squares = cv2.integral2(padded, sdepth=cv2.CV_32S, sqdepth=cv2.CV_64F)
        self._sums, self._squares, self._width = sums.ravel(), squares.ravel(), sums.shape[1]

    def arguments(self, points: NDArray[np.intp], features: Array) -> tuple[Array, ...]:
        """What the kernels need to take `features` at (n, 2) points of the picture."""
        places = (points[:, 1] + REACH) * self._width + points[:, 0] + REACH
        tables, ones = (self._sums, self._squares, places), np.ones(len(places), np.float32)
        spreads = kernels.describe(*tables, ones, *_placed(_WHOLE_SPREAD, self._width))[:, 0]
        gains = 1 / (spreads + np.float32(_LEAST_SPREAD))
        return *tables, gains, *_placed(features.astype(np.int8).tobytes(), self._width)


@functools.lru_cache(maxsize=64)
def _placed(features: bytes, width: int) -> tuple[Array, Array]:
    """Features as offsets into integral images of this width, and their boxes' inverse areas."""
    rows = np.frombuffer(features, np.int8).reshape(-1, 9).astype(np.int32)
    kinds, boxes = rows[:, 0], rows[:, 1:].reshape(-1, 2, 4)
    left, top, right, bottom = np.moveaxis(boxes + np.array([0, 0, 1, 1]), -1, 0)
    corners = [y * width + x for y in (top, bottom) for x in (left, right)]
    scales = 1 / ((right - left) * (bottom - top)).astype(np.float32)
    scales[kinds == kernels.MEAN, 1] = 0
    flat = np.column_stack([np.stack(corners, axis=-1).reshape(-1, 8), kinds])
    return np.ascontiguousarray(flat, np.int32), np.ascontiguousarray(scales)


@dataclass(frozen=True, eq=False)
class Detector:
    """Gentle AdaBoost's sum of small regression trees, each a full binary one in level order."""

    features: Array  # a row for each node: its kind, and left, top, right, bottom of two boxes
    thresholds: Array  # (trees, nodes)
    leaves: Array  # (trees, nodes + 1)
    floors: Array  # a point whose sum so far is below its tree's floor is dropped: a soft cascade

    def scores(self, patches: Patches, points: NDArray[np.intp]) -> Floats:
        trees = self.thresholds, self.leaves, self.floors
        return kernels.score(*patches.arguments(points, self.features) + trees)

    def chances(self, patches: Patches, points: NDArray[np.intp]) -> Floats:
        """How likely (n, 2) points are to lie on the boundary: the sigmoid of twice the sum."""
        return 0.5 + 0.5 * np.tanh(self.scores(patches, points))

    def mirrored(self) -> Self:
        flipped = self.features[:, [0, 3, 2, 1, 4, 7, 6, 5, 8]] * [1, *[-1, 1, -1, 1] * 2]
        return replace(self, features=flipped)

    def _is_sound(self) -> bool:
        """The kernels check no index, so a damaged file must not reach them."""
        (trees, nodes), boxes = self.thresholds.shape, self.features[:, 1:].reshape(-1, 2, 2)
        return bool(
            self.features.shape == (trees * nodes, 9)
            and self.features.dtype == np.int8
            and (self.leaves.shape, self.floors.shape) == ((trees, nodes + 1), (trees,))
            and all(a.dtype == np.float32 for a in (self.thresholds, self.leaves, self.floors))
            and np.isfinite(self.leaves).all()
            and ((boxes >= -REACH) & (boxes <= REACH)).all()
            and (boxes[:, 0] <= boxes[:, 1]).all()
        )


def save_detectors(path: Path, detectors: dict[str, Detector]) -> None:
    """Write plain arrays, in NumPy's `.npz`."""
    arrays = {
        f"{name}.{field.name}": getattr(detector, field.name)
        for name, detector in detectors.items()
        for field in fields(Detector)
    }
    content = io.BytesIO()
    np.savez_compressed(content, iriskit=json.dumps({"format_version": FORMAT_VERSION}), **arrays)
    with replacing(path) as draft:
        draft.write_bytes(content.getvalue())


def load_detectors(path: Path) -> dict[str, Detector]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST_FILE:
                raise ValueError("it is too large")
        with np.load(path, allow_pickle=False) as file:
            require_version(
                path, json.loads(str(file["iriskit"]))["format_version"], FORMAT_VERSION
            )
            detectors = {
                name: Detector(*(file[f"{name}.{field.name}"] for field in fields(Detector)))
                for name in NAMES
            }
        if not all(detector._is_sound() for detector in detectors.values()):
            raise ValueError("its arrays do not fit together")
    except InvalidFile:
        raise
    except Exception as error:  # the zip and array readers raise many types on damaged data
        raise InvalidFile(
            f"{path} is damaged, or was not made by `iriskit train --engine boundary`."
        ) from error
    return detectors
