"""How `iriskit gallery duplicates` and `iriskit enroll` show a search for duplicates."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from iriskit.cli.console import progress_bar, say
from iriskit.errors import AlreadyEnrolled
from iriskit.recognition.gallery.duplicates import Progress


@contextmanager
def warnings_as_messages(prefix: str = "") -> Iterator[None]:
    """Say a gallery's warnings plainly, without Python's file and line."""
    with warnings.catch_warnings(record=True, action="always", category=AlreadyEnrolled) as seen:
        yield
    for warning in seen:
        say(f"Warning: {prefix}{warning.message}")


@contextmanager
def watching_duplicates() -> Iterator[Progress]:
    """A `progress` for `Gallery.duplicates` that moves a bar."""
    with warnings_as_messages(), progress_bar() as bar:
        task = bar.add_task("Seeking duplicates", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
