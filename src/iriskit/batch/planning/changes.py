"""Find the inputs of an earlier run that must be segmented again."""

from pathlib import Path

from iriskit.batch import layout
from iriskit.batch.options import RunOptions, changed_settings
from iriskit.batch.outputs import Outputs
from iriskit.batch.planning.refusals import require_readable
from iriskit.batch.progress.file import ProgressFile
from iriskit.batch.progress.inputs import InputRecord, Which
from iriskit.errors import InvalidImage
from iriskit.io.fingerprints import content_checksum
from iriskit.io.image import read_raw


def reset_outdated_inputs(progress: ProgressFile, outputs: Outputs, options: RunOptions) -> int:
    """Drop the rows of inputs that must be segmented again. Returns how many have changed."""
    # A run that was stopped before it noted any result may still have left outputs.
    before = progress.facts.settings
    has_other_settings = not isinstance(before, dict) or changed_settings(before, options.settings)
    was_stopped = progress.facts.is_unfinished
    changed = 0
    for record in progress.inputs.in_order(Which.NAMED):
        has_changed = record.is_touched and not _has_same_content(record, outputs.folder)
        is_outdated = has_changed or has_other_settings
        if not is_outdated and _can_be_kept(record, outputs.folder, options):
            continue
        is_unfinished_video = record.frames and was_stopped
        if is_unfinished_video or outputs.existing(record.output_name):
            require_readable(record.path, record.output_name, outputs, decode=True)
        progress.inputs.drop_rows(record)
        if is_outdated:
            progress.inputs.note_checksum(record, None)
            progress.outputs.mark_outdated(record.output_name)
        if has_changed:
            changed += 1
    return changed


def _has_same_content(record: InputRecord, out: Path) -> bool:
    """Whether an input is known to be as it was when its results were made."""
    try:
        if record.checksum is not None:
            return content_checksum(record.path) == record.checksum
        # The progress file is of version 1, or the run was killed before it noted this input.
        _, mask_text = read_raw(out / layout.mask(record.output_name, 0))
        return str(content_checksum(record.path)) == mask_text.get(layout.SOURCE_CHECKSUM_FIELD)
    except (InvalidImage, OSError):
        return False


def _can_be_kept(record: InputRecord, out: Path, options: RunOptions) -> bool:
    """Whether what has been done for an unchanged input need not be done again."""
    if record.status == "unreadable" and not record.eyes:
        return False
    if record.status is None:
        return record.frames > 0 and not options.overlays  # an overlay video cannot be added to
    if not set(_drawings_due(record, options)) <= set(record.outputs):
        return False
    try:  # a power cut can leave a file empty
        return all((out / path).stat().st_size for path in record.outputs)
    except OSError:
        return False


def _drawings_due(record: InputRecord, options: RunOptions) -> list[str]:
    """The paths of those that these options would have drawn of an input that is done."""
    name = record.output_name
    if record.frames:
        return [layout.overlay(name, video=True)] if options.overlays else []
    overlays = [layout.overlay(name)] if options.overlays and record.eyes else []
    stages = [layout.stages(name)] if options.explain else []
    return overlays + stages
