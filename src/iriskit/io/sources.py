"""The three forms that a file comes in: a path, its bytes, and an open binary file."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeAlias, TypeGuard, TypeVar

from iriskit.errors import InvalidImage

MAX_BYTES = 1 << 30  # held in memory; 120 megapixels of raw 16-bit RGBA fit
BYTES_LIMIT = f"the limit is {MAX_BYTES >> 30} GiB."  # the end of a message
_BLOCK_BYTES = 1 << 20  # read at a time


class OpenFile(Protocol):
    """Anything that bytes can be read from, such as an upload or a member of an archive."""

    def read(self, size: int, /) -> bytes: ...


FileSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | OpenFile
Other = TypeVar("Other")


class _Content(bytes):
    """What was read from an open file, which keeps that file's name for messages."""

    name: str


def is_open_file(source: object) -> TypeGuard[OpenFile]:
    return hasattr(source, "read") and not isinstance(source, os.PathLike)


def is_file_source(source: object) -> TypeGuard[FileSource]:
    is_path = isinstance(source, str | os.PathLike)
    return is_path or isinstance(source, bytes | bytearray | memoryview) or is_open_file(source)


def name_of(source: object, otherwise: str) -> str:
    """What to call an input in a message, if it has a name."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)  # a number, for a file made from a descriptor
    return name if name and isinstance(name, str) else otherwise


def rereadable(source: Other) -> Other | bytes:
    """The same input in a form that can be read twice: an open file becomes its bytes."""
    return _read_rest(source) if is_open_file(source) else source


@contextmanager
def opened(source: FileSource) -> Iterator[BinaryIO]:
    """The input as a file of our own, which can seek and starts at 0."""
    if isinstance(source, bytes | bytearray | memoryview):
        yield io.BytesIO(source)
    elif isinstance(source, str | os.PathLike):
        if Path(source).is_dir():
            raise InvalidImage(f"{os.fspath(source)} is a folder, not an image.")
        with Path(source).open("rb") as file:
            if not file.seekable():
                raise InvalidImage(f"{os.fspath(source)} is a pipe. Open it, and pass the file.")
            yield file
    else:  # decoders rewind a file, and go by its descriptor, which may be that of an archive
        yield io.BytesIO(_read_rest(source))


def first_bytes(source: FileSource, count: int) -> bytes:
    """How an input starts. An open file that cannot seek must be made `rereadable` first."""
    if not is_open_file(source):
        with opened(source) as file:
            return file.read(count)
    if not _can_seek(source):
        raise TypeError(f"{name_of(source, 'The file')} can be read only once. Pass its bytes.")
    with _borrowed(source):
        return source.read(count)


def _read_rest(file: OpenFile) -> bytes:
    name = name_of(file, "the file")
    rest = bytearray()
    with _borrowed(file):
        while block := file.read(_BLOCK_BYTES):  # a pipe or a socket may give less at a time
            rest += block
            if len(rest) > MAX_BYTES:
                raise InvalidImage(f"{name} is too large to read as an open file; {BYTES_LIMIT}")
    if not rest:
        raise InvalidImage(f"{name} is empty, or is at its end already. Rewind it with seek(0).")
    content = _Content(rest)
    content.name = name
    return content


@contextmanager
def _borrowed(file: Any) -> Iterator[None]:
    """Refuse a file that gives text. One that can seek is put back where it stood."""
    if isinstance(file.read(0), str):
        name = name_of(file, "The file")
        raise TypeError(f'{name} is open in text mode. Open it in binary mode, with "rb".')
    position = file.tell() if _can_seek(file) else None
    try:
        yield
    finally:
        if position is not None:
            file.seek(position)


def _can_seek(file: Any) -> bool:
    try:
        return bool(file.seekable())
    except AttributeError:  # also raised from within, by a member of a streamed tar archive
        return False
