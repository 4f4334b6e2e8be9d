"""Tell which layout a data set has, and read it."""

import re
from dataclasses import replace
from pathlib import Path

from iriskit.datasets.drawings import read_coco, read_json, read_labelme
from iriskit.datasets.folders import read_folders, subfolders
from iriskit.datasets.index import read_index
from iriskit.datasets.sample import Sample, split_named
from iriskit.datasets.splits import assign_splits, leaks
from iriskit.errors import InvalidFile
from iriskit.image import find_images


def read_dataset(
    path: Path, problems: list[str], *, subject: re.Pattern[str] | None = None
) -> list[Sample]:
    """Every sample, each with a split. What is wrong with the listing is added to `problems`.

    `subject` finds the person in an image's file name: its first group, or else its whole match.
    The files themselves are not opened; `Sample.problems` does that.
    """
    samples = _read(path, (path if path.is_dir() else path.parent).resolve().name, "", problems)
    if not samples and not problems:
        raise InvalidFile(
            f"{path} holds no data set: no row of an index.csv, no `images` folder beside masks, "
            "and no COCO or LabelMe file."
        )
    if subject:
        for number, sample in enumerate(samples):
            if found := subject.search(sample.image.name):
                samples[number] = replace(sample, subject=found[min(1, subject.groups)] or "")
            else:
                problems.append(f"The subject pattern finds nothing in {sample.image.name}.")
    samples = assign_splits(samples)
    problems += leaks(samples)
    return samples


def _read(path: Path, name: str, split: str, problems: list[str]) -> list[Sample]:
    if not path.is_dir():
        if path.suffix.lower() == ".json":
            return read_coco(path, name, problems)
        return read_index(path, problems)
    if (path / "index.csv").exists():
        samples = read_index(path / "index.csv", problems)
    elif parts := {
        folder: part for word, folder in subfolders(path).items() if (part := split_named(word))
    }:
        samples = [s for folder, part in parts.items() for s in _read(folder, name, part, problems)]
    else:
        samples = _read_drawings(path, name, problems)
        if not samples and "images" in subfolders(path):
            samples = read_folders(path, name, problems)
    return [replace(sample, split=sample.split or split) for sample in samples]


def _read_drawings(folder: Path, name: str, problems: list[str]) -> list[Sample]:
    samples, labelme = [], []
    for file in find_images(folder, {".json"}):
        try:
            document = read_json(file)
        except InvalidFile as error:
            problems.append(str(error))
            continue
        if isinstance(document, dict) and "annotations" in document:
            samples += read_coco(file, name, problems)
        elif isinstance(document, dict) and "shapes" in document:
            labelme.append(file)
    return samples + read_labelme(labelme, folder, name, problems)
