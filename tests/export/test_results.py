import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import iriskit
from iriskit.io.image import read_grey
from iriskit.io.image_writer import write_picture
from iriskit.masks import IRIS, LASH, labels_png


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
    assert result.exit_code == 1
    assert "eye.jpg is missing" in result.stderr
    assert len(COCO("coco/annotations/instances_default.json").imgs) == 1


@pytest.mark.usefixtures("eyes")
def test_an_image_that_was_replaced_is_not_paired_with_the_old_masks(cli):
    write_picture(Path("in/a/eye.png"), read_grey("in/a/eye.png")[::-1])
    result = cli("export", "unwrapped", "results", "--out", "sheets")
    assert result.exit_code == 1
    assert "eye.png is not the file" in result.stderr


def test_a_table_cannot_make_it_write_outside_its_folder(cli, tmp_path):
    (tmp_path / "results.csv").write_text("file,mask\na.png,masks/../../a.png.png\n")
    result = cli("export", "osiris", tmp_path, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert "line 2" in result.stderr


@pytest.mark.usefixtures("eyes")
def test_a_missing_mask_is_named_and_the_rest_goes_on(cli):
    mask = Path("results/masks/a/eye.jpg.png")
    mask.unlink()
    result = cli("export", "unwrapped", "results", "--out", "sheets")
    assert result.exit_code == 1
    assert f"{mask}: No such file or directory." in result.stderr
    assert "1 exported, 1 failed" in result.stdout


MASK = Path("results/masks/a/eye.jpg.png")


def with_eraser(picture):
    rgba = np.array(picture.convert("RGBA"))
    rgba[np.asarray(picture) == 0] = (0, 200, 140, 0)
    return Image.fromarray(rgba)


SAVED_AS = {
    "palette": lambda picture: picture,
    "RGB": lambda picture: picture.convert("RGB"),
    "palette in another order": lambda picture: picture.remap_palette(list(range(16))[::-1]),
    "grey values": lambda picture: Image.fromarray(np.asarray(picture)),
    "erased": with_eraser,
}


def paint_lashes(saved_as=SAVED_AS["RGB"]):
    """Cover the iris's upper half, and return the usable pixels that are left."""
    eye = iriskit.Eye.load(MASK)
    labels = eye.masks.labels()
    upper_half = labels[: round(eye.limbus.y)]
    upper_half[upper_half == IRIS] = IRIS + LASH
    MASK.write_bytes(labels_png(labels))
    with Image.open(MASK) as picture:
        saved_as(picture.copy()).save(MASK)
    return labels == IRIS


def contours(folder):
    (file,) = Path(folder).glob("a_eye_para.txt")
    return np.array(file.read_text().split(), float)


@pytest.mark.usefixtures("eyes")
@pytest.mark.parametrize("name", SAVED_AS)
def test_an_edited_mask_is_exported_with_the_ellipses_in_the_table(name, cli):
    cli("export", "osiris", "results", "--out", "before")
    usable = paint_lashes(SAVED_AS[name])
    assert cli("export", "osiris", "results", "--out", "after").exit_code == 0
    assert np.array_equal(read_grey("after/a_eye_mask.bmp") > 0, usable)
    assert contours("after") == pytest.approx(contours("before"))


@pytest.mark.usefixtures("eyes")
def test_the_ellipses_may_have_decimal_commas(cli):
    cli("export", "osiris", "results", "--out", "before")
    paint_lashes()
    with Path("results/results.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    with Path("results/saved.csv").open("w", newline="") as file:
        for row in rows:
            cells = [cell if "eye" in cell else cell.replace(".", ",") for cell in row]
            csv.writer(file, delimiter=";").writerow(cells)
    assert cli("export", "osiris", "results/saved.csv", "--out", "after").exit_code == 0
    assert contours("after") == pytest.approx(contours("before"))


@pytest.mark.usefixtures("eyes")
@pytest.mark.parametrize(
    ("edit", "way_out"),
    [
        (lambda picture: picture.convert("RGB").rotate(1, Image.BILINEAR), "hard pencil"),
        (lambda picture: picture.crop((0, 0, 50, 50)), "as its image is"),
    ],
)
def test_an_edit_that_cannot_be_used_is_named_with_the_way_out(edit, way_out, cli):
    paint_lashes(edit)
    result = cli("export", "coco", "results", "--out", "coco")
    assert "edited" in result.stderr
    assert way_out in result.stderr
    assert "1 exported, 1 failed" in result.stdout


@pytest.mark.usefixtures("eyes")
def test_an_edited_mask_needs_a_table_with_its_ellipses(cli):
    paint_lashes()
    Path("results/few.csv").write_text("file,mask,pupil_x\nin/a/eye.jpg,masks/a/eye.jpg.png,9\n")
    assert "all the columns" in cli("export", "coco", "results/few.csv", "--out", "coco").stderr
