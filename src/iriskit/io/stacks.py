"""Image files that hold a recording: TIFF stacks, and animated GIF, PNG and WebP."""

from collections.abc import Iterator
from pathlib import Path

from PIL import ImageSequence

from iriskit.errors import InvalidImage
from iriskit.io.image import decoding, grey_of, open_picture, open_tiff
from iriskit.io.pixels import Grey, check_size

# Not JPEG or HEIC: a phone's further pictures in those are depth maps and previews.
_MAY_BE_ANIMATED = (b"GIF8", b"\x89PNG", b"RIFF")


def is_stack(path: Path) -> bool:
    """Whether an image file has several frames."""
    name = str(path)
    with path.open("rb") as file:
        start = file.read(4)
        file.seek(0)
        with decoding(name):
            if tiff := open_tiff(file, name):
                return tiff.has_several_frames()
        if start not in _MAY_BE_ANIMATED:
            return False
        try:
            with decoding(name):
                return bool(getattr(open_picture(file, name), "is_animated", False))
        except InvalidImage:  # an AVI starts as a WebP does
            return False


def read_stack(path: Path) -> Iterator[tuple[float | None, Grey, float]]:
    """Each frame's time in seconds, its pixels, and about what share of the file lies before it."""
    name = str(path)
    size = path.stat().st_size
    with path.open("rb") as file, decoding(name):
        if tiff := open_tiff(file, name):
            yield from ((None, grey, progress) for grey, progress in tiff.greys())
            return
        milliseconds = 0.0
        for picture in ImageSequence.Iterator(open_picture(file, name)):
            if picture.tell() == 0 and picture.info.get("default_image"):
                continue  # what an animated PNG shows in programs that cannot play it
            check_size(*picture.size, name)
            grey = grey_of(picture, name)
            duration = picture.info.get("duration") or 0  # a WebP's is known once it is decoded
            is_timed = milliseconds > 0 or duration > 0
            yield milliseconds / 1000 if is_timed else None, grey, file.tell() / size
            milliseconds += duration
