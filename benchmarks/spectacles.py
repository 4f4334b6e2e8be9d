"""Copy a set's `test` split, with spectacles and glare drawn over every second image.

spectacles.py CORPUS SET OUT
"""

import sys
from pathlib import Path

import numpy as np

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.io.image import read_grey
from iriskit.io.image_writer import write_picture
from iriskit.io.table_writer import write_table
from iriskit.parallel.threads import map_in_threads
from iriskit.synthetic.reflections import behind_spectacles


def main(corpus, name, out):
    samples = [s for s in read_dataset(corpus, []) if s.set == name and s.split == "test"]
    segmenter = iriskit.Segmenter(model="fast", threads=1)

    def row(job):
        number, sample = job
        image = sample.image.resolve()
        if number % 2:
            grey = read_grey(image)
            rng = np.random.default_rng(number)
            picture, _ = behind_spectacles(rng, grey / np.float32(255), segmenter(grey).limbus)
            image = out.resolve() / f"{number}.png"
            write_picture(image, np.clip(255 * picture + 0.5, 0, 255).astype(np.uint8))
        return {"image": str(image), "subject": sample.subject, "eye": sample.eye, "split": "test"}

    rows = list(map_in_threads(row, enumerate(samples)))
    write_table(out / "index.csv", list(rows[0]), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
