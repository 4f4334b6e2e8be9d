"""Tell which layout a data set has, and read it."""

import os
import re
import unicodedata
from collections.abc import Set
from dataclasses import replace
from pathlib import Path

from iriskit.datasets.drawings import LeftOut, read_coco, read_json, read_labelme
from iriskit.datasets.folders import read_folders, subfolders
from iriskit.datasets.index import read_index
from iriskit.datasets.mask_files import CLASS_WORDS
from iriskit.datasets.sample import Sample, split_named, subject_and_split
from iriskit.datasets.splits import assign_splits, leaks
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
    The files themselves are not opened; `Sample.problems` does that.
    """
    name = (path if path.is_dir() else path.parent).resolve().name
    samples = _read(path, name, "", problems, left_out or LeftOut())
    if not (samples or labelled or problems) and path.is_dir():  # a plain folder of people
        samples = [
            Sample(image, name, *subject_and_split(image.relative_to(path).parts[:-1]))
            for image in find_images(path)
        ]
    if labelled and not problems and not any(sample.is_labelled for sample in samples):
        raise InvalidFile(
            f"{path} holds no labelled image. It needs an index.csv with labels, COCO or "
            f"LabelMe files, or `images` beside `labels` or beside any of: {CLASS_WORDS}."
        )
    if subject:
        for number, sample in enumerate(samples):
            if found := subject.search(sample.image.name):
                samples[number] = replace(sample, subject=found[min(1, subject.groups)] or "")
            else:
                problems.append(f"The subject pattern finds nothing in {sample.image.name}.")
    # macOS spells the accents in file names otherwise than Windows and Linux do.
    samples = [replace(s, subject=unicodedata.normalize("NFC", s.subject)) for s in samples]
    if len({(sample.subject, sample.split) for sample in samples}) == 1 and not samples[0].split:
        # One folder around all images is no person, and one person cannot be split by subject.
        samples = [replace(sample, subject="") for sample in samples]
    samples = assign_splits(samples)
    problems += leaks(samples)
    return samples


def _read(
    path: Path, name: str, split: str, problems: list[str], left_out: LeftOut
) -> list[Sample]:
    if not path.is_dir():
        if path.suffix.lower() == ".json":
            return read_coco(path, name, problems, left_out)
        return read_index(path, problems)
    if (path / "index.csv").exists():
        samples = read_index(path / "index.csv", problems)
    else:
        folders = subfolders(path)
        parts = {folder: part for word, folder in folders.items() if (part := split_named(word))}
        remarks: list[str] = []
        undrawn = LeftOut()
        samples = _read_drawings(path, list(parts), name, remarks, undrawn)
        if not samples and "images" in folders:
            samples = read_folders(path, name, problems)
            if any(sample.is_labelled for sample in samples):
                # Beside folders of masks, a broken or empty JSON file is not ours.
                remarks.clear()
                undrawn = LeftOut()
        problems += remarks
        left_out.images += undrawn.images
        left_out.shapes += undrawn.shapes
        for folder, part in parts.items():
            samples += _read(folder, name, part, problems, left_out)
    return [replace(sample, split=sample.split or split) for sample in samples]


def _read_drawings(
    folder: Path, splits: list[Path], name: str, problems: list[str], left_out: LeftOut
) -> list[Sample]:
    """The samples of the COCO and LabelMe files in a folder, outside its folders of `splits`."""

    def files(suffixes: Set[str]) -> list[Path]:
        return [f for f in find_images(folder, suffixes) if not any(map(f.is_relative_to, splits))]

    samples = []
    has_labelme = False
    for file in files({".json"}):
        try:
            document = read_json(file)
            if isinstance(document, dict) and "annotations" in document:
                samples += read_coco(file, name, problems, left_out)
            elif isinstance(document, dict) and "shapes" in document:
                has_labelme = True
                if sample := read_labelme(file, folder, name, problems, left_out):
                    samples.append(sample)
        except InvalidFile as error:
            problems.append(str(error))
    if has_labelme:  # which writes no file for an image until it is drawn on
        named = [*left_out.images, *(sample.image for sample in samples)]
        known = set(map(os.path.realpath, named))
        left_out.images += [f for f in files(SUFFIXES) if os.path.realpath(f) not in known]
    return samples
