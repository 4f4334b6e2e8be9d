import csv
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from pycocotools.coco import COCO

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.geometry.shapes import Box
from iriskit.io.image import read_grey
from iriskit.io.image_writer import write_picture


@pytest.fixture
def eyes(data, cli, tmp_path, monkeypatch):
    """Two images of one stem: a JPEG that lies on its side, and a PNG with two eyes."""
    monkeypatch.chdir(tmp_path)
    first, second = (read_grey(data / f"images/eye-002{number}-0.png") for number in (0, 1))
    write_picture(Path("in/a/eye.png"), np.hstack([first, second]))
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(first)).save("in/a/eye.jpg", exif=exif, quality=95)
    cli("segment", "in", "--out", "results")
    return [iriskit.segment_all(f"in/a/eye.{kind}") for kind in ("jpg", "png")]


@pytest.mark.filterwarnings("ignore:__array__ implementation")  # pycocotools, under NumPy 2
def test_pycocotools_and_training_read_the_coco_export(eyes, cli):
    assert cli("export", "coco", "results", "--out", "coco").exit_code == 0
    coco, problems = COCO("coco/annotations/instances_default.json"), []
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
                assert (note["area"], *note["bbox"]) == (
                    mask.sum(),
                    *cv2.boundingRect(mask * np.uint8(1)),
                )
        usable = np.any([eye.masks.iris for eye in found], axis=0)
        assert np.array_equal(sample.load().masks["iris"], usable)


def test_osiris_gets_whole_pixels_and_angles_that_turn_upward(eyes, cli):
    Path("in/a/eye.png").rename("in/two.eyes.png")
    cli("segment", "in", "--out", "renamed")
    assert cli("export", "osiris", "renamed", "--out", "osiris").exit_code == 0
    for stem, eye in zip(("eye", "two.eyes", "two.eyes.eye1"), [*eyes[0], *eyes[1]], strict=True):
        assert np.array_equal(cv2.imread(f"osiris/{stem}_mask.bmp", 0), eye.masks.usable * 255)
        lines = [line.split() for line in Path(f"osiris/{stem}_para.txt").read_text().splitlines()]
        for (count,), words, ellipse in zip(
            lines[:2], lines[2:], (eye.pupil, eye.limbus), strict=True
        ):
            x, y = (np.array([int(word) for word in words[start::3]]) for start in (0, 1))
            angles = np.array(words[2::3], float)
            assert (len(angles), np.diff(angles).min() > 0) == (int(count), True)
            assert np.abs(ellipse.reach(x, y) - 1).max() * ellipse.radius < 0.8
            turned = np.angle((x - ellipse.x + 1j * (ellipse.y - y)) * np.exp(-1j * angles))
            assert np.abs(turned).max() < 0.08


def test_images_that_osiris_cannot_tell_apart_get_copies_under_new_names(eyes, cli):
    assert cli("export", "osiris", "results", "--out", "osiris").exit_code == 0
    assert not Path("osiris/eye_mask.bmp").exists()
    sources = {"a_eye": "eye.jpg", "a_eye.1": "eye.png", "a_eye.1.eye1": "eye.png"}
    for (stem, source), eye in zip(sources.items(), [*eyes[0], *eyes[1]], strict=True):
        assert np.array_equal(read_grey(f"osiris/{stem}.png"), read_grey(f"in/a/{source}"))
        assert np.array_equal(read_grey(f"osiris/{stem}_mask.bmp") > 0, eye.masks.usable)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
@pytest.mark.usefixtures("eyes")
@pytest.mark.parametrize(("kind", "pictures"), [("coco", "eye*"), ("unwrapped", "*_iris.png")])
def test_only_their_owner_can_read_pictures_of_an_iris(kind, pictures, cli):
    cli("export", kind, "results", "--out", "out")
    assert {path.stat().st_mode & 0o777 for path in Path("out").rglob(pictures)} == {0o600}


def test_an_unwrapped_iris_runs_outward_and_around(eyes, cli):
    eye, (x, y) = eyes[0][0], Box.of(eyes[0][0].masks.shape).grid()
    ring = 100 * eye.limbus.reach(x, y) + 60 * (y > eye.limbus.y)
    Image.fromarray(np.minimum(ring, 255).astype(np.uint8)).save("in/a/eye.jpg", quality=98)
    eye.save("results/masks/a/eye.jpg.png")  # which, unlike the command's, fits any image
    assert cli("export", "unwrapped", "results", "--out", "sheets").exit_code == 0
    sheet, mask = (read_grey(f"sheets/a/eye_{name}.png") for name in ("iris", "mask"))
    assert (sheet.shape, set(np.unique(mask))) == ((64, 512), {0, 255})
    assert sheet[-1, [128, 384]] == pytest.approx([160, 100], abs=4)
    assert (np.diff(sheet[::16, 384].astype(int)) > 5).all()
    assert mask[8:56, 10:40].mean() > 200


def test_a_table_from_a_spreadsheet_chooses_what_is_exported(eyes, cli, table):
    rows = table("results/results.csv")
    with Path("results/doubtful.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([rows[0].keys(), rows[0].values()])
    assert cli("export", "osiris", "results/doubtful.csv", "--out", "osiris").exit_code == 0
    assert {path.name for path in Path("osiris").glob("eye*")} == {"eye_mask.bmp", "eye_para.txt"}


@pytest.mark.usefixtures("eyes")
def test_a_missing_image_is_named_and_the_rest_goes_on(cli):
    Path("in/a/eye.jpg").unlink()
    result = cli("export", "coco", "results", "--out", "coco")
    assert (result.exit_code, "eye.jpg is missing" in result.stderr) == (1, True)
    assert len(COCO("coco/annotations/instances_default.json").imgs) == 1


@pytest.mark.usefixtures("eyes")
def test_an_image_that_was_replaced_is_not_paired_with_the_old_masks(cli):
    write_picture(Path("in/a/eye.png"), read_grey("in/a/eye.png")[::-1])
    result = cli("export", "unwrapped", "results", "--out", "sheets")
    assert (result.exit_code, "eye.png is not the file" in result.stderr) == (1, True)


def test_a_table_cannot_make_it_write_outside_its_folder(cli, tmp_path):
    (tmp_path / "results.csv").write_text("file,mask\na.png,masks/../../a.png.png\n")
    result = cli("export", "osiris", tmp_path, "--out", tmp_path / "out")
    assert (result.exit_code, "line 2" in result.stderr) == (2, True)
