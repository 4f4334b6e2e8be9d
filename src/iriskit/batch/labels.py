"""Vote on, and align, folders of label files."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from iriskit.datasets.folders import masks_by_name
from iriskit.datasets.label_voting import agreement, majority, vote
from iriskit.datasets.lash_alignment import Pens, Strategy, mean_depth
from iriskit.datasets.mask_files import check_size, read_binary, read_labels
from iriskit.errors import InvalidFile
from iriskit.io.files import require_empty
from iriskit.io.image_writer import write_picture
from iriskit.io.table_writer import new_table
from iriskit.masks import Masks, write_labels
from iriskit.visualization import plots

Value = TypeVar("Value", bound=np.generic)
# Mean pairwise IoU by the name of a mask; None where nobody marked it.
Agreements: TypeAlias = dict[str, float | None]

_LABELLED_MASKS = ("eyeball", "iris", "pupil", "eyelashes", "reflections")  # in a label image
_BINARY_MASK = "mask"  # the column for files of one class


def matched_files(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """For each name, its file in every folder."""
    listings = [masks_by_name(folder) for folder in folders]
    names = sorted({name for listing in listings for name in listing})
    if not names:
        raise InvalidFile(f"{folders[0]} holds no mask.")
    missing = []
    for folder, listing in zip(folders, listings, strict=True):
        missing += [f"{folder} has no mask for {name}." for name in names if name not in listing]
    if missing:
        raise InvalidFile("\n".join(missing))
    return {name: [listing[name] for listing in listings] for name in names}


def vote_files(files: dict[str, list[Path]], out: Path, *, binary: bool) -> Iterator[Agreements]:
    """Write each majority into `out`, with `agreement.csv`, and yield each file's agreements."""
    require_empty(out)
    for paths in files.values():  # a bad file must not leave half a vote behind
        _read_all(paths, read_binary if binary else read_labels)
    mask_names = (_BINARY_MASK,) if binary else _LABELLED_MASKS
    vote_on = _vote_on_binary_masks if binary else _vote_on_label_images
    with new_table(out / "agreement.csv", ["file", *mask_names]) as table:
        for name, paths in files.items():
            agreements = vote_on(paths, out / f"{name}.png")
            table.add({"file": name, **agreements})
            yield agreements


def mean_agreements(by_file: Sequence[Agreements]) -> dict[str, float]:
    """For each mask, the mean over the files in which anybody marked it."""
    means = {}
    for name in by_file[0]:
        values = [agreements[name] for agreements in by_file]
        marked = [value for value in values if value is not None]
        if marked:
            means[name] = fmean(marked)
    return means


def _vote_on_binary_masks(paths: Sequence[Path], target: Path) -> Agreements:
    masks = _read_all(paths, read_binary)
    write_picture(target, majority(masks))
    return {_BINARY_MASK: agreement(masks)}


def _vote_on_label_images(paths: Sequence[Path], target: Path) -> Agreements:
    label_images = _read_all(paths, read_labels)
    write_labels(target, vote(label_images))
    by_annotator = [Masks.from_labels(labels) for labels in label_images]
    return {
        name: agreement([getattr(masks, name) for masks in by_annotator])
        for name in _LABELLED_MASKS
    }


def align_files(folder: Path, out: Path, strategy: Strategy) -> tuple[Pens, int]:
    """Write the lash masks of `folder`, aligned, with `depths.csv` and histograms of the depths.

    Returns the two pens that were found, and the number of masks that changed.
    """
    require_empty(out)
    files = {name: path for name, (path,) in matched_files([folder]).items()}
    before = {name: mean_depth(read_binary(path)) for name, path in files.items()}
    drawn_depths = [depth for depth in before.values() if depth]
    if not drawn_depths:
        raise InvalidFile(f"No mask in {folder} shows a lash.")
    pens = Pens.of(drawn_depths)

    after = {}
    for name, path in files.items():
        aligned = pens.align(read_binary(path), strategy)
        write_picture(out / f"{name}.png", aligned)
        after[name] = mean_depth(aligned)

    with new_table(out / "depths.csv", ["file", "depth_before", "depth_after"]) as table:
        for name in files:
            table.add({"file": name, "depth_before": before[name], "depth_after": after[name]})
    aligned_depths = [depth for depth in after.values() if depth is not None]
    histograms = {"as drawn": drawn_depths, f"after: {strategy}": aligned_depths}
    plots.depth_histograms(out / "depths.svg", histograms)
    changed = sum(before[name] != after[name] for name in files)
    return pens, changed


def _read_all(
    paths: Sequence[Path], read: Callable[[Path], NDArray[Value]]
) -> list[NDArray[Value]]:
    """Read files that must all have one size."""
    arrays = [read(path) for path in paths]
    for path, array in zip(paths, arrays, strict=True):
        check_size(path, array.shape, arrays[0].shape, against=str(paths[0]))
    return arrays
