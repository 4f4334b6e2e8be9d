"""Enrol a folder of people, carry on where an earlier run ended, and check the names."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, tee
from typing import NamedTuple

from iriskit.batch.encode_task import EncodingOptions, Outcome, encode_files
from iriskit.batch.enrol import PersonsFile, refused_if_unfit
from iriskit.batch.enrol_progress import Done, EnrolmentProgress, Stamp, open_progress
from iriskit.recognition.gallery.duplicates import Duplicate, Progress
from iriskit.recognition.gallery.gallery import Gallery
from iriskit.recognition.gallery.names import key_of, name_of
from iriskit.recognition.refusal import Refusal
from iriskit.recognition.template import Template

# A write waits for the disk, so files are gathered. A kill costs at most this much work.
_FILES_IN_A_WRITE = 100
_SECONDS_BETWEEN_WRITES = 2


@dataclass
class Counts:
    """Of eyes. A file that shows none counts as one that was refused."""

    enrolled: int = 0
    already_enrolled: int = 0
    refused: int = 0


class Findings(NamedTuple):
    duplicates: list[Duplicate]  # one eye under two names
    mixed_names: list[str]  # two people under one name


class _Listed(NamedTuple):
    file: PersonsFile
    stamp: Stamp | None  # from before the file is read, so that a change meanwhile is noticed
    done_before: Done | None


class _Encoded(NamedTuple):
    name: str
    stamp: Stamp | None  # None if the file is to be tried again by the next run
    templates: list[Template]
    reasons: list[str]


class BulkEnrolment:
    def __init__(self, gallery: Gallery, progress: EnrolmentProgress, *, will_check: bool) -> None:
        self.counts = Counts()
        self._gallery = gallery
        self._progress = progress
        self._will_check = will_check
        self._unwritten: list[_Encoded] = []
        self._written_at = time.monotonic()
        self._unchecked: defaultdict[str, list[bytes]] = defaultdict(list)  # stamps' keys, by name

    def enrol(
        self, files: Iterable[PersonsFile], count: int, options: EncodingOptions
    ) -> Iterator[list[str]]:
        """Yields for each of about `count` files why it, or an eye of it, was refused."""
        behind, ahead = tee(self._with_earlier_results(files, options))
        tasks = (
            (listed.file.path, None if listed.done_before else listed.file.choice)
            for listed in ahead
        )
        for outcomes, listed in zip(encode_files(tasks, count, options), behind, strict=True):
            if listed.done_before:
                reasons = self._take_earlier(listed, listed.done_before)
            else:
                reasons = self._take_new(listed, outcomes)
            self.counts.refused += len(reasons)
            if self._is_time_to_write():
                self._write()
            yield reasons
        self._write()

    def check(self, progress: Progress | None = None) -> Findings:
        """Check the folder's names against the whole gallery, but for those found clean before."""
        if not self._unchecked:
            return Findings([], [])
        names = list(self._unchecked)
        duplicates = self._gallery.duplicates(progress, names=names)
        mixed_names = self._gallery.mixed_names(names)
        suspects = set(mixed_names)
        for name, other_name, _ in duplicates:
            suspects.update([name, other_name])
        clean = (keys for name, keys in self._unchecked.items() if name not in suspects)
        self._progress.note_checked(chain.from_iterable(clean))
        return Findings(duplicates, mixed_names)

    def _with_earlier_results(
        self, files: Iterable[PersonsFile], options: EncodingOptions
    ) -> Iterator[_Listed]:
        """An earlier result stands only while the gallery holds each template that it gave."""
        name = None
        enrolled: list[Template] = []
        for file in files:
            stamp = Stamp.of(file.path, file.name, file.choice, options)
            done = self._progress.recall(stamp) if stamp else None
            if stamp and done and done.templates:
                if file.name != name:  # a person's files come together
                    name = file.name
                    enrolled = self._gallery.templates_of(name)
                hashes = {stamp.hash_of_template(template.bits) for template in enrolled}
                if not hashes.issuperset(done.templates):
                    done = None
            yield _Listed(file, stamp, done)

    def _take_earlier(self, listed: _Listed, done: Done) -> list[str]:
        self.counts.already_enrolled += len(done.templates)
        if done.templates and not done.is_checked:
            self._check_later(listed.file.name, listed.stamp)
        return done.reasons

    def _take_new(self, listed: _Listed, outcomes: list[Outcome]) -> list[str]:
        stamp = listed.stamp
        templates = []
        reasons = []
        for outcome in outcomes:
            checked = refused_if_unfit(outcome, listed.file.path, self._gallery.encoder)
            if not isinstance(checked, Refusal):
                templates.append(checked.template)
                continue
            reasons.append(checked.message)
            if checked.status == "unreadable":  # the cause may pass: a disk, or a missing extra
                stamp = None
        self._unwritten.append(_Encoded(listed.file.name, stamp, templates, reasons))
        if templates:
            self._check_later(listed.file.name, stamp)
        return reasons

    def _check_later(self, name: str, stamp: Stamp | None) -> None:
        if self._will_check:
            keys = self._unchecked[name_of(key_of(name))]  # spelt as the gallery will report it
            if stamp:
                keys.append(stamp.key)

    def _is_time_to_write(self) -> bool:
        is_overdue = time.monotonic() - self._written_at >= _SECONDS_BETWEEN_WRITES
        return is_overdue or len(self._unwritten) >= _FILES_IN_A_WRITE

    def _write(self) -> None:
        entries = [(file.name, template) for file in self._unwritten for template in file.templates]
        if entries:
            new = self._gallery.add(entries)
            self.counts.enrolled += new
            self.counts.already_enrolled += len(entries) - new
        self._progress.note(_to_remember(self._unwritten))
        self._unwritten = []
        self._written_at = time.monotonic()


@contextmanager
def bulk_enrolment(gallery: Gallery, *, will_check: bool) -> Iterator[BulkEnrolment]:
    with open_progress(gallery.path) as progress:
        yield BulkEnrolment(gallery, progress, will_check=will_check)


def _to_remember(files: list[_Encoded]) -> Iterator[tuple[Stamp, Done]]:
    for file in files:
        if file.stamp:
            hashes = [file.stamp.hash_of_template(template.bits) for template in file.templates]
            yield file.stamp, Done(hashes, file.reasons)
