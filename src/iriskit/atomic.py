"""Write a file so that it is either whole or not there."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFTS = f".{'[0-9a-f]' * 32}.part"  # the names of those that a killed process leaves behind


@contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[Path]:
    """A hidden path to write to, which takes the place of `path` if the block succeeds.

    A `private` file can be read by its owner alone.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if private:
            draft.touch(0o600)
        yield draft
        draft.replace(path)
    except OSError as error:
        # The draft's name would mean nothing to the user, and a full disk names no file.
        if error.filename == str(draft) or (error.strerror and not error.filename):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: str | os.PathLike[str], content: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as draft:
        draft.write_bytes(content)
