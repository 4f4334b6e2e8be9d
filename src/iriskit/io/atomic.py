"""Write a file so that it is either whole or not there.

It is written as a draft, a temporary file in the same folder, which then takes its name.
"""

import errno
import functools
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)  # no room on the disk, or in the user's quota
_HIDDEN = "." + "[0-9a-f]" * 32  # a glob for how `_hidden_name` starts
DRAFTS = f"{_HIDDEN}*.part"  # the names of those that a killed process leaves behind
_LOCK = ".lock.part"  # ends the name of an empty file that a private draft's writer holds
_OWNER_ONLY = 0o600  # a file mode: read and write
_OPEN_FILES = Path("/proc/self/fd")  # gives a file without a name a path; see O_TMPFILE in open(2)


@contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[Path]:
    """A hidden path to write to, which takes the place of `path` if the block succeeds.

    A `private` file can be read by its owner alone. Its draft must be written in place, and by this
    process. Where the system allows, the draft has no name, so that a kill leaves nothing.
    """
    path = Path(path)
    draft = None
    with explaining_full_disk(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            new_draft = _private_draft if private else _named_draft
            with new_draft(path) as draft:
                yield draft
        except OSError as error:
            # A draft's name would mean nothing to the user, and a failed write names no file.
            names_a_draft = error.filename == str(draft) or Path(str(error.filename)).match(DRAFTS)
            if error.strerror and (names_a_draft or not error.filename):
                error.filename = str(path)
            raise


def write_whole(path: str | os.PathLike[str], content: bytes, *, private: bool = False) -> None:
    """As `Path.write_bytes`, through `replacing`."""
    with replacing(path, private=private) as draft:
        draft.write_bytes(content)


def clear_stale_drafts(folder: Path) -> None:
    """Delete the private drafts of writers that were killed. Those still being written stay."""
    for lock in folder.glob(_HIDDEN + _LOCK):
        with suppress(OSError):  # its writer is alive, has just finished, or is another user
            draft = lock.with_name(lock.name.replace(_LOCK, ".part"))
            if sys.platform == "win32":
                lock.unlink()  # Windows refuses while the writer has it open
                draft.unlink()
            else:
                with lock.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    draft.unlink(missing_ok=True)
                    lock.unlink()


def full_disk(path: Path, code: int = errno.ENOSPC) -> OSError:
    """The error for a file that there is no room to write."""
    advice = f"The disk that holds {path.absolute().parent} is full. Make room, and try again"
    return OSError(code, f"{os.strerror(code)}. {advice}", str(path))


@contextmanager
def explaining_full_disk(path: Path) -> Iterator[None]:
    """Give the error of a full disk its advice."""
    try:
        yield
    except OSError as error:
        if error.errno in DISK_FULL:
            raise full_disk(path, error.errno) from error
        raise


# Listing a folder for each file that is written to it would take quadratic time.
_clear_stale_drafts_once = functools.lru_cache(clear_stale_drafts)


def _private_draft(path: Path) -> AbstractContextManager[Path]:
    _clear_stale_drafts_once(path.absolute().parent)
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):  # not every file system has such files
            descriptor = os.open(path.parent, os.O_TMPFILE | os.O_RDWR, _OWNER_ONLY)
            return _unnamed_draft(path, descriptor)
    return _named_private_draft(path)


@contextmanager
def _unnamed_draft(path: Path, descriptor: int) -> Iterator[Path]:
    draft = _OPEN_FILES / str(descriptor)
    # The path is absolute, so src_dir_fd only makes Python call linkat, which follows the symlink.
    link_as = functools.partial(os.link, draft, src_dir_fd=descriptor)
    try:
        yield draft
        try:
            link_as(path)
        except FileExistsError:  # only a file that has a name can replace another
            with _locked_name(path) as name, _named_draft(path, name):
                link_as(name)
    finally:
        os.close(descriptor)


@contextmanager
def _named_private_draft(path: Path) -> Iterator[Path]:
    with _locked_name(path) as name, _named_draft(path, name) as draft:
        draft.touch(_OWNER_ONLY, exist_ok=False)
        yield draft


@contextmanager
def _named_draft(path: Path, name: Path | None = None) -> Iterator[Path]:
    draft = name or _hidden_name(path)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _locked_name(path: Path) -> Iterator[Path]:
    """A name for a draft, which `clear_stale_drafts` spares for as long as this process lives."""
    while True:
        draft = _hidden_name(path)
        lock = draft.with_suffix(_LOCK)
        descriptor = os.open(lock, os.O_CREAT | os.O_EXCL | os.O_RDWR, _OWNER_ONLY)
        try:
            if sys.platform != "win32":
                with suppress(OSError):  # on a file system without locks nothing is cleared either
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
            if lock.exists():  # or else it was cleared in the instant before we held it
                yield draft
                return
        finally:
            os.close(descriptor)
            lock.unlink(missing_ok=True)


def _hidden_name(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.part")
