"""The reasons to refuse a run: it would mix results, or lose results, edits or inputs."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from iriskit.batch import layout
from iriskit.batch.options import RunOptions, Settings, changed_settings
from iriskit.batch.outputs import Outputs
from iriskit.batch.progress.file import ProgressFile
from iriskit.batch.progress.inputs import Which
from iriskit.errors import InvalidFile, InvalidImage, message_of
from iriskit.io.files import checksum, require_file
from iriskit.io.image import images_in, read_reduced
from iriskit.io.sequences import frame_names
from iriskit.io.video import is_video, read_frames
from iriskit.tracking.frame_times import FrameTimes

_ANOTHER_FOLDER = "Choose another folder, or add --overwrite."
_MOVE_IT_AWAY = "Move it away, or add --overwrite."


def in_the_way(path: Path) -> InvalidFile:
    """The error for a file that lies where an output belongs, and that is not known to be ours."""
    return InvalidFile(f"{path} exists. {_ANOTHER_FOLDER}")


def require_same_settings(progress: ProgressFile, outputs: Outputs, settings: Settings) -> None:
    before = progress.facts.settings
    has_results = progress.inputs.count(Which.WITH_ROWS) > 0
    if not has_results or not isinstance(before, dict):
        return
    changed = changed_settings(before, settings)
    if not changed:
        return
    changes = ", ".join(
        f"{name} was {_in_words(before.get(name))}, and is {_in_words(settings[name])}"
        for name in changed
    )
    raise InvalidFile(
        f"{outputs.folder} holds results made with other options ({changes}). {_ANOTHER_FOLDER}"
    )


def require_same_shared_folder(
    progress: ProgressFile, outputs: Outputs, shared: tuple[str, ...]
) -> None:
    """Inputs that are added under another shared folder would be named by another rule."""
    adds_inputs = progress.inputs.count(Which.UNNAMED) and progress.inputs.count(Which.NAMED)
    if adds_inputs and (before := progress.facts.shared_folder) != list(shared):
        raise InvalidFile(
            f"{outputs.folder} names its files by their paths below {Path(*before or ())}, but "
            f"these inputs share {Path(*shared)}. {_ANOTHER_FOLDER}"
        )


def require_no_input_left_out(progress: ProgressFile, outputs: Outputs) -> None:
    """An earlier input may be left out only if no result of it is lost."""
    for record in progress.inputs.left_out():
        holds_results = f"{outputs.folder} holds results of {record.absolute_path}"
        if record.absolute_path.exists():
            if record.eyes:
                raise InvalidFile(f"{holds_results}, which is no input now. {_ANOTHER_FOLDER}")
            continue
        # A video has no output to show for its rows until a run has ended.
        is_unfinished_video = record.frames and progress.facts.is_unfinished
        if is_unfinished_video or outputs.existing(record.output_name):
            advice = _advice_on_missing_input(record.output_name, outputs)
            raise InvalidFile(f"{holds_results}, which is gone. {advice}")


def require_links_intact(progress: ProgressFile, outputs: Outputs) -> None:
    """The files behind a link whose disk is not mounted are out of reach, and may not be gone."""
    for record in progress.inputs.left_out():
        for folder in record.path.parents:
            if os.path.islink(folder) and _leads_to_nothing(folder):  # noqa: PTH114 (it never raises)
                raise InvalidFile(
                    f"{outputs.folder} holds results of {record.path}, but the link {folder} leads "
                    "to nothing now. Mount its disk, or remove the link."
                )


def _leads_to_nothing(link: Path) -> bool:
    """A disk that is not mounted leaves either no folder, or its mount point, which is empty."""
    try:
        with os.scandir(link) as entries:
            return all(entry.name.startswith(".") for entry in entries)
    except OSError:
        return True


def require_readable(path: Path, name: str, outputs: Outputs, *, decode: bool) -> None:
    """Results are given up only for an input that can be opened and, with `decode`, decoded."""
    try:
        if path.is_dir() and frame_names(path):
            return
        require_file(path)
        if not decode:
            path.open("rb").close()
        elif is_video(path):
            next(read_frames(path), None)
        else:
            for image in images_in(path):
                read_reduced(image)
    except (InvalidImage, OSError) as error:
        raise InvalidFile(
            f"{outputs.folder} holds results of {path}, which cannot be read now. "
            f"{message_of(error, path)} {_advice_on_missing_input(name, outputs)}"
        ) from error


def require_timestamps_to_fit(progress: ProgressFile, options: RunOptions) -> None:
    """Before hours of tracking, and before the table of an earlier run is deleted."""
    if options.timestamps is None:
        return
    has_video = False
    for record in progress.inputs.in_order():
        with suppress(InvalidImage, OSError):  # it gets a row that says why
            if not record.path.is_dir():
                require_file(record.path)
            if record.path.is_dir() or is_video(record.path):
                has_video = True
                FrameTimes(options.timestamps, record.path).require_fit()
    if not has_video:
        raise InvalidFile("Timestamps are for videos. For a folder of frames, add --sequence.")


def require_summaries_unedited(progress: ProgressFile, outputs: Outputs) -> None:
    for name in layout.SUMMARIES:
        path = outputs.folder / name
        if not path.exists():
            continue
        as_written = progress.facts.summary_checksum(name)
        if as_written is None:
            raise in_the_way(path)
        if as_written != checksum(path):
            raise InvalidFile(f"{path} was changed after it was written. {_MOVE_IT_AWAY}")


def require_outdated_outputs_unedited(progress: ProgressFile, outputs: Outputs) -> None:
    for name in progress.outputs.outdated_names():
        for path in outputs.existing(name):
            if outputs.is_protected(name, path):
                has_checksum = progress.outputs.checksums(name).get(path) is not None
                was = "was" if has_checksum else "may have been"
                raise InvalidFile(
                    f"{outputs.folder / path} {was} edited, and would be lost, since its input or "
                    f"an option has changed. {_MOVE_IT_AWAY}"
                )


def require_no_input_among(to_delete: Iterable[Path], progress: ProgressFile) -> None:
    for path in to_delete:
        if progress.inputs.includes(path):
            raise InvalidFile(
                f"{path} is an input, and would be written over. Choose another folder."
            )


def _advice_on_missing_input(name: str, outputs: Outputs) -> str:
    files = ", ".join(str(outputs.folder / path) for path in outputs.existing(name))
    how = f"delete {files}" if files else "add --overwrite"
    return f"Mount its disk or put it back. Or, to drop its results, {how}."


def _in_words(setting: object) -> str:
    if setting is True:
        return "on"
    return str(setting or "not set")
