"""The steps before a run, in their order. Every refusal comes before the first change."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from iriskit.batch import layout
from iriskit.batch.inputs import find_inputs
from iriskit.batch.options import RunOptions
from iriskit.batch.outputs import Outputs
from iriskit.batch.planning import refusals
from iriskit.batch.planning.changes import reset_outdated_inputs
from iriskit.batch.planning.naming import name_new_inputs, shared_folder
from iriskit.batch.progress.file import ProgressFile
from iriskit.batch.progress.inputs import ListedInput, Which
from iriskit.errors import InvalidFile
from iriskit.io.atomic import DRAFTS
from iriskit.io.tables import read_table
from iriskit.measurements.rows import COLUMNS

_COLUMNS_OF_EVERY_RELEASE = COLUMNS[: COLUMNS.index("message") + 1]


class Plan(NamedTuple):
    changed: int  # inputs whose content is not that of the last run
    unsupported: Counter[str]  # files in formats that we cannot read, by suffix


def prepare(
    progress: ProgressFile, outputs: Outputs, paths: Sequence[Path], options: RunOptions
) -> Plan:
    """List and name the inputs, and clear away old outputs."""
    unsupported: Counter[str] = Counter()
    progress.inputs.set_listing(_listed_inputs(paths, unsupported, sequence=options.sequence))
    shared = shared_folder(paths)
    refusals.require_links_intact(progress, outputs)
    if outputs.overwrite:
        progress.inputs.forget(Which.ALL)
        _mark_outputs_of_table(progress, outputs.folder / layout.RESULTS)
    else:
        refusals.require_same_settings(progress, outputs, options.settings)
        refusals.require_no_input_left_out(progress, outputs)
        refusals.require_summaries_unedited(progress, outputs)
        progress.inputs.forget(Which.LEFT_OUT)
        refusals.require_same_shared_folder(progress, outputs, shared)
    refusals.require_timestamps_to_fit(progress, options)
    changed = reset_outdated_inputs(progress, outputs, options)
    name_new_inputs(progress, outputs, shared)
    refusals.require_outdated_outputs_unedited(progress, outputs)
    refusals.require_no_input_among(_files_to_delete(progress, outputs), progress)
    _begin(progress, outputs, options)
    return Plan(changed, unsupported)


def _listed_inputs(
    paths: Sequence[Path], unsupported: Counter[str], *, sequence: bool
) -> Iterator[ListedInput]:
    resolve = functools.lru_cache(maxsize=64)(Path.resolve)  # a folder's files come together
    outermost = _outermost_folders(paths)
    for argument, given in enumerate(paths):
        # A folder that is named twice, or lies in another that is named, must not be counted twice.
        counter = unsupported if argument in outermost else None
        for path in find_inputs(given, in_order=False, unsupported=counter, sequence=sequence):
            absolute_path = resolve(path.parent) / path.name  # a link keeps its own name
            yield ListedInput(argument, path, absolute_path)


def _outermost_folders(paths: Sequence[Path]) -> set[int]:
    """The index of each folder that lies in none of the others, once for each such folder."""
    indices = {path.resolve(): index for index, path in enumerate(paths) if path.is_dir()}
    return {index for folder, index in indices.items() if indices.keys().isdisjoint(folder.parents)}


def _mark_outputs_of_table(progress: ProgressFile, table: Path) -> None:
    """Results may be there without their progress file, which is hidden and not always copied."""
    with suppress(InvalidFile, FileNotFoundError):
        for _, cells in read_table(table, "mask"):
            first_columns = tuple(cells)[: len(_COLUMNS_OF_EVERY_RELEASE)]
            is_our_table = first_columns == _COLUMNS_OF_EVERY_RELEASE
            if is_our_table and (name := layout.name_of_mask(cells["mask"])):
                progress.outputs.mark_outdated(name)


def _files_to_delete(progress: ProgressFile, outputs: Outputs) -> Iterator[Path]:
    for summary in layout.SUMMARIES:
        yield outputs.folder / summary
    for name in progress.outputs.outdated_names():
        stays_in_the_folder = layout.name_of_mask(layout.mask(name, 0))
        if stays_in_the_folder:
            for path in outputs.existing(name):
                yield outputs.folder / path


def _begin(progress: ProgressFile, outputs: Outputs, options: RunOptions) -> None:
    """Commit the plan, and only then delete files: after a kill, the next run deletes the rest."""
    was_stopped = progress.facts.is_unfinished
    progress.facts.settings = options.settings
    progress.facts.folder = str(outputs.folder.resolve())
    progress.facts.is_unfinished = True
    progress.inputs.mark_untouched()
    progress.commit()
    for path in _files_to_delete(progress, outputs):
        path.unlink(missing_ok=True)
    progress.outputs.forget_outdated()
    progress.commit()
    if was_stopped:
        _delete_half_written_files(outputs.folder)


def _delete_half_written_files(out: Path) -> None:
    for path in out.glob(DRAFTS):
        path.unlink(missing_ok=True)
    for folder in layout.FOLDERS:
        for path in (out / folder).rglob(DRAFTS):
            path.unlink(missing_ok=True)
