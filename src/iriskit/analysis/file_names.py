"""Find the recording that a user means by a name."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PureWindowsPath

from iriskit.errors import InvalidFile
from iriskit.io.names import folded_file_name


def parts_of(file: str) -> tuple[str, ...]:
    """With either slash, since a table may come from another system."""
    return PureWindowsPath(file).parts


class FileNames:
    """A recording answers to its path and to each end of it, with or without the suffix."""

    def __init__(self, files: Iterable[str | None]) -> None:
        self._files: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        for file in filter(None, files):
            parts = parts_of(folded_file_name(file))
            bare_parts = (*parts[:-1], PureWindowsPath(*parts).stem)
            ends = {whole[start:] for whole in (parts, bare_parts) for start in range(len(parts))}
            for end in ends:
                self._files[end].append(file)

    def find(self, name: str, where: str) -> str:
        files = self._files.get(parts_of(folded_file_name(name)), [])
        if name in files:
            return name
        if not files:
            raise InvalidFile(
                f"{where}: no recording is called {name!r}. Name it as the column `file` of the "
                "results does."
            )
        if len(files) > 1:
            raise InvalidFile(
                f"{where}: {name!r} could be {files[0]} or {files[1]}. Give more of its path."
            )
        return files[0]
