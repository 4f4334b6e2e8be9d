"""Write the index that the bundled networks learn from: the corpus's, and what it leaves unsaid.

    prepare.py CORPUS PICTURES OUT

PICTURES is a folder of pictures without any eye. Crops of them become the set `things`.
"""

import argparse
import csv
from pathlib import Path

import cv2
import numpy as np

from iriskit.io.image import read_grey
from iriskit.io.listing import find_images
from iriskit.io.pixels import to_uint8

# What each set's L and R are, as photographed. By looking: other sets show no corners, or mix both.
SIDES = {name: {"L": "L", "R": "R"} for name in ("portraits", "lamp", "mmu1", "ubiris")}
SIDES["mmu2"] = {"L": "R", "R": "L"}
CROP = (320, 240)  # width and height in pixels
CROPS_A_PICTURE = 10


def eye_rows(corpus):
    with (corpus / "index.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] != "test"]
    for row in rows:
        for column, cell in row.items():
            if cell and (column == "image" or column.endswith("_mask")):
                row[column] = str(corpus / cell)
        row["eye"] = SIDES.get(row["set"], {}).get(row["eye"], "unknown")
        row["state"] = "closed" if row["set"] == "shut" else ""
        if row["set"] != "pink":
            yield row
        # Its masks are whole ellipses. Some are left out, in open eyes and shut ones alike.
        elif pupil := ellipse_cells(row["pupil_mask"]):
            yield row | pupil


def ellipse_cells(mask_path):
    """The pupil's columns, for a mask that was drawn as an ellipse. Empty if none was."""
    contours, _ = cv2.findContours(read_grey(mask_path), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if len(contours) != 1:
        return {}
    (x, y), (width, height), degrees = cv2.fitEllipse(contours[0])
    cells = {"x": x, "y": y, "a": width / 2, "b": height / 2, "angle": np.radians(degrees)}
    return {f"pupil_{part}": f"{value:.3f}" for part, value in cells.items()}


def thing_rows(pictures, out):
    rng = np.random.default_rng(0)
    for number, path in enumerate(find_images(pictures)):
        grey = to_uint8(read_grey(path))
        for count in range(CROPS_A_PICTURE):
            zoom = np.exp(rng.uniform(0, 1.8)) if count else 1
            height, width = (max(round(side / zoom), 1) for side in grey.shape)
            top = rng.integers(grey.shape[0] - height + 1)
            left = rng.integers(grey.shape[1] - width + 1)
            crop = grey[top : top + height, left : left + width]
            scale = min(CROP[0] / width, CROP[1] / height, 1)
            crop = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            if min(crop.shape) >= 32 and crop.std() > 2:  # a blank crop teaches nothing
                file = out / "things" / f"{number}-{count}.png"
                cv2.imwrite(str(file), crop)
                yield {"set": "things", "split": "train", "image": str(file), "state": "no_eye"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "pictures", "out"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    options = parser.parse_args()
    (options.out / "things").mkdir(parents=True, exist_ok=True)
    rows = [*eye_rows(options.corpus), *thing_rows(options.pictures, options.out)]
    with (options.out / "index.csv").open("w", newline="") as file:
        index = csv.DictWriter(file, rows[0])
        index.writeheader()
        index.writerows(rows)


if __name__ == "__main__":
    main()
