"""`OpenInput`: the pixels and rows of one input, for as long as it is what was segmented."""

import threading
import time
from functools import cached_property

from iriskit.batch.reviewed import content_of
from iriskit.decisions.store import Input
from iriskit.errors import InvalidFile, InvalidImage, IriskitError
from iriskit.io.colour import read_rgb
from iriskit.io.fingerprints import stamp_of
from iriskit.io.image import images_in
from iriskit.review.catalogue import VIDEO, Catalogue
from iriskit.review.frames import Frames, Pixels
from iriskit.review.trace import Trace

# Checking a sequence asks the disk about each frame. So a check holds for this many times as long
# as it took, which for one file is no time at all.
_CHECK_HOLDS = 20
_QUICK_CHECK = 0.01  # seconds; such a one is made every time


class NotInRun(IriskitError):
    """A request names something that the run does not have."""


class OpenInput:
    """Only the progress file says where an input lies. `results.csv` cannot name another file."""

    def __init__(self, catalogue: Catalogue, file: str) -> None:
        first = catalogue.entries.get((file, 0))
        if first is None or file not in catalogue.sources:
            raise NotInRun(f"{file} is no input of this run.")
        self._catalogue = catalogue
        self._first = first
        self._source = catalogue.sources[file]
        self._lock = threading.RLock()
        self._checked_until = 0.0
        self._frames: Frames | None = None
        self._last_read: dict[int, Pixels] = {}  # at most one, by its place
        if first.status == "unreadable" and not self._source.frames:
            reason = catalogue.cells(first.ranges)[0].get("message")
            raise InvalidImage(reason or f"{file} cannot be read.")
        self.require_unchanged()
        content = content_of(self._source)
        if content is None:
            raise self._changed()
        self.input = Input(content, self._source.path, is_video=first.status == VIDEO)

    def require_unchanged(self) -> None:
        start = time.monotonic()
        if start < self._checked_until:
            return
        if not self._source.path.exists():
            raise InvalidFile(
                f"{self._source.path} has moved or was deleted. Put it back, or segment it where "
                "it lies now."
            )
        stamp = stamp_of(self._source.path)
        seconds = time.monotonic() - start
        if stamp != self._source.stamp:
            if self._source.has_changed():
                raise self._changed()
            self._source = self._source._replace(stamp=stamp)  # so that a copy is read only once
        if seconds > _QUICK_CHECK:
            self._checked_until = time.monotonic() + _CHECK_HOLDS * seconds

    @property
    def trace(self) -> Trace:
        if not self.input.is_video:
            raise NotInRun(f"{self._first.file} is no video.")
        with self._lock:
            return self._trace

    def rows(self, place: int) -> list[dict[str, str]]:
        self._require_place(place)
        if self.input.is_video:
            return self._catalogue.cells(self.trace.ranges_of(place))
        return self._catalogue.cells(self._catalogue.entries[self._first.file, place].ranges)

    def pixels(self, place: int) -> Pixels:
        self._require_place(place)
        with self._lock:
            try:
                pixels = self._last_read[place] if place in self._last_read else self._read(place)
            finally:  # afterwards, it also covers a change meanwhile, and explains a failure
                self.require_unchanged()
            self._last_read = {place: pixels}
            return pixels

    def close(self) -> None:
        with self._lock:
            if self._frames:
                self._frames.close()

    @cached_property
    def _trace(self) -> Trace:
        return Trace(self._catalogue, self._first, self._source.frames)

    def _read(self, place: int) -> Pixels:
        path = self._source.path
        if self.input.is_video:
            if self._frames is None:
                self._frames = Frames(path, self._source.frames, is_damaged=self.trace.is_damaged)
            return self._frames.read(place)
        images = images_in(path)
        if place >= len(images):
            raise self._catalogue.unusable()
        return read_rgb(images[place])

    def _require_place(self, place: int) -> None:
        if self.input.is_video:
            exists = place < self._source.frames
        else:
            exists = (self._first.file, place) in self._catalogue.entries
        if not exists:
            raise NotInRun(f"{self._first.file} has no picture {place}.")

    def _changed(self) -> InvalidFile:
        return InvalidFile(
            f"{self._source.path} has changed since it was segmented, so its results are not "
            "shown. Run `iriskit segment` again."
        )
