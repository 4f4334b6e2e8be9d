"""Several pictures side by side, as one."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

_LONGEST_SIDE = 4096  # pixels; it bounds the memory, however many pictures there are


class ContactSheet:
    """Lays `count` RGB pictures out in rows, from the top left. A single one is left as it is."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._columns = math.ceil(math.sqrt(count))
        self._tiles: list[NDArray[np.uint8]] = []

    def add(self, picture: NDArray[np.uint8]) -> None:
        height, width = picture.shape[:2]
        scale = _LONGEST_SIDE / self._columns / max(height, width)
        if self._count > 1 and scale < 1:
            size = (math.ceil(width * scale), math.ceil(height * scale))
            picture = np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
        self._tiles.append(picture)

    def picture(self) -> NDArray[np.uint8]:
        if self._count == 1:
            return self._tiles[0]
        cell_height = max(tile.shape[0] for tile in self._tiles)
        cell_width = max(tile.shape[1] for tile in self._tiles)
        rows = math.ceil(self._count / self._columns)
        sheet = np.zeros((rows * cell_height, self._columns * cell_width, 3), np.uint8)
        for place, tile in enumerate(self._tiles):
            row, column = divmod(place, self._columns)
            from_corner = sheet[row * cell_height :, column * cell_width :]
            from_corner[: tile.shape[0], : tile.shape[1]] = tile
        return sheet
