"""What every enrolment shares: whose a file is, which gallery it goes to, and what is refused."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from iriskit.batch.encode_task import EncodingOptions, Outcome, encode_files
from iriskit.batch.enrol_progress import progress_path
from iriskit.errors import InvalidFile
from iriskit.io.listing import SUFFIXES, VIDEO_SUFFIXES, walk
from iriskit.recognition.captures import Choice
from iriskit.recognition.eye_files import TEMPLATE_SUFFIX, encoder_of_saved
from iriskit.recognition.fitness import faults_of
from iriskit.recognition.gallery.gallery import Gallery
from iriskit.recognition.refusal import Refusal
from iriskit.side import Side

_ENROLLED_SUFFIXES = SUFFIXES | VIDEO_SUFFIXES | {TEMPLATE_SUFFIX}
_SIDE_FOLDERS: dict[str, Side] = {"l": "left", "left": "left", "r": "right", "right": "right"}


class PersonsFile(NamedTuple):
    path: Path
    name: str
    choice: Choice


def people_in(folder: Path, choice: Choice) -> Iterator[PersonsFile]:
    """Each image, record, video and template below a folder that has a subfolder for each name.

    A folder such as `L` or `right` below a name gives the side, in place of the choice's.
    """
    for path in walk(folder, _ENROLLED_SUFFIXES):
        name, *below = path.relative_to(folder).parts or ("",)
        if not (below or path.is_dir()) or not name.strip():
            raise InvalidFile(f"{path} is in no person's folder. Move it to {folder / 'NAME'}.")
        side = _side_of_folders(below[:-1], path) or choice.side
        yield PersonsFile(path, name, replace(choice, side=side))


def saved_templates_in(folder: Path) -> Iterator[Path]:
    return walk(folder, {TEMPLATE_SUFFIX})


def _side_of_folders(folders: list[str], path: Path) -> Side | None:
    sides = {_SIDE_FOLDERS.get(folder.lower()) for folder in folders} - {None}
    if len(sides) > 1:
        raise InvalidFile(f"{path} is in a folder for left eyes and one for right. Rename one.")
    return sides.pop() if sides else None


def open_gallery(path: Path, encoder: str | None, files: Iterable[Path]) -> Gallery:
    """Unless an encoder is named, a new gallery takes that of a saved template among the files."""
    is_new = not path.exists() or path.stat().st_size == 0
    if is_new:
        progress_path(path).unlink(missing_ok=True)  # that of a gallery which was deleted
    if is_new and encoder is None:
        encoder = encoder_of_saved(files)
    return Gallery(path, encoder=encoder)


def outcomes_of_person(
    paths: list[Path], choice: Choice, options: EncodingOptions
) -> Iterator[tuple[Path, Outcome]]:
    """Each eye of these files: fit to be enrolled, or refused."""
    results = encode_files([(path, choice) for path in paths], len(paths), options)
    for outcomes, path in zip(results, paths, strict=True):
        for outcome in outcomes:
            yield path, refused_if_unfit(outcome, path, options.encoder)


def refused_if_unfit(outcome: Outcome, path: Path, encoder: str) -> Outcome:
    """A gallery takes no template of another encoder, and none that is useless for matching."""
    if isinstance(outcome, Refusal):
        return outcome
    template = outcome.template
    name = outcome.place.name_in(str(path))
    if template.encoder != encoder:
        message = f"{name} is a template of the encoder {template.encoder}, not of {encoder}."
    elif faults := faults_of(template):
        message = f"{name} is useless for matching: {'; '.join(faults)}."
    else:
        return outcome
    return Refusal("unfit", message, outcome.place.number)
