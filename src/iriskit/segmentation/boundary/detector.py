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

FORMAT_VERSION = 1  # of the file of detectors
REACH = 16  # pixels from a point to the edge of its patch, which is 33 square; by trial
# The right pupil and limbus detectors are the left ones mirrored. The last two see unwrapped rings.
NAMES = ("left_pupil", "left_limbus", "upper_lid", "lower_lid", "pupil_ring", "limbus_ring")
_MAX_FILE_SIZE = 50e6  # bytes, unpacked; far above a real file, so that no other fills the memory

# A feature is a row of its kind, and the left, top, right and bottom of two boxes around the point.
_FEATURE_LENGTH = 9
_MIRRORED_ORDER = [0, 3, 2, 1, 4, 7, 6, 5, 8]  # left and right change places,
_MIRRORED_SIGNS = [1, -1, 1, -1, 1, -1, 1, -1, 1]  # and signs
# Relative features are divided by the sum of these two.
_LOCAL_SPREAD = np.array([kernels.SPREAD, -8, -8, 8, 8, -8, -8, 8, 8], np.int8).tobytes()
_MIN_SPREAD = 4.0  # grey levels, so that a flat patch's noise is not blown up; by trial


class Patches:
    """The integral images of a picture, in which any box's mean or spread takes four look-ups."""

    def __init__(self, picture: Picture) -> None:
        padded = cv2.copyMakeBorder(picture, REACH, REACH, REACH, REACH, cv2.BORDER_REPLICATE)
        sums, squares = cv2.integral2(padded, sdepth=cv2.CV_32S, sqdepth=cv2.CV_64F)
        self._sums = sums.ravel()
        self._squares = squares.ravel()
        self._width = sums.shape[1]

    def arguments(self, points: NDArray[np.intp], features: Array) -> tuple[Array, ...]:
        """What the kernels need to take `features` at (n, 2) points of the picture."""
        places = (points[:, 1] + REACH) * self._width + points[:, 0] + REACH
        gains = 1 / (self._local_spreads(places) + np.float32(_MIN_SPREAD))
        corners, scales = _corners_and_scales(features.astype(np.int8).tobytes(), self._width)
        return self._sums, self._squares, places, gains, corners, scales

    def _local_spreads(self, places: NDArray[np.intp]) -> Floats:
        gains = np.ones(len(places), np.float32)
        corners, scales = _corners_and_scales(_LOCAL_SPREAD, self._width)
        return kernels.describe(self._sums, self._squares, places, gains, corners, scales)[:, 0]


@functools.lru_cache(maxsize=64)
def _corners_and_scales(features: bytes, width: int) -> tuple[Array, Array]:
    """Features as offsets into integral images of this width, and their boxes' inverse areas.

    They come as bytes, since an array cannot be the key of a cache.
    """
    rows = np.frombuffer(features, np.int8).reshape(-1, _FEATURE_LENGTH).astype(np.int32)
    kinds = rows[:, 0]
    boxes = rows[:, 1:].reshape(-1, 2, 4) + np.array([0, 0, 1, 1])  # a box holds its last pixel
    left, top, right, bottom = np.moveaxis(boxes, -1, 0)
    offsets = [y * width + x for y in (top, bottom) for x in (left, right)]
    corners = np.column_stack([np.stack(offsets, axis=-1).reshape(-1, 8), kinds])
    scales = 1 / ((right - left) * (bottom - top)).astype(np.float32)
    scales[kinds == kernels.MEAN, 1] = 0  # a mean has no second box
    return np.ascontiguousarray(corners, np.int32), np.ascontiguousarray(scales)


def to_probability(scores: Floats) -> Floats:
    """AdaBoost's sum estimates half of the log-odds, so this is the sigmoid of twice the sum."""
    return 0.5 + 0.5 * np.tanh(scores)


@dataclass(frozen=True, eq=False)
class Detector:
    """Gentle AdaBoost's sum of small regression trees, each a full binary one in level order."""

    features: Array  # a row for each node of each tree
    thresholds: Array  # (trees, nodes)
    leaves: Array  # (trees, nodes + 1)
    floors: Array  # a point whose sum so far is below its tree's floor is dropped: a soft cascade

    def scores(self, patches: Patches, points: NDArray[np.intp]) -> Floats:
        """The sum of the trees at (n, 2) points."""
        sums, squares, places, gains, corners, scales = patches.arguments(points, self.features)
        return kernels.score(
            sums, squares, places, gains, corners, scales, self.thresholds, self.leaves, self.floors
        )

    def probabilities(self, patches: Patches, points: NDArray[np.intp]) -> Floats:
        """The probability that each of (n, 2) points lies on the boundary."""
        return to_probability(self.scores(patches, points))

    def mirrored(self) -> Self:
        """The detector of the same boundary on the other side of the eye."""
        return replace(self, features=self.features[:, _MIRRORED_ORDER] * _MIRRORED_SIGNS)

    def _is_sound(self) -> bool:
        """The kernels check no index, so a damaged file must not reach them."""
        trees, nodes = self.thresholds.shape
        boxes = self.features[:, 1:].reshape(-1, 2, 2)
        return bool(
            self.features.shape == (trees * nodes, _FEATURE_LENGTH)
            and self.leaves.shape == (trees, nodes + 1)
            and self.floors.shape == (trees,)
            and self.features.dtype == np.int8
            and self.thresholds.dtype == self.leaves.dtype == self.floors.dtype == np.float32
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
    with replacing(path) as temporary:
        temporary.write_bytes(content.getvalue())


def load_detectors(path: Path) -> dict[str, Detector]:
    """Read what `save_detectors` wrote, by the names in `NAMES`."""
    try:
        return _read_detectors(path)
    except InvalidFile:
        raise
    except Exception as error:  # the zip and array readers raise many types on damaged data
        raise InvalidFile(
            f"{path} is damaged, or was not made by `iriskit train --engine boundary`."
        ) from error


def _read_detectors(path: Path) -> dict[str, Detector]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_FILE_SIZE:
            raise ValueError("it is too large")
    detectors = {}
    with np.load(path, allow_pickle=False) as file:
        header = json.loads(str(file["iriskit"]))
        require_version(path, header["format_version"], FORMAT_VERSION)
        for name in NAMES:
            arrays = [file[f"{name}.{field.name}"] for field in fields(Detector)]
            detectors[name] = Detector(*arrays)
    if not all(detector._is_sound() for detector in detectors.values()):
        raise ValueError("its arrays do not fit together")
    return detectors
