"""Tell which layout a data set has, and read it: as an index, folders, drawings or results."""

import os
import re
import unicodedata
from collections.abc import Set
from dataclasses import replace
from pathlib import Path

from iriskit.datasets.coco import is_coco, read_coco
from iriskit.datasets.drawings import LeftOut
from iriskit.datasets.folders import read_folders, read_people, subfolders
from iriskit.datasets.index import read_index
from iriskit.datasets.json_files import read_json
from iriskit.datasets.labelme import is_labelme, read_labelme
from iriskit.datasets.mask_files import CLASS_WORDS
from iriskit.datasets.reviewed import read_reviewed
from iriskit.datasets.sample import Sample, split_named
from iriskit.datasets.sides import with_sides
from iriskit.datasets.splits import assign_splits, leaks
from iriskit.decisions.database import FILE_NAME as DECISIONS
from iriskit.errors import InvalidFile
from iriskit.io.listing import SUFFIXES, find_images


def read_dataset(
    path: Path,
    problems: list[str],
    *,
    subject: re.Pattern[str] | None = None,
    labelled: bool = True,
    left_out: LeftOut | None = None,
) -> list[Sample]:
    """Every sample, each with a split. What is wrong with the listing is added to `problems`.

    `subject` finds the person in an image's file name: its first group, or else its whole match.
    With `labelled`, some image must have labels. What is passed over is added to `left_out`.
    The files themselves are not opened; `Sample.problems` does that. A folder of results gives
    what a person has accepted or corrected in it.
    """
    folder = path if path.is_dir() else path.parent
    set_name = folder.resolve().name
    if labelled and (path / DECISIONS).is_file():  # its masks are the model's, whatever lies beside
        return _read_results(path, set_name, problems, subject)
    samples = _read_layout(path, set_name, problems, left_out or LeftOut())
    has_no_layout = not samples and not problems
    if labelled and _holds_results(path) and not any(sample.is_labelled for sample in samples):
        return _read_results(path, set_name, problems, subject)
    if has_no_layout and not labelled and path.is_dir():
        samples = read_people(path, set_name)
    if labelled and not problems and not any(sample.is_labelled for sample in samples):
        raise InvalidFile(
            f"{path} holds no labelled image. It needs an index.csv with labels, COCO or "
            f"LabelMe files, or `images` beside `labels` or beside any of: {CLASS_WORDS}."
        )
    if subject:
        samples = [_with_subject_from_name(sample, subject, problems) for sample in samples]
    samples = with_sides(samples, folder)
    samples = assign_splits(_with_tidy_subjects(samples))
    problems += leaks(samples)
    return samples


def _holds_results(path: Path) -> bool:
    return (path / "results.csv").is_file()


def _read_results(
    path: Path, set_name: str, problems: list[str], subject: re.Pattern[str] | None
) -> list[Sample]:
    """Decisions are few and dear, so none is held out unless the subjects are named."""
    samples = read_reviewed(path, set_name, problems)
    if not subject:
        return [replace(sample, split="train") for sample in samples]
    samples = [_with_subject_from_name(sample, subject, problems) for sample in samples]
    return assign_splits(_with_tidy_subjects(samples))


def _with_subject_from_name(
    sample: Sample, pattern: re.Pattern[str], problems: list[str]
) -> Sample:
    match = pattern.search(sample.image.name)
    if not match:
        problems.append(f"The subject pattern finds nothing in {sample.image.name}.")
        return sample
    subject = match[1] if pattern.groups else match[0]
    return replace(sample, subject=subject or "")


def _with_tidy_subjects(samples: list[Sample]) -> list[Sample]:
    # macOS spells the accents in file names otherwise than Windows and Linux do.
    samples = [
        replace(sample, subject=unicodedata.normalize("NFC", sample.subject)) for sample in samples
    ]
    subjects = {sample.subject for sample in samples}
    if len(subjects) == 1 and not any(sample.split for sample in samples):
        # One folder around all images is no person, and one person cannot be split by subject.
        return [replace(sample, subject="") for sample in samples]
    return samples


def _read_layout(path: Path, set_name: str, problems: list[str], left_out: LeftOut) -> list[Sample]:
    if not path.is_dir():
        if path.suffix.lower() == ".json":
            return read_coco(path, set_name, problems, left_out)
        return read_index(path, problems)
    if (path / "index.csv").exists():
        return read_index(path / "index.csv", problems)
    splits = _split_folders(path)
    samples = _read_drawings_or_masks(path, list(splits), set_name, problems, left_out)
    for folder, split in splits.items():
        for sample in _read_layout(folder, set_name, problems, left_out):
            samples.append(replace(sample, split=sample.split or split))
    return samples


def _split_folders(parent: Path) -> dict[Path, str]:
    """The subfolders that are named after a split, each with that split."""
    splits = {}
    for word, folder in subfolders(parent).items():
        if split := split_named(word):
            splits[folder] = split
    return splits


def _read_drawings_or_masks(
    folder: Path, skipped: list[Path], set_name: str, problems: list[str], left_out: LeftOut
) -> list[Sample]:
    """The samples of a folder's COCO and LabelMe files, or else of its folders of masks."""
    json_problems: list[str] = []
    json_left_out = LeftOut()
    samples = _read_drawings(folder, skipped, set_name, json_problems, json_left_out)
    if not samples and "images" in subfolders(folder):
        samples = read_folders(folder, set_name, problems)
        if any(sample.is_labelled for sample in samples):
            return samples  # beside folders of masks, a broken or empty JSON file is not ours
    problems += json_problems
    left_out.images += json_left_out.images
    left_out.shapes += json_left_out.shapes
    return samples


def _read_drawings(
    folder: Path, skipped: list[Path], set_name: str, problems: list[str], left_out: LeftOut
) -> list[Sample]:
    """The samples of the COCO and LabelMe files in a folder, outside the `skipped` subfolders."""
    samples = []
    has_labelme = False
    for file in _files_outside(folder, skipped, {".json"}):
        try:
            document = read_json(file)
            if is_coco(document):
                samples += read_coco(file, set_name, problems, left_out)
            elif is_labelme(document):
                has_labelme = True
                if sample := read_labelme(file, folder, set_name, problems, left_out):
                    samples.append(sample)
        except InvalidFile as error:
            problems.append(str(error))
    if has_labelme:  # which writes no file for an image until it is drawn on
        named = left_out.images + [sample.image for sample in samples]
        known = {os.path.realpath(image) for image in named}
        for image in _files_outside(folder, skipped, SUFFIXES):
            if os.path.realpath(image) not in known:
                left_out.images.append(image)
    return samples


def _files_outside(folder: Path, skipped: list[Path], suffixes: Set[str]) -> list[Path]:
    files = find_images(folder, suffixes)
    return [file for file in files if not any(map(file.is_relative_to, skipped))]
