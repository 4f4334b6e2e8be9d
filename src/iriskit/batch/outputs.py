"""Tell the outputs that we wrote from those that their user has changed since."""

import os
import zlib
from pathlib import Path

from iriskit.batch import layout
from iriskit.batch.progress.outputs import OutputRecords
from iriskit.io.atomic import write_whole
from iriskit.io.files import checksum


class Outputs:
    """The masks, overlays, stages and traces in a folder. A `name` stands for one input's."""

    def __init__(self, records: OutputRecords, folder: Path, *, overwrite: bool) -> None:
        self.folder = folder
        self.overwrite = overwrite
        self._records = records

    def existing(self, name: str) -> list[str]:
        """The paths of those that are there. The first eye's mask comes last."""
        found = layout.existing_outputs(self.folder, name)
        # The search ends at the first eye whose mask is missing, but later ones may be left.
        later_masks = []
        for path in self._records.checksums(name):
            is_overlooked = path not in found and layout.name_of_mask(path) == name
            if is_overlooked and os.path.lexists(self.folder / path):
                later_masks.append(path)
        return later_masks + found

    def is_protected(self, name: str, path: str) -> bool:
        """Whether there is a file that must stay, since it is not known to be as we wrote it."""
        file = self.folder / path
        if self.overwrite or not os.path.lexists(file):
            return False
        try:
            if file.stat().st_size == 0:  # a power cut can leave a file empty
                return False
            return checksum(file) != self._records.checksums(name).get(path)
        except OSError:
            return True

    def write(self, name: str, path: str, content: bytes) -> None:
        """Write an output, unless a protected one is in its place."""
        if not self.is_protected(name, path):
            write_whole(self.folder / path, content, private=layout.shows_iris(path))
        self._records.note_checksum(name, path, zlib.crc32(content))
