"""Find which of a run's inputs a person has decided on."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from iriskit.batch import layout
from iriskit.batch.sources import Source, read_sources
from iriskit.decisions.decision import Content
from iriskit.decisions.store import Input, Store
from iriskit.errors import InvalidFile, InvalidImage
from iriskit.io.fingerprints import content_checksum
from iriskit.io.table_writer import as_written


class Reviewed(NamedTuple):
    store: Store
    contents: dict[str, Content]  # by `file`, as `read_table` gives it
    unused: list[Input]  # which have changed since, or are no inputs of the run

    @property
    def note(self) -> str | None:
        if not self.unused:
            return None
        count = "1 input" if len(self.unused) == 1 else f"{len(self.unused)} inputs"
        return (
            f"The decisions on {count} are not used, since the run has no file of that name and "
            f"content, such as {self.unused[0].path}."
        )


def read_reviewed(results: Path) -> Reviewed:
    store = Store(results)
    decided = store.inputs()
    if not decided:
        return Reviewed(store, {}, [])
    if not (results / layout.PROGRESS).exists():
        raise InvalidFile(
            f"{results} lacks {layout.PROGRESS}, which ties the decisions in {store.path} to its "
            "rows. Put it back, or run `iriskit segment` again with --overwrite."
        )
    contents = contents_among(read_sources(results), {source.content for source in decided})
    used = set(contents.values())
    unused = [source for source in decided if source.content not in used]
    return Reviewed(store, {file.strip(): content for file, content in contents.items()}, unused)


def contents_among(
    sources: Mapping[str, Source], wanted: Collection[Content]
) -> dict[str, Content]:
    """Those that are inputs of the run, by their `file`."""
    if not wanted:
        return {}
    # Looking up a source asks the disk, so most are passed over by their names.
    names = {_last_part(as_written(content.name)) for content in wanted}
    names |= {"", ".", ".."}  # a sequence may have been named so
    found = {file: content_of(sources[file]) for file in sources if _last_part(file) in names}
    return {file: content for file, content in found.items() if content and content in wanted}


def content_of(source: Source) -> Content | None:
    """What an input held when its rows were made, if that is known."""
    if source.checksum is not None:
        return Content(source.path.name, source.checksum)
    with suppress(InvalidImage, OSError):
        if not source.has_changed():
            return Content(source.path.name, content_checksum(source.path))
    return None


def _last_part(file: str) -> str:
    return file.replace("\\", "/").rpartition("/")[2]
