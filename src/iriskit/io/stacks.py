"""Image files that hold a recording: TIFF stacks, and animated GIF, PNG and WebP."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageSequence

from iriskit.errors import InvalidImage
from iriskit.io.decoders import decoding, open_tiff, open_with_pillow, pillow_to_grey, signature
from iriskit.io.pixels import Grey, check_size

# How a GIF, a PNG and a WebP start. Not JPEG or HEIC: a phone's further pictures in those are
# depth maps and previews.
_ANIMATION_SIGNATURES = (b"GIF8", b"\x89PNG", b"RIFF")


def is_stack(path: Path) -> bool:
    """Whether an image file has several frames."""
    name = str(path)
    with path.open("rb") as file:
        may_be_animated = signature(file) in _ANIMATION_SIGNATURES
        with decoding(name):
            if tiff := open_tiff(file, name):
                return tiff.has_several_frames()
        if not may_be_animated:
            return False
        try:
            with decoding(name):
                picture = open_with_pillow(file, name)
                return bool(getattr(picture, "is_animated", False))
        except InvalidImage:  # an AVI starts as a WebP does
            return False


def read_stack(path: Path) -> Iterator[tuple[float | None, Grey, float]]:
    """Each frame's time in seconds, its pixels, and about what share of the file lies before it."""
    name = str(path)
    size = path.stat().st_size
    with path.open("rb") as file, decoding(name):
        if tiff := open_tiff(file, name):
            for grey in tiff.frames():
                yield None, grey, file.tell() / size
        else:
            for time, grey in _animation_frames(open_with_pillow(file, name), name):
                yield time, grey, file.tell() / size


def _animation_frames(animation: Image.Image, name: str) -> Iterator[tuple[float | None, Grey]]:
    milliseconds = 0.0
    for picture in ImageSequence.Iterator(animation):
        if picture.tell() == 0 and picture.info.get("default_image"):
            continue  # what an animated PNG shows in programs that cannot play it
        check_size(picture.width, picture.height, name)
        grey = pillow_to_grey(picture, name)
        duration = picture.info.get("duration") or 0  # a WebP's is known once it is decoded
        is_timed = milliseconds > 0 or duration > 0
        time = milliseconds / 1000 if is_timed else None
        yield time, grey
        milliseconds += duration
