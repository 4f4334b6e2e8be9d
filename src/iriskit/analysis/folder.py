"""The folder of an analysis: it holds the files of one run, and never loses a user's."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from iriskit.errors import InvalidFile, require_version
from iriskit.io.files import checksum
from iriskit.version import VERSION

RECORD = "parameters.json"
_FORMAT = "iriskit analysis"
_FORMAT_VERSION = 1


def replaceable_files(out: Path, overwrite: bool) -> list[Path]:
    """The files of the analysis that is there already, if they may all be deleted."""
    record = out / RECORD
    if not os.path.lexists(record):
        return []
    checksums = _recorded_checksums(record)
    if not overwrite:
        raise InvalidFile(f"{out} holds an analysis. Choose another folder, or add --overwrite.")
    # Only what a walk finds, so that no name in the record leads out of the folder.
    found = {path.relative_to(out).as_posix(): path for path in _files_in(out)}
    earlier = {name: found[name] for name in checksums if name in found}
    for name, path in earlier.items():
        if checksum(path) != checksums[name]:
            raise InvalidFile(
                f"{path} was changed after it was written. Move it away, or choose another folder."
            )
    return [*earlier.values(), record]


def _recorded_checksums(record: Path) -> dict[str, int]:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        content = json.loads(record.read_bytes())
        if content["format"] == _FORMAT:
            require_version(record, content["version"], _FORMAT_VERSION)
            return dict(content["crc32"])
    raise _in_the_way(record)


def _in_the_way(path: Path) -> InvalidFile:
    return InvalidFile(f"{path} exists, and is not from an analysis. Choose another folder.")


def _files_in(folder: Path) -> list[Path]:
    return sorted(Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


@contextmanager
def new_analysis(out: Path, record: Mapping[str, object], overwrite: bool) -> Iterator[Path]:
    """An empty folder to fill. Only if that succeeds do its files replace the earlier run's."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".iriskit-", dir=out) as temporary:
        draft = Path(temporary)
        yield draft
        names = [path.relative_to(draft).as_posix() for path in _files_in(draft)]
        content = {"format": _FORMAT, "version": _FORMAT_VERSION, "iriskit": VERSION, **record}
        content["crc32"] = {name: checksum(draft / name) for name in names}
        write_json(draft / RECORD, content)
        earlier = replaceable_files(out, overwrite)
        _require_room(out, names, set(earlier))
        for path in earlier:
            _delete(path, out)
        for name in [RECORD, *names]:  # the record first, so that it knows what a kill leaves
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(out / name)


def _require_room(out: Path, names: list[str], earlier: set[Path]) -> None:
    for name in names:
        if os.path.lexists(out / name) and out / name not in earlier:
            raise _in_the_way(out / name)
        for parent in Path(name).parents[:-1]:
            if (out / parent).is_symlink() or (out / parent).is_file():
                raise _in_the_way(out / parent)


def _delete(path: Path, out: Path) -> None:
    """With the folders that it leaves empty."""
    path.unlink()
    with suppress(OSError):  # a folder that is not empty
        for parent in path.relative_to(out).parents[:-1]:
            (out / parent).rmdir()


def write_json(path: Path, content: Mapping[str, object]) -> None:
    # `default` is for NumPy's numbers, which a caller may give as parameters.
    path.write_text(json.dumps(content, indent=2, default=float) + "\n", encoding="utf-8")
