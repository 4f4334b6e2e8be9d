"""`OpenRun`: a folder of results as it is now, also after a later `segment`."""

import threading
from collections import OrderedDict
from collections.abc import Collection
from pathlib import Path

from iriskit.batch.reviewed import contents_among
from iriskit.decisions.decision import Content
from iriskit.decisions.store import Input, Store
from iriskit.review.catalogue import Catalogue
from iriskit.review.inputs import OpenInput
from iriskit.review.listing import MARKED, Listing

_MOST_OPEN = 6  # inputs: the one that is shown, and those that the page fetches ahead


class OpenRun:
    def __init__(self, results: Path) -> None:
        self.folder = results
        self.store = Store(results)
        self._lock = threading.RLock()
        self._open: OrderedDict[str, OpenInput] = OrderedDict()
        self._load()

    def listing(self) -> Listing:
        with self._lock:
            self._refresh()
            return self._listing

    def open(self, file: str) -> OpenInput:
        with self._lock:
            self._refresh()
            if file not in self._open:
                self._open[file] = OpenInput(self._catalogue, file)
            self._open.move_to_end(file)
            if len(self._open) > _MOST_OPEN:
                self._open.popitem(last=False)[1].close()
            return self._open[file]

    def decisions(self) -> dict[tuple[str, int], str]:
        """What the list says of each entry that has a decision, by its file and place."""
        inputs = {source.content: source for source in self.store.inputs()}
        verdicts = self.store.verdicts()
        found: dict[tuple[str, int], str] = {}
        for file, content in self._files_with(inputs).items():
            by_place = {0: MARKED} if inputs[content].is_video else verdicts.get(content, {})
            found.update({(file, place): verdict for place, verdict in by_place.items()})
        return found

    def prune(self) -> list[Input]:
        """Erase the decisions that no input of the run has, and say whose they were."""
        decided = self.store.inputs()
        if self.store.path.exists():
            unused = {source.content for source in self.unused}
            self.store.keep_only({source.content for source in decided} - unused)
        return self.unused

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()

    def _files_with(self, wanted: Collection[Content]) -> dict[str, Content]:
        """Each content is looked for once, since that asks the disk about all files of its name."""
        with self._lock:
            new = set(wanted) - self._looked_for
            self._contents |= contents_among(self._catalogue.sources, new)
            self._looked_for |= new
            return {file: content for file, content in self._contents.items() if content in wanted}

    def _refresh(self) -> None:
        if self._catalogue.is_outdated():
            self._load()

    def _load(self) -> None:
        self._catalogue = Catalogue(self.folder)
        self._listing = Listing(self._catalogue)
        self._looked_for: set[Content] = set()
        self._contents: dict[str, Content] = {}  # by file
        self.close()
        self._follow_moves()

    def _follow_moves(self) -> None:
        """Training finds an input by the path in the store, so that is kept up to date."""
        decided = {source.content: source for source in self.store.inputs()}
        sources = self._catalogue.sources
        paths = {one: sources[file].path for file, one in self._files_with(decided).items()}
        self.unused = [source for content, source in decided.items() if content not in paths]
        moved = [
            decided[content]._replace(path=path)
            for content, path in paths.items()
            if path != decided[content].path and path.exists()
        ]
        if moved:
            self.store.note_moved(moved)
