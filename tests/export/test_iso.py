import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import iriskit
from iriskit import read_records, write_records
from iriskit.batch import image_task
from iriskit.io.image import read_grey
from iriskit.io.image_writer import picture_bytes, write_picture
from iriskit.synthetic.render import render_eye
from iriskit.visualization.overlay import overlay

FIRST = render_eye(20, size=(320, 240), difficulty=0.3).image
SECOND = render_eye(21, size=(320, 240), difficulty=0.3).image
BLANK = np.full((240, 320), 128, np.uint8)


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def segmented(cli):
    """A record of two eyes, with a picture of nothing before them."""
    write_records("in/ada.iso", [BLANK, (FIRST, "right"), (SECOND, "left")])
    assert cli("segment", "in", "--out", "results", "--overlays").exit_code == 0


@pytest.mark.parametrize("image_format", ["png", "jpeg2000"])
@pytest.mark.parametrize("pixels", [FIRST, FIRST * np.uint16(200), FIRST.astype(int) // 2])
def test_no_grey_level_is_lost(pixels, image_format):
    write_records("a.iso", [pixels], image_format=image_format)
    (record,) = read_records("a.iso")
    assert record.image_format == image_format
    assert record.is_lossy is False
    assert np.array_equal(record.image, pixels)


def test_the_header_counts_images_and_eyes():
    write_records("a.iso", [(FIRST, "left"), (FIRST, "left"), (SECOND, "right")])
    content = Path("a.iso").read_bytes()
    assert content[:8] == b"IIR\x00020\x00"
    assert int.from_bytes(content[8:12]) == len(content)
    assert int.from_bytes(content[12:14]) == 3
    assert content[15] == 2
    assert [record.side for record in read_records(content)] == ["left", "left", "right"]


def test_a_ratio_gives_a_small_lossy_image():
    write_records("a.iso", (FIRST, "left"), image_format="jpeg2000", ratio=20)
    (record,) = read_records("a.iso")
    assert record.is_lossy
    assert len(record.data) == pytest.approx(FIRST.size / 20, rel=0.1)


def test_a_picture_that_was_a_jpeg_is_marked_lossy():
    write_records("a.iso", picture_bytes(FIRST, ".jpg"))
    assert read_records("a.iso")[0].is_lossy


def test_a_cropped_iris_is_centred_within_its_margins(rendered, eye):
    write_records("a.iso", [rendered.image], cropped=True)
    (record,) = read_records("a.iso")
    found = iriskit.segment(record.image).limbus
    assert record.kind == "cropped"
    assert record.width == pytest.approx(3.2 * eye.limbus.radius, abs=1)
    assert record.height == pytest.approx(2.4 * eye.limbus.radius, abs=1)
    assert found.x == pytest.approx(record.width / 2, abs=2)
    assert found.y == pytest.approx(record.height / 2, abs=2)
    assert record.iris_x.smallest == pytest.approx(found.x, abs=2)
    assert record.iris_y.largest == pytest.approx(found.y, abs=2)


def test_a_margin_beyond_the_picture_is_black(rendered, eye):
    left = round(eye.limbus.x - 1.3 * eye.limbus.radius)
    write_records("a.iso", [rendered.image[:, left:]], cropped=True)
    image = read_grey("a.iso")
    assert not image[:, : round(0.2 * eye.limbus.radius)].any()
    assert image[:, round(0.4 * eye.limbus.radius)].any()


def test_one_side_is_not_given_to_two_eyes():
    with pytest.raises(iriskit.UnfitImage, match="2 eyes"):
        write_records("a.iso", [(np.hstack([FIRST, SECOND]), "left")], cropped=True)


def test_a_failure_leaves_the_record_that_was_there():
    write_records("a.iso", [FIRST])
    with pytest.raises(iriskit.EyeNotFound):
        write_records("a.iso", [SECOND, BLANK], cropped=True)
    assert np.array_equal(read_grey("a.iso"), FIRST)


def test_a_record_replaces_a_record_but_no_other_file():
    write_records("a.iso", [FIRST])
    write_records("a.iso", [SECOND])
    assert np.array_equal(read_grey("a.iso"), SECOND)
    Path("disk.iso").write_bytes(b"precious")
    with pytest.raises(iriskit.InvalidFile, match="no iris record"):
        write_records("disk.iso", [FIRST])


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_only_its_owner_can_read_a_record():
    write_records("a.iso", [FIRST])
    assert Path("a.iso").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("images", "options", "cause"),
    [
        ([], {}, "1 to 65535 images"),
        ([(FIRST, "L")], {}, "A side is"),
        ([FIRST], {"image_format": "jpeg"}, "image_format"),
        ([FIRST], {"ratio": 10}, "Only JPEG 2000"),
        ([FIRST], {"image_format": "jpeg2000", "ratio": 0}, "above 1"),
    ],
)
def test_a_wrong_call_is_refused(images, options, cause):
    with pytest.raises(ValueError, match=cause):
        write_records("a.iso", images, **options)


def test_the_eyes_of_all_images_are_found():
    write_records("a.iso", [SECOND, BLANK, FIRST])
    eyes = [iriskit.segment(image) for image in (SECOND, FIRST)]
    assert [eye.limbus for eye in iriskit.segment_all("a.iso")] == [eye.limbus for eye in eyes]
    assert iriskit.segment("a.iso").confidence == max(eye.confidence for eye in eyes)


@pytest.mark.usefixtures("segmented")
def test_each_image_of_a_record_gets_a_row(table):
    rows = table("results/results.csv")
    assert [row["mask"] for row in rows] == ["masks/ada.iso.png", "masks/ada.iso.eye1.png", ""]
    assert float(rows[1]["limbus_x"]) == pytest.approx(iriskit.segment(SECOND).limbus.x, abs=0.01)
    assert rows[2]["status"] == "no_eye"
    assert "image 0 of" in rows[2]["message"]


@pytest.mark.usefixtures("segmented")
def test_the_overlay_shows_each_eye_on_its_own_image():
    sheet = np.asarray(Image.open("results/overlays/ada.iso.jpg")).astype(int)
    assert np.abs(sheet[:240, :320] - 128).mean() < 1
    assert np.abs(sheet[:240, 320:] - overlay(FIRST, iriskit.segment(FIRST))).mean() < 3
    assert np.abs(sheet[240:, :320] - overlay(SECOND, iriskit.segment(SECOND))).mean() < 3


@pytest.mark.usefixtures("segmented")
@pytest.mark.parametrize(("kind", "folder"), [("coco", "out/images/default"), ("osiris", "out")])
def test_an_export_gives_each_eye_its_own_image(kind, folder, cli):
    cli("export", kind, "results", "--out", "out")
    assert np.array_equal(read_grey(f"{folder}/ada.png"), FIRST)
    assert np.array_equal(read_grey(f"{folder}/ada.eye1.png"), SECOND)


@pytest.mark.usefixtures("segmented")
def test_cocos_annotations_belong_to_their_own_images(cli):
    cli("export", "coco", "results", "--out", "out")
    coco = json.loads(Path("out/annotations/instances_default.json").read_text())
    (pupil,) = (kind["id"] for kind in coco["categories"] if kind["name"] == "pupil")
    areas = {a["image_id"]: a["area"] for a in coco["annotations"] if a["category_id"] == pupil}
    assert areas[2] == iriskit.segment(SECOND).masks.pupil.sum()


@pytest.mark.usefixtures("segmented")
def test_an_iris_is_unwrapped_from_its_own_image(cli):
    write_picture(Path("alone/second.png"), SECOND)
    cli("segment", "alone", "--out", "other")
    cli("export", "unwrapped", "other", "--out", "expected")
    cli("export", "unwrapped", "results", "--out", "out")
    assert np.array_equal(read_grey("out/ada.eye1_iris.png"), read_grey("expected/second_iris.png"))


@pytest.mark.usefixtures("segmented")
def test_a_mask_that_has_forgotten_its_image_is_paired_with_none(cli):
    iriskit.segment(SECOND).save("results/masks/ada.iso.eye1.png")
    assert "which image" in cli("export", "coco", "results", "--out", "out").stderr


@pytest.mark.usefixtures("segmented")
def test_an_exported_record_keeps_its_sides_and_says_where_the_iris_is(cli):
    cli("export", "iso", "results", "--out", "out")
    right, left = read_records("out/ada.iso")
    iris = iriskit.segment(SECOND).limbus
    assert right.side == "right"
    assert left.side == "left"
    assert np.array_equal(left.image, SECOND)
    assert left.iris_x == (int(iris.x), int(iris.x) + 1)
    assert left.iris_y == (int(iris.y), int(iris.y) + 1)
    assert left.iris_diameter == (int(2 * iris.b), int(2 * iris.a) + 1)


def test_a_mirrored_record_is_exported_as_its_iris_was_found(cli):
    write_records("a.iso", [FIRST[:, ::-1]])
    write_records("a.iso", replace(read_records("a.iso")[0], is_mirrored=True))
    cli("segment", "a.iso", "--out", "results")
    cli("export", "iso", "results", "--out", "out")
    (record,) = read_records("out/a.iso")
    assert record.is_mirrored is False
    assert np.array_equal(read_grey(record.data), FIRST)


def test_a_frame_of_two_eyes_is_exported_as_an_image_for_each(eyes, cli):
    cli("export", "iso", "results", "--out", "out")
    first, second = read_records("out/a/eye.1.iso")
    assert np.array_equal(np.hstack([first.image, second.image]), read_grey("in/a/eye.png"))
    assert first.width + second.iris_x.smallest == int(eyes[1][1].limbus.x)


@pytest.mark.usefixtures("segmented")
def test_the_command_crops_and_writes_jpeg_2000(cli):
    cli("export", "iso", "results", "--out", "out", "--cropped", "--jpeg2000")
    record, _ = read_records("out/ada.iso")
    assert record.kind == "cropped"
    assert record.image_format == "jpeg2000"
    assert iriskit.compare(iriskit.encode(record.image), iriskit.encode(FIRST)).is_match


@pytest.mark.usefixtures("segmented")
def test_the_options_of_iso_are_refused_for_another_format(cli):
    assert "are for iso" in cli("export", "coco", "results", "--out", "out", "--cropped").stderr


def test_a_large_file_that_is_no_image_is_not_read_whole(cli, table, monkeypatch):
    with Path("disk.iso").open("wb") as file:
        file.truncate(20 << 20)
    monkeypatch.setattr(image_task, "checksum", pytest.fail)
    cli("segment", "disk.iso", "--out", "results")
    assert table("results/results.csv")[0]["status"] == "unreadable"


@pytest.mark.usefixtures("segmented")
def test_a_record_of_several_images_is_segmented_again_when_it_changes(cli, table):
    write_records("in/ada.iso", [FIRST, SECOND])
    cli("segment", "in", "--out", "results", "--overlays")
    assert [row["status"] for row in table("results/results.csv")] == ["ok", "ok"]
