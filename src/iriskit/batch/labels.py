"""Vote on, and align, folders of label files."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from iriskit.datasets.folders import masks_by_name
from iriskit.datasets.label_voting import agreement, majority, vote
from iriskit.datasets.lash_alignment import Pens, Strategy, mean_depth
from iriskit.datasets.mask_files import check_size, read_binary, read_labels
from iriskit.errors import InvalidFile
from iriskit.geometry.shapes import Mask
from iriskit.io.files import require_empty
from iriskit.io.image_writer import write_picture
from iriskit.io.table_writer import new_table, write_table
from iriskit.masks import Masks, write_labels
from iriskit.measurements.rows import Row
from iriskit.visualization import plots

Value = TypeVar("Value", bound=np.generic)
AGREED = ("eyeball", "iris", "pupil", "eyelashes", "reflections")


def matched_files(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """For each name, its file in every folder."""
    listings = [masks_by_name(folder) for folder in folders]
    names = sorted({name for listing in listings for name in listing})
    missing = [
        f"{folder} has no mask for {name}."
        for folder, listing in zip(folders, listings, strict=True)
        for name in names
        if name not in listing
    ]
    if missing or not names:
        raise InvalidFile("\n".join(missing) or f"{folders[0]} holds no mask.")
    return {name: [listing[name] for listing in listings] for name in names}


def vote_files(files: dict[str, list[Path]], out: Path, *, binary: bool) -> Iterator[Row]:
    """Write each majority into `out`, with `agreement.csv`, and yield the table's rows."""
    require_empty(out)
    for paths in files.values():  # a bad file must not leave half a vote behind
        _read_all(paths, read_binary if binary else read_labels)
    with new_table(out / "agreement.csv", ["file", *(["mask"] if binary else AGREED)]) as table:
        for name, paths in files.items():
            if binary:
                masks = _read_all(paths, read_binary)
                write_picture(out / f"{name}.png", majority(masks))
                row: Row = {"mask": agreement(masks)}
            else:
                labels = _read_all(paths, read_labels)
                write_labels(out / f"{name}.png", vote(labels))
                each = [Masks.from_labels(one) for one in labels]
                row = {part: agreement([getattr(one, part) for one in each]) for part in AGREED}
            table.add({"file": name} | row)
            yield row


def align_files(folder: Path, out: Path, strategy: Strategy) -> tuple[Pens, int]:
    """Write the lash masks of `folder`, aligned, with `depths.csv` and the histograms of Fig. 2.

    Returns the two pens that were found, and the number of masks that changed.
    """
    require_empty(out)
    files = {name: path for name, (path,) in matched_files([folder]).items()}
    before = {name: mean_depth(read_binary(path)) for name, path in files.items()}
    depths = [depth for depth in before.values() if depth]
    if not depths:
        raise InvalidFile(f"No mask in {folder} shows a lash.")
    pens, rows = Pens.of(depths), []
    for name, path in files.items():
        aligned: Mask = pens.align(read_binary(path), strategy)
        write_picture(out / f"{name}.png", aligned)
        rows.append(
            {"file": name, "depth_before": before[name], "depth_after": mean_depth(aligned)}
        )
    write_table(out / "depths.csv", list(rows[0]), rows)
    after = [row["depth_after"] for row in rows if isinstance(row["depth_after"], float)]
    plots.depth_histograms(out / "depths.svg", {"as drawn": depths, f"after: {strategy}": after})
    return pens, sum(row["depth_before"] != row["depth_after"] for row in rows)


def _read_all(
    paths: Sequence[Path], read: Callable[[Path], NDArray[Value]]
) -> list[NDArray[Value]]:
    arrays = [read(path) for path in paths]
    for path, array in zip(paths, arrays, strict=True):
        check_size(path, array.shape, arrays[0].shape, against=str(paths[0]))
    return arrays
