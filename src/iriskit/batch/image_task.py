"""What a worker does with one image. It writes nothing, so it can run anywhere, and twice."""

from dataclasses import dataclass, field
from pathlib import Path

from iriskit.batch import layout
from iriskit.batch.options import RunOptions
from iriskit.errors import InvalidImage, message_of
from iriskit.eye import Eye
from iriskit.io.files import checksum, require_file
from iriskit.io.image import ReducedImage, read_grey, read_reduced
from iriskit.io.image_writer import picture_bytes
from iriskit.io.pixels import Grey
from iriskit.io.video import is_video
from iriskit.measurements.millimetres import Scale
from iriskit.measurements.rows import Row, empty_row, eye_row
from iriskit.segmentation.segmenter import eye_not_found
from iriskit.visualization.overlay import overlay
from iriskit.visualization.report.thumbnails import thumbnail


@dataclass(frozen=True)
class ImageResult:
    rows: list[Row]
    outputs: dict[str, bytes] = field(default_factory=dict)  # by path in the folder of results
    checksum: int | None = None  # of the image's file, if outputs were asked for


def segment_image(
    options: RunOptions, path: Path, output_name: str | None = None
) -> ImageResult | None:
    """An image's rows and, given a name for them, its outputs. None if the file is a video."""
    segmenter = options.spec.segmenter
    is_drawn = output_name and (options.overlays or options.explain)
    try:
        require_file(path)
        if is_video(path):
            return None
        # First, so that a file which changes meanwhile is segmented again by the next run.
        file_checksum = checksum(path) if output_name else None
        reduced = read_reduced(path)
        to_draw_on = read_grey(path) if is_drawn and reduced.step > 1 else reduced.grey
    except (InvalidImage, OSError) as error:
        return ImageResult([unreadable_row(path, error)])
    eyes = segmenter.all_in(reduced)
    rows = _rows_of_image(str(path), eyes, options.scale)
    if output_name is None:
        return ImageResult(rows)
    rows, masks = _with_masks(rows, eyes, reduced, output_name, file_checksum)
    drawings = _drawings(to_draw_on, eyes, output_name, options)
    return ImageResult(rows, masks | drawings, file_checksum)


def unreadable_row(path: Path, error: InvalidImage | OSError) -> Row:
    return empty_row(str(path), "unreadable", message_of(error, path))


def _rows_of_image(file: str, eyes: list[Eye], scale: Scale) -> list[Row]:
    if not eyes:
        return [empty_row(file, "no_eye", str(eye_not_found(file)))]
    return [eye_row(file, number, eye, scale) for number, eye in enumerate(eyes)]


def _with_masks(
    rows: list[Row], eyes: list[Eye], image: ReducedImage, name: str, file_checksum: int | None
) -> tuple[list[Row], dict[str, bytes]]:
    """The rows with their thumbnails and their masks' paths, and the mask files under those."""
    if not eyes:
        return [rows[0]._replace(thumbnail=thumbnail(image))], {}
    completed = []
    masks = {}
    for number, eye in enumerate(eyes):
        labels = eye.masks.labels()
        path = layout.mask(name, number)
        masks[path] = eye.to_png(labels, **{layout.SOURCE_CHECKSUM_FIELD: str(file_checksum)})
        row = rows[number]._replace(mask=path, thumbnail=thumbnail(image, (eye, labels)))
        completed.append(row)
    return completed, masks


def _drawings(grey: Grey, eyes: list[Eye], name: str, options: RunOptions) -> dict[str, bytes]:
    """The overlay and the stages, if they were asked for."""
    files = {}
    if options.overlays and eyes:
        files[layout.overlay(name)] = picture_bytes(overlay(grey, *eyes), ".jpg")
    if options.explain:
        from iriskit.visualization.boundary_stages import draw_stages  # it imports Numba

        stages = draw_stages(grey, options.spec.segmenter)
        files[layout.stages(name)] = picture_bytes(stages, ".jpg")
    return files
