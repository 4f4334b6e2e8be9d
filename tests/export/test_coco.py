from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from iriskit.datasets.layouts import read_dataset


@pytest.mark.filterwarnings("ignore:__array__ implementation")  # pycocotools, under NumPy 2
def test_pycocotools_and_training_read_the_coco_export(eyes, cli):
    assert cli("export", "coco", "results", "--out", "coco").exit_code == 0
    coco = COCO("coco/annotations/instances_default.json")
    problems = []
    samples = read_dataset(Path("coco"), problems)
    assert not problems
    for image, found, sample in zip(coco.imgs.values(), eyes, samples, strict=True):
        with Image.open(Path("coco/images/default", image["file_name"])) as stored:
            assert stored.size == (image["width"], image["height"])
        for category in coco.cats.values():
            notes = coco.loadAnns(coco.getAnnIds(image["id"], category["id"]))
            masks = [getattr(eye.masks, category["name"]) for eye in found]
            for note, mask in zip(notes, filter(np.any, masks), strict=True):
                assert np.array_equal(coco.annToMask(note), mask)
                assert note["iscrowd"] == 1
                assert note["area"] == mask.sum()
                assert tuple(note["bbox"]) == cv2.boundingRect(mask * np.uint8(1))
        usable = np.any([eye.masks.iris for eye in found], axis=0)
        assert np.array_equal(sample.load().masks["iris"], usable)
