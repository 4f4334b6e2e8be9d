"""The formats that results can be exported in."""

from collections.abc import Callable, Iterator
from pathlib import Path

from iriskit.batch import layout
from iriskit.export.coco import write_coco
from iriskit.export.osiris import write_osiris
from iriskit.export.results import Result, missing_image
from iriskit.export.unwrapped import write_unwrapped
from iriskit.io.atomic import write_whole
from iriskit.io.files import require_empty

# Each format's writer. A new one also needs its name in the command's `Format`.
_WRITERS: dict[str, Callable[[list[Result], Path], Iterator[str | None]]] = {
    "coco": write_coco,
    "osiris": write_osiris,
    "unwrapped": write_unwrapped,
}


def write_export(kind: str, results: list[Result], out: Path) -> Iterator[str | None]:
    """Fill an empty folder. Yields None for each image, or else why it was left out."""
    require_empty(out)
    needs_images = kind != "osiris"
    if needs_images and not any(result.image.exists() for result in results):
        raise missing_image(results[0].image)
    write_whole(out / layout.EXPORT_MARKER, b"")
    return _WRITERS[kind](results, out)
