"""Name each input's outputs by its path below a shared folder, so that equal names stay apart."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

from iriskit.batch import layout
from iriskit.batch.outputs import Outputs
from iriskit.batch.planning import refusals
from iriskit.batch.progress.file import ProgressFile
from iriskit.batch.progress.inputs import Which


def shared_folder(paths: Sequence[Path]) -> tuple[str, ...]:
    """The parts of the deepest folder that is or holds each of these."""
    folders = (path if path.is_dir() else path.parent for path in paths)
    return functools.reduce(_common_prefix, map(_absolute_parts, folders))


def name_new_inputs(progress: ProgressFile, outputs: Outputs, shared: tuple[str, ...]) -> None:
    """Old outputs under such a name are marked as out of date, if they may be replaced."""
    if progress.inputs.count(Which.UNNAMED):
        progress.facts.shared_folder = list(shared)
    has_outputs = any((outputs.folder / folder).exists() for folder in layout.FOLDERS)
    for record in progress.inputs.in_order(Which.UNNAMED):
        parts = _absolute_parts(record.path)
        below_shared = parts[len(shared) :] or parts[-1:]
        name = layout.free_name(below_shared, progress.inputs.is_name_taken)
        progress.inputs.give_name(record, name)
        if has_outputs and (found := outputs.existing(name)):
            if not (outputs.overwrite or progress.outputs.is_outdated(name)):
                raise refusals.in_the_way(outputs.folder / found[-1])
            refusals.require_readable(record.path, name, outputs, decode=False)
            progress.outputs.mark_outdated(name)


def _absolute_parts(path: Path) -> tuple[str, ...]:
    return Path(os.path.abspath(path)).parts  # noqa: PTH100 (it keeps links)


def _common_prefix(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    common = []
    for part, other in zip(first, second, strict=False):
        if part != other:
            break
        common.append(part)
    return tuple(common)
