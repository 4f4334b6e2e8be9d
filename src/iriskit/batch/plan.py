"""Decide what a run has left to do in a folder, or refuse it before anything is touched."""

import functools
import itertools
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from iriskit.atomic import DRAFTS
from iriskit.batch import layout
from iriskit.batch.job import Job
from iriskit.batch.journal import Entry, Journal
from iriskit.errors import InvalidFile
from iriskit.export import checksum
from iriskit.rows import COLUMNS
from iriskit.tables import read_table

_WAY_OUT = "Choose another folder, or add --overwrite."
_FINAL = layout.RESULTS, layout.REPORT
_FIRST_COLUMNS = COLUMNS.index("message") + 1  # those that every release writes


def prepare(journal: Journal, paths: Sequence[Path], out: Path, job: Job, overwrite: bool) -> int:
    """List and name the inputs, and clear away old outputs. Returns the number that changed."""
    journal.list_inputs(_places(paths))
    shared = _shared_folder(paths)
    if overwrite:
        journal.forget("1")
        _litter_from_table(journal, out / layout.RESULTS)
    else:
        _require_same_run(journal, out, job)
        journal.forget("rank IS NULL")
        # Inputs that are added under another shared folder would be named by another rule.
        is_mixed = journal.count("name IS NULL") and journal.count("name NOT NULL")
        if is_mixed and journal["shared"] != list(shared):
            raise InvalidFile(
                f"{out} names its files by their paths below {Path(*journal['shared'])}, but these "
                f"inputs share {Path(*shared)}. {_WAY_OUT}"
            )
    changed = 0
    for entry in journal.entries("name NOT NULL"):
        changed += entry.is_changed
        if not _is_current(entry, out, job):
            journal.reset(entry)
    if journal.count("name IS NULL"):
        journal["shared"] = shared
    _name_inputs(journal, out, len(shared), overwrite)
    for path in _outdated(journal, out):
        if journal.is_input(path):
            raise InvalidFile(
                f"{path} is an input, and would be written over. Choose another folder."
            )
    was_stopped = journal["running"]
    journal["settings"], journal["running"] = job.settings, True
    journal.commit()
    for path in _outdated(journal, out):
        path.unlink(missing_ok=True)
    journal.clear_litter()
    journal.commit()
    if was_stopped:
        _remove_drafts(out)
    return changed


def _places(paths: Sequence[Path]) -> Iterator[tuple[int, Path, Path]]:
    resolved = functools.lru_cache(maxsize=64)(Path.resolve)
    for number, given in enumerate(paths):
        for path in layout.inputs(given, in_order=False):
            yield number, path, resolved(path.parent) / path.name  # a link keeps its own name


def _require_same_run(journal: Journal, out: Path, job: Job) -> None:
    before, now = journal["settings"], job.settings
    if journal.count("done_at NOT NULL") and isinstance(before, dict) and before != now:
        changes = ", ".join(
            f"{name} was {_shown(before.get(name))}, and is {_shown(value)}"
            for name, value in now.items()
            if before.get(name) != value
        )
        raise InvalidFile(f"{out} holds results made with other options ({changes}). {_WAY_OUT}")
    for path, name in journal.left_out():
        if path.exists():
            raise InvalidFile(f"{out} holds results of {path}, which is no input now. {_WAY_OUT}")
        if found := layout.existing_outputs(out, name):
            raise InvalidFile(
                f"{out} holds results of {path}, which is gone. To drop them, delete "
                f"{', '.join(str(out / file) for file in found)}. Or else c{_WAY_OUT[1:]}"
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


def _is_current(entry: Entry, out: Path, job: Job) -> bool:
    """Whether what has been done for an input can stay."""
    if entry.is_changed or (entry.status == "unreadable" and not entry.eyes):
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


def _name_inputs(journal: Journal, out: Path, shared: int, overwrite: bool) -> None:
    """Name each by its path below the shared folder, so that equal names stay apart."""
    has_outputs = any((out / folder).exists() for folder in layout.FOLDERS)
    for entry in journal.entries("name IS NULL"):
        parts = _parts(entry.path)
        name = layout.free_name(parts[shared:] or parts[-1:], journal.is_taken)
        journal.give_name(entry, name)
        if has_outputs and (found := layout.existing_outputs(out, name)):
            if not (overwrite or journal.is_litter(name)):
                raise InvalidFile(f"{out / found[-1]} exists. {_WAY_OUT}")
            journal.add_litter(name)


def _shared_start(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    same = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return tuple(part for part, _ in same)


def _outdated(journal: Journal, out: Path) -> Iterator[Path]:
    yield from (out / name for name in _FINAL)
    for name in journal.litter():
        if layout.name_of(layout.mask(name, 0)):  # it stays inside the folder
            yield from (out / path for path in layout.existing_outputs(out, name))


def _remove_drafts(out: Path) -> None:
    for drafts in (out.glob(DRAFTS), *((out / name).rglob(DRAFTS) for name in layout.FOLDERS)):
        for draft in drafts:
            draft.unlink(missing_ok=True)
