"""A picture's eyes as the model found them."""

from functools import lru_cache
from pathlib import Path

from iriskit.batch import layout
from iriskit.decisions.drawing import DrawnEye
from iriskit.errors import InvalidFile
from iriskit.export.results import eye_in_mask_file
from iriskit.io.fingerprints import stamp_of
from iriskit.io.image import read_text_field
from iriskit.masks import labels_png
from iriskit.measurements.cells import numbers_of
from iriskit.measurements.rows import Row
from iriskit.review.painting import from_shapes
from iriskit.side import SIDES


def model_eyes(
    rows: list[dict[str, str]], results: Path, checksum: int, shape: tuple[int, int]
) -> list[DrawnEye]:
    """From the rows of a picture with this (height, width), in an input with this checksum."""
    eyes = []
    for cells in rows:
        side = next((side for side in SIDES if side == cells.get("side")), None)
        if cells.get("state") == "closed":
            eyes.append(DrawnEye(side=side))
        elif cells["status"] == "ok":
            row = numbers_of(cells)._replace(file=cells["file"], side=side)
            file = _mask_file(results, cells["mask"])
            eyes.append(_open_eye(row, file, file and stamp_of(file), checksum, shape))
    return eyes


@lru_cache(maxsize=32)  # each edit asks again, and a large picture's mask is slow to read
def _open_eye(
    row: Row, mask_file: Path | None, _stamp: str | None, checksum: int, shape: tuple[int, int]
) -> DrawnEye:
    mismatch = InvalidFile(
        f"The rows of {row.file} in {layout.RESULTS} are not of this picture. Move that table "
        "away and repeat `iriskit segment`, which writes it again."
    )
    if not row.place or row.place.b <= 0 or (row.height, row.width) != shape:
        raise mismatch
    if mask_file is None:  # as for every frame
        shapes = row.pupil, row.limbus, row.upper_lid, row.lower_lid
        return from_shapes(DrawnEye(*shapes, side=row.side, confidence=row.confidence), shape)
    eye = eye_in_mask_file(mask_file, row)
    noted = read_text_field(mask_file, layout.SOURCE_CHECKSUM_FIELD)  # a paint program drops it
    if noted not in (None, str(checksum)) or eye.masks.shape != shape:
        raise mismatch
    return DrawnEye(
        eye.pupil,
        eye.limbus,
        eye.upper_lid,
        eye.lower_lid,
        labels_png=labels_png(eye.masks.labels()),
        on_iris_only=eye.masks.on_iris_only,
        has_noise=True,
        side=row.side,
        confidence=eye.confidence,
    )


def _mask_file(results: Path, cell: str) -> Path | None:
    """None unless the cell names a file that really lies among the run's masks."""
    if layout.name_of_mask(cell) is None or "\0" in cell:
        return None
    file = (results / cell.replace("\\", "/")).resolve()
    is_own = file.is_relative_to(results.resolve() / layout.MASKS)
    return file if is_own and file.is_file() else None
