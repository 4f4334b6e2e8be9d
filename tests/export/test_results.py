import csv
from pathlib import Path

import pytest
from pycocotools.coco import COCO

from iriskit.io.image import read_grey
from iriskit.io.image_writer import write_picture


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
