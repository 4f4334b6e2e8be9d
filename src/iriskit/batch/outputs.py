"""Tell the outputs that we wrote from those that their user has changed since."""

import os
import zlib
from pathlib import Path

from iriskit.batch import layout
from iriskit.batch.journal import Journal
from iriskit.io.atomic import write_whole
from iriskit.io.files import checksum


class Outputs:
    """The masks, overlays, stages and traces in a folder. A `name` stands for one input's."""

    def __init__(self, journal: Journal, folder: Path, *, overwrite: bool) -> None:
        self.folder = folder
        self._journal = journal
        self._overwrite = overwrite

    def existing(self, name: str) -> list[str]:
        """The paths of those that are there. The first eye's mask comes last."""
        found = layout.existing_outputs(self.folder, name)
        # The search ends at the first eye whose mask is missing, but later ones may be left.
        further = [
            path
            for path in self._journal.checksums(name)
            if path not in found and layout.name_of(path) == name
        ]
        return [path for path in further if os.path.lexists(self.folder / path)] + found

    def is_protected(self, name: str, path: str) -> bool:
        """Whether there is a file that must stay, since it is not known to be as we wrote it."""
        file = self.folder / path
        if self._overwrite or not os.path.lexists(file):
            return False
        try:
            if file.stat().st_size == 0:  # a power cut can leave a file empty
                return False
            return checksum(file) != self._journal.checksums(name).get(path)
        except OSError:
            return True

    def write(self, name: str, path: str, content: bytes) -> None:
        """Write an output, unless a protected one is in its place."""
        if not self.is_protected(name, path):
            write_whole(self.folder / path, content, private=layout.shows_iris(path))
        self._journal.note_checksum(name, path, zlib.crc32(content))
