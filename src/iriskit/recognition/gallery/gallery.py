"""`Gallery`: people's templates in one SQLite file."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from iriskit.errors import AlreadyEnrolled, IriskitError, UnfitImage, UnknownName
from iriskit.io.atomic import explaining_full_disk
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.fitness import faults_of
from iriskit.recognition.fusion import Probes
from iriskit.recognition.gallery.database import Database
from iriskit.recognition.gallery.duplicates import MOST_PAIRS, Duplicate, Progress, find_duplicates
from iriskit.recognition.gallery.export import read_entries, write_entries
from iriskit.recognition.gallery.loaded import Loaded
from iriskit.recognition.gallery.mixed import is_mixed
from iriskit.recognition.gallery.names import checked_name, key_of, name_of
from iriskit.recognition.gallery.opening import lay_out_if_blank, require_file, storage_of
from iriskit.recognition.gallery.rows import Entry
from iriskit.recognition.gallery.search import search
from iriskit.recognition.gallery.spool import spooled
from iriskit.recognition.gallery.storage import Storage
from iriskit.recognition.matching import Match, shared_encoder
from iriskit.recognition.template import Template
from iriskit.recognition.threshold import FALSE_MATCH_RATE, match_threshold, require_rate


class Gallery:
    """Templates under names, and no images. Threads and processes may use one at once.

    A missing file is made, readable by its owner alone, unless `create` is false. It keeps the
    `encoder` that it was made with, and refuses another. A stranger is taken for anyone at about
    `false_match_rate` a search, however large the gallery is.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        false_match_rate: float = FALSE_MATCH_RATE,
        create: bool = True,
        encoder: str | None = None,
    ) -> None:
        encoder_if_new = DEFAULT_ENCODER if encoder is None else encoder
        load_encoder(encoder_if_new)  # an unknown one is refused before a file is made
        require_rate(false_match_rate)
        self.path = Path(path)
        self.false_match_rate = false_match_rate
        require_file(self.path, create=create)
        self._folder = self.path.absolute().parent
        self._in_memory: Loaded | None = None
        self._database = Database(self.path)
        try:
            lay_out_if_blank(self._database, self.path, encoder_if_new)
            with self._storage() as stored:
                self.encoder = load_encoder(stored.facts.encoder).name
            if encoder not in (None, self.encoder):
                raise IriskitError(
                    f"{self.path} holds templates of the encoder {self.encoder}, not of {encoder}. "
                    f"A gallery keeps its encoder: use {self.encoder}, or another gallery."
                )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()
        self._in_memory = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __len__(self) -> int:
        """The number of templates."""
        with self._storage() as stored:
            return stored.count()

    def names(self) -> dict[str, int]:
        """Everyone who is enrolled, with the number of their templates."""
        with self._storage() as stored:
            counts = Counter(row.name for row in stored.rows())
        return {name_of(key): counts[key] for key in sorted(counts)}

    def templates_of(self, name: str) -> list[Template]:
        """Those under a name. Empty if nobody is enrolled by it."""
        key = key_of(name)
        with self._storage() as stored:
            return [row.template(self.encoder) for row in stored.rows_of(key)]

    def enroll(self, name: str, template: Template) -> bool:
        """Add a template, and tell whether it was new. It is on the disk when this returns.

        Raises `UnfitImage` for one that is useless for matching. Warns with `AlreadyEnrolled` if
        the eye matches someone else.
        """
        own_name = name_of(key_of(checked_name(name)))
        self._check(template)
        if faults := faults_of(template):
            raise UnfitImage(
                f"The template for {name!r} is useless for matching: {'; '.join(faults)}."
            )
        if others := [match.name for match in self.identify(template) if match.name != own_name]:
            names = ", ".join(map(repr, others))
            warnings.warn(
                f"This eye is already enrolled as {names}.", AlreadyEnrolled, stacklevel=2
            )
        return self.add([(name, template)]) > 0

    def add(self, entries: Iterable[tuple[str, Template]]) -> int:
        """Enrol many names and templates, all or none, without the checks of `enroll`.

        Returns how many were new: a name does not get the very same bits twice.
        """
        return self._add((checked_name(name), template) for name, template in entries)

    def verify(self, name: str, template: Template | Iterable[Template]) -> Match:
        """How one template, or several of one person, compare with a name's. See `is_match`."""
        templates = self._checked_probes(template)
        own = self.templates_of(name)
        if not own:
            raise self._unknown(name)
        return Probes(templates, len(own), self.false_match_rate).match(own, name)

    def identify(self, template: Template | Iterable[Template]) -> list[Match]:
        """Everyone who matches, best first. Empty for a stranger.

        Several templates of one person, such as of both eyes, are one search. Two weak eyes add
        up, and one good eye is enough.
        """
        templates = self._checked_probes(template)
        loaded = self._loaded()
        if not len(loaded):
            return []
        return search(loaded, Probes(templates, len(loaded), self.false_match_rate))

    def duplicates(
        self, progress: Progress | None = None, *, names: Iterable[str] | None = None
    ) -> list[Duplicate]:
        """(name, other name, match) for each two names that share an eye, best first.

        With `names`, only the pairs that involve one of them are sought, and it comes first.
        `progress(done, total)` is told of the pairs of templates that have been compared.
        """
        loaded = self._loaded()
        if not (chosen := self._places(loaded, names)):
            return []
        rate_of_comparison = self.false_match_rate / len(loaded)
        threshold = match_threshold(load_encoder(self.encoder), rate_of_comparison)
        found = find_duplicates(loaded, chosen, threshold, progress)
        if not found.is_complete:
            warnings.warn(
                f"Over {MOST_PAIRS:,} pairs of names share an eye. The best of them are listed, "
                "and each name's best. Remove some of those names, and search again.",
                AlreadyEnrolled,
                stacklevel=2,
            )
        return found.pairs

    def mixed_names(self, names: Iterable[str] | None = None) -> list[str]:
        """The names, of all or of those given, that plainly hold more than one person.

        Such a name has more than two eyes, or two different eyes of one stated side.
        """
        loaded = self._loaded()
        people = loaded.by_name(self._places(loaded, names))
        return sorted(name_of(key) for key, templates in people if is_mixed(templates))

    def remove(self, name: str) -> int:
        """Erase a person's name and templates from the file. Returns how many there were."""
        key = key_of(name)
        with self._storage(write=True) as stored:
            if count := stored.remove(key):
                self._in_memory = None
        # Only after the commit: a migration erases what is left of someone who was removed before.
        if not count:
            raise self._unknown(name)
        return count

    def export(self, path: str | os.PathLike[str]) -> int:
        """Write every name and template to a new file of JSON lines. Returns how many."""
        with self._storage() as stored:
            entries = ((name_of(row.name), row.template(self.encoder)) for row in stored.rows())
            return write_entries(Path(path), entries)

    def import_from(self, path: str | os.PathLike[str]) -> int:
        """`add` all that `export` wrote."""
        return self._add(read_entries(Path(path)))

    def _add(self, pairs: Iterable[tuple[str, Template]]) -> int:
        entries = (self._entry(name, template) for name, template in pairs)
        # The entries are gathered first: what yields them may be slow, or may fork, and must do
        # neither while the file is locked.
        with (
            explaining_full_disk(self.path),
            spooled(entries, self._folder) as gathered,
            self._storage(write=True) as stored,
        ):
            return stored.add(gathered)

    def _entry(self, name: str, template: Template) -> Entry:
        self._check(template)
        return Entry.of(key_of(name), template)

    def _loaded(self) -> Loaded:
        """All names and templates, reading only what is new where that will do."""
        with self._storage() as stored:
            if self._in_memory is None or self._in_memory.removals != stored.facts.removals:
                self._in_memory = Loaded(self.encoder, stored.facts.removals)
            self._in_memory = self._in_memory.refreshed(stored)
            return self._in_memory

    def _places(self, loaded: Loaded, names: Iterable[str] | None) -> list[int]:
        """Those of the templates under some names, or else of all."""
        if names is None:
            return list(range(len(loaded)))
        if isinstance(names, str):
            names = [names]
        keys = {key_of(name) for name in names}
        places = loaded.places_of(keys)
        if missing := keys - {loaded.key_at(place) for place in places}:
            raise self._unknown(name_of(min(missing)))
        return places

    def _checked_probes(self, given: Template | Iterable[Template]) -> list[Template]:
        # A picture's path or bytes is one wrong argument, not a run of them.
        if isinstance(given, Iterable) and not isinstance(given, str | bytes):
            templates = list(given)
        else:
            templates = [given]
        if not templates:
            raise ValueError("There is no template to search with. Pass one, or one of each eye.")
        for template in templates:
            self._check(template)
        return templates

    def _check(self, template: Template) -> None:
        if (encoder := shared_encoder([template]).name) != self.encoder:
            raise IriskitError(
                f"{self.path} holds templates of the encoder {self.encoder}, not of {encoder}. "
                "Pass encoder=gallery.encoder to encode."
            )

    def _unknown(self, name: str) -> UnknownName:
        return UnknownName(f"Nobody is enrolled as {name!r} in {self.path}.")

    @contextmanager
    def _storage(self, *, write: bool = False) -> Iterator[Storage]:
        with self._database.transaction(write=write) as connection:
            yield storage_of(connection, self.path, write=write)
