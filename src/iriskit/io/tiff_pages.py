"""Walk the pages of a TIFF: pass over previews, and notice what is missing."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import tifffile

from iriskit.io.tiff_axes import planes_under_directory

_LEADING_PAGES = 8  # that are searched for the full width; more than any writer's previews
# A page that is not marked as a preview is one only if it is this small, both in itself and beside
# the frames. Exif's thumbnails are 160 x 120, and a file manager's up to 256 pixels.
_MAX_THUMBNAIL_SIDE = 256  # pixels
_MIN_THUMBNAIL_REDUCTION = 3  # times
_MAX_PADDING = 16  # bytes after a page's pixels; writers align what follows


class Plane(NamedTuple):
    """One stored picture: a frame, or one channel of a frame."""

    page: Any  # the directory that describes it
    offset: int | None = None  # of its pixels, where it has no directory of its own


def planes(tiff: tifffile.TiffFile, declared: int) -> Iterator[Plane]:
    """Each plane of a file whose metadata promises so many. A lost end raises ValueError."""
    first = tiff.pages.first
    if declared > 1 and first.is_final and not tiff.pages.is_multipage:
        # ImageJ gives a stack over 4 GB one directory. A stack that is cut short looks alike.
        yield from _planes_in_a_row(first, declared)
        return
    full_width = _full_width(tiff)
    for page in _pages(tiff):
        if page.is_mask or _is_preview(page, full_width):
            continue
        count = planes_under_directory(page)
        if count > 1:
            yield from _planes_in_a_row(page, count)
        else:
            yield Plane(page)


def is_one_whole_page(tiff: tifffile.TiffFile) -> bool:
    """Whether a file holds one page's pixels and no more, whatever its description says.

    Pillow copies a stack's description into a frame that it saves from that stack.
    """
    if tiff.pages.is_multipage or not _ends_after_last_page(tiff):
        return False
    page = tiff.pages.first
    if not page.is_final:  # only plain pixels can follow without a directory of their own
        return True
    start = page.dataoffsets[0]
    end = page.offset if page.offset > start else tiff.filehandle.size
    return bool(end - start <= page.nbytes + _MAX_PADDING)


def _planes_in_a_row(page: Any, count: int) -> Iterator[Plane]:
    for number in range(count):
        yield Plane(page, page.dataoffsets[0] + number * page.nbytes)


def _pages(tiff: tifffile.TiffFile) -> Iterator[Any]:
    """tifffile ends a broken chain of pages without an error, and follows a loop for ever."""
    seen = set()
    for page in tiff.pages:
        if page.offset in seen:
            raise ValueError("its pages form a loop")
        seen.add(page.offset)
        yield page
    if not _ends_after_last_page(tiff):
        raise ValueError(f"the page after number {len(seen)} is missing")


def _ends_after_last_page(tiff: tifffile.TiffFile) -> bool:
    """Each directory ends in a link to the next, and the last one's is zero."""
    link_size = tiff.tiff.offsetsize
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    return tiff.filehandle.read(link_size) == bytes(link_size)


def _full_width(tiff: tifffile.TiffFile) -> int:
    widths = [tiff.pages.first.imagewidth]
    pages: Iterator[Any] = iter(tiff.pages)
    with suppress(ValueError):  # damage is raised in its turn, after the frames before it
        for page in itertools.islice(pages, 1, _LEADING_PAGES):
            widths.append(page.imagewidth)
    return max(widths)


def _is_preview(page: Any, full_width: int) -> bool:
    if page.is_reduced:  # it is marked as one
        return bool(page.imagewidth < full_width)
    is_small = max(page.imagewidth, page.imagelength) <= _MAX_THUMBNAIL_SIDE
    return bool(is_small and _MIN_THUMBNAIL_REDUCTION * page.imagewidth <= full_width)
