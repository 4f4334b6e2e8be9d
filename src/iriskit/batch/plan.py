"""Decide what a run has left to do in a folder, or refuse it before anything is touched."""

import functools
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from iriskit.batch import layout
from iriskit.batch.job import Job, require_file, unreadable
from iriskit.batch.journal import Entry, Journal
from iriskit.batch.outputs import Outputs
from iriskit.errors import InvalidFile, InvalidImage
from iriskit.io.atomic import DRAFTS
from iriskit.io.files import checksum
from iriskit.io.image import read_raw, read_reduced
from iriskit.io.tables import read_table
from iriskit.io.video import is_video, read_frames
from iriskit.measurements.rows import COLUMNS

_WAY_OUT = "Choose another folder, or add --overwrite."
_FINAL = layout.RESULTS, layout.REPORT
_FIRST_COLUMNS = COLUMNS.index("message") + 1  # those that every release writes


class Plan(NamedTuple):
    changed: int  # inputs whose content is not that of the last run
    unsupported: Counter[str]  # files in formats that we cannot read, by suffix


def prepare(journal: Journal, paths: Sequence[Path], out: Path, job: Job, overwrite: bool) -> Plan:
    """List and name the inputs, and clear away old outputs."""
    outputs = Outputs(journal, out, overwrite=overwrite)
    unsupported: Counter[str] = Counter()
    journal.list_inputs(_places(paths, unsupported))
    shared = _shared_folder(paths)
    _require_links_intact(journal, outputs)
    if overwrite:
        journal.forget("1")
        _litter_from_table(journal, out / layout.RESULTS)
    else:
        _require_same_run(journal, outputs, job)
        journal.forget("rank IS NULL")
        # Inputs that are added under another shared folder would be named by another rule.
        is_mixed = journal.count("name IS NULL") and journal.count("name NOT NULL")
        if is_mixed and journal["shared"] != list(shared):
            raise InvalidFile(
                f"{out} names its files by their paths below {Path(*journal['shared'])}, but these "
                f"inputs share {Path(*shared)}. {_WAY_OUT}"
            )
    changed = _reset_outdated(journal, outputs, job)
    if journal.count("name IS NULL"):
        journal["shared"] = shared
    _name_inputs(journal, outputs, len(shared), overwrite)
    _require_unedited(journal, outputs)
    for path in _outdated(journal, outputs):
        if journal.is_input(path):
            raise InvalidFile(
                f"{path} is an input, and would be written over. Choose another folder."
            )
    was_stopped = journal["running"]
    journal["settings"] = job.settings
    journal["running"] = True
    journal.accept_stamps()
    journal.commit()
    for path in _outdated(journal, outputs):
        path.unlink(missing_ok=True)
    journal.clear_litter()
    journal.commit()
    if was_stopped:
        _remove_drafts(out)
    return Plan(changed, unsupported)


def _places(paths: Sequence[Path], unsupported: Counter[str]) -> Iterator[tuple[int, Path, Path]]:
    resolved = functools.lru_cache(maxsize=64)(Path.resolve)
    # A folder that is named twice, or lies in another that is named, must not be counted twice.
    folders = {path.resolve(): number for number, path in enumerate(paths) if path.is_dir()}
    counted = {n for folder, n in folders.items() if folders.keys().isdisjoint(folder.parents)}
    for number, given in enumerate(paths):
        counter = unsupported if number in counted else None
        for path in layout.inputs(given, in_order=False, unsupported=counter):
            yield number, path, resolved(path.parent) / path.name  # a link keeps its own name


def _reset_outdated(journal: Journal, outputs: Outputs, job: Job) -> int:
    """Mark the inputs that must be segmented again. Returns how many of them have changed."""
    # A run that was stopped before it noted any result may still have left outputs.
    has_other_options = journal["settings"] != job.settings
    was_stopped = journal["running"]
    changed = 0
    for entry in journal.entries("name NOT NULL"):
        is_changed = entry.is_touched and not _has_same_content(entry, outputs)
        is_outdated = is_changed or has_other_options
        if not is_outdated and _is_complete(entry, outputs.folder, job):
            continue
        is_unfinished_video = entry.frames and was_stopped
        if is_unfinished_video or outputs.existing(entry.name):
            _require_readable(entry.path, entry.name, outputs, decode=True)
        journal.reset(entry)
        if is_outdated:
            journal.note_source(entry, None)
            journal.add_litter(entry.name)
        changed += is_changed
    return changed


def _has_same_content(entry: Entry, outputs: Outputs) -> bool:
    """Whether an input is known to be as it was when its results were made."""
    try:
        require_file(entry.path)
        if entry.source is not None:
            return checksum(entry.path) == entry.source
        # The journal is of version 1, or the run was killed before it noted this input.
        _, text = read_raw(outputs.folder / layout.mask(entry.name, 0))
        return str(checksum(entry.path)) == text.get(layout.SOURCE)
    except (InvalidImage, OSError):
        return False


def _require_readable(path: Path, name: str, outputs: Outputs, *, decode: bool) -> None:
    """Results are given up only for an input that can be opened and, with `decode`, decoded."""
    try:
        require_file(path)
        if not decode:
            path.open("rb").close()
        elif is_video(path):
            next(read_frames(path), None)
        else:
            read_reduced(path)
    except (InvalidImage, OSError) as error:
        raise InvalidFile(
            f"{outputs.folder} holds results of {path}, which cannot be read now. "
            f"{unreadable(path, error)['message']} {_way_back(name, outputs)}"
        ) from error


def _require_links_intact(journal: Journal, outputs: Outputs) -> None:
    """The files behind a link that leads nowhere are out of reach, and may not be gone."""
    for entry in journal.left_out():
        for folder in entry.path.parents:
            is_dangling = os.path.islink(folder) and not os.path.exists(folder)  # noqa: PTH110, PTH114
            if is_dangling:
                raise InvalidFile(
                    f"{outputs.folder} holds results of {entry.path}, but the link {folder} leads "
                    "nowhere now. Mount its disk, or remove the link."
                )


def _way_back(name: str, outputs: Outputs) -> str:
    files = ", ".join(str(outputs.folder / path) for path in outputs.existing(name))
    drop = f"delete {files}" if files else "add --overwrite"
    return f"Mount its disk or put it back. Or, to drop its results, {drop}."


def _require_unedited(journal: Journal, outputs: Outputs) -> None:
    for name in journal.litter():
        for path in outputs.existing(name):
            if outputs.is_protected(name, path):
                is_known = journal.checksums(name).get(path) is not None
                raise InvalidFile(
                    f"{outputs.folder / path} {'was' if is_known else 'may have been'} edited, and "
                    "would be lost, since its input or an option has changed. Move it away, or add "
                    "--overwrite."
                )


def _require_same_run(journal: Journal, outputs: Outputs, job: Job) -> None:
    out = outputs.folder
    before, now = journal["settings"], job.settings
    if journal.count("status NOT NULL OR frames") and isinstance(before, dict) and before != now:
        changes = ", ".join(
            f"{name} was {_shown(before.get(name))}, and is {_shown(value)}"
            for name, value in now.items()
            if before.get(name) != value
        )
        raise InvalidFile(f"{out} holds results made with other options ({changes}). {_WAY_OUT}")
    for entry in journal.left_out():
        if entry.place.exists():
            if entry.eyes:
                raise InvalidFile(
                    f"{out} holds results of {entry.place}, which is no input now. {_WAY_OUT}"
                )
        # A video has no output to show for its rows until a run has ended.
        elif outputs.existing(entry.name) or (entry.frames and journal["running"]):
            raise InvalidFile(
                f"{out} holds results of {entry.place}, which is gone. "
                f"{_way_back(entry.name, outputs)}"
            )
    for name in _FINAL:
        if (out / name).exists() and journal[name] is None:
            raise InvalidFile(f"{out / name} exists. {_WAY_OUT}")
        if (out / name).exists() and journal[name] != checksum(out / name):
            raise InvalidFile(
                f"{out / name} was changed after it was written. Move it away, or add --overwrite."
            )


def _shown(value: object) -> object:
    return "on" if value is True else value or "not set"


def _litter_from_table(journal: Journal, table: Path) -> None:
    """Results may be there without their journal, which is hidden and is not always copied."""
    with suppress(InvalidFile, FileNotFoundError):
        for _, row in read_table(table, "mask"):
            is_ours = tuple(row)[:_FIRST_COLUMNS] == COLUMNS[:_FIRST_COLUMNS]
            if is_ours and (name := layout.name_of(row["mask"])):
                journal.add_litter(name)


def _is_complete(entry: Entry, out: Path, job: Job) -> bool:
    """Whether what has been done for an unchanged input need not be done again."""
    if entry.status == "unreadable" and not entry.eyes:
        return False
    if entry.status is None:
        return entry.frames > 0 and not job.overlays  # an overlay video cannot be added to
    try:  # a power cut can leave a file empty
        return all((out / path).stat().st_size for path in entry.outputs)
    except OSError:
        return False


def _shared_folder(paths: Sequence[Path]) -> tuple[str, ...]:
    """The parts of the deepest folder that is or holds each of these."""
    folders = (_parts(path if path.is_dir() else path.parent) for path in paths)
    return functools.reduce(_shared_start, folders)


def _parts(path: Path) -> tuple[str, ...]:
    return Path(os.path.abspath(path)).parts  # noqa: PTH100 (it keeps links)


def _name_inputs(journal: Journal, outputs: Outputs, shared: int, overwrite: bool) -> None:
    """Name each by its path below the shared folder, so that equal names stay apart."""
    out = outputs.folder
    has_outputs = any((out / folder).exists() for folder in layout.FOLDERS)
    for entry in journal.entries("name IS NULL"):
        parts = _parts(entry.path)
        name = layout.free_name(parts[shared:] or parts[-1:], journal.is_taken)
        journal.give_name(entry, name)
        if has_outputs and (found := outputs.existing(name)):
            if not (overwrite or journal.is_litter(name)):
                raise InvalidFile(f"{out / found[-1]} exists. {_WAY_OUT}")
            _require_readable(entry.path, name, outputs, decode=False)
            journal.add_litter(name)


def _shared_start(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    same = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return tuple(part for part, _ in same)


def _outdated(journal: Journal, outputs: Outputs) -> Iterator[Path]:
    out = outputs.folder
    yield from (out / name for name in _FINAL)
    for name in journal.litter():
        if layout.name_of(layout.mask(name, 0)):  # it stays inside the folder
            yield from (out / path for path in outputs.existing(name))


def _remove_drafts(out: Path) -> None:
    for drafts in (out.glob(DRAFTS), *((out / name).rglob(DRAFTS) for name in layout.FOLDERS)):
        for draft in drafts:
            draft.unlink(missing_ok=True)
