import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import iriskit
from iriskit.io.image import read_raw
from iriskit.io.image_writer import write_picture
from iriskit.masks import write_labels


@pytest.fixture
def folder(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, source in {"a/eye.png": "20", "b/eye.png": "21", "b/eye.bmp": "22"}.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(data / f"images/eye-00{source}-0.png", Path("in", name))
    return Path("in")


def test_each_image_gets_its_own_row_mask_and_overlay(cli, folder, table):
    result = cli("segment", folder, folder / "a/eye.png", "--out", "out", "--overlays")
    rows = table(Path("out/results.csv"))
    assert (result.exit_code, len(rows)) == (0, 3)
    for row in rows:
        expected, saved = iriskit.segment(row["file"]), iriskit.Eye.load(Path("out", row["mask"]))
        assert float(row["limbus_radius"]) == pytest.approx(expected.limbus.radius, abs=0.01)
        assert saved.pupil.centre == pytest.approx(expected.pupil.centre, abs=0.01)
    assert len(list(Path("out/overlays").rglob("*.jpg"))) == 3


def test_each_of_two_eyes_gets_a_row_and_a_mask(cli, folder):
    pair = np.hstack([Image.open(folder / name) for name in ("a/eye.png", "b/eye.png")])
    write_picture(Path("two/pair.png"), pair)
    command = "segment", "two", "--out", "two/out", "--overlays", "--json"
    rows = json.loads(cli(*command).stdout)
    assert [(row["eye"], row["pupil_x"] > 320) for row in rows] == [(0, False), (1, True)]
    for row in rows:
        assert iriskit.Eye.load(Path("two/out", row["mask"])).pupil.x == row["pupil_x"]
    write_picture(Path("two/pair.png"), pair[:, :320])
    assert len(json.loads(cli(*command, "--overwrite").stdout)) == 1
    assert [path.name for path in Path("two/out/masks").iterdir()] == ["pair.png.png"]


def test_a_bad_file_gets_a_row_and_the_rest_goes_on(cli, folder, table):
    (folder / "0 [red].jpg").write_text("text")
    Image.new("L", (640, 480), 90).save(folder / "1.png")
    result = cli("segment", folder, "--out", "out", "--json")
    assert result.exit_code == 1
    assert [row["status"] for row in json.loads(result.stdout)] == [
        "unreadable",
        "no_eye",
        "ok",
        "ok",
        "ok",
    ]
    assert "0 [red].jpg is not a PNG" in result.stderr
    assert table(Path("out/results.csv"))[1]["pupil_x"] == ""


def test_a_files_name_stays_text_in_a_spreadsheet(cli, folder, table):
    shutil.copy(folder / "a/eye.png", "=1+1.png")
    cli("segment", "=1+1.png", "--out", "out")
    assert table(Path("out/results.csv"))[0]["file"] == "./=1+1.png"


def test_results_are_replaced_only_on_request_and_never_read_as_input(cli, folder, table):
    command = "segment", folder, "--out", folder / "out"
    cli(*command, "--overlays")
    again = cli(*command)
    assert (again.exit_code, "--overwrite" in again.stderr) == (2, True)
    Image.new("L", (64, 48)).save(folder / "a/eye.png")
    assert cli(*command, "--overwrite").exit_code == 1
    assert len(table(folder / "out/results.csv")) == 3
    assert not (folder / "out/masks/a/eye.png.png").exists()
    cli("segment", folder / "b/eye.bmp", "--out", folder / "out", "--overwrite")
    assert {path.name for path in (folder / "out").rglob("*.*")} == {
        "results.csv",
        "report.html",
        ".iriskit-progress",
        "eye.bmp.png",
    }


def test_a_users_own_masks_are_not_written_over(cli, folder):
    Path("mine/masks").mkdir(parents=True)
    Path("mine/masks/eye.png.png").write_text("a day's work")
    assert cli("segment", folder / "a", "--out", "mine").exit_code == 2
    assert Path("mine/masks/eye.png.png").read_text() == "a day's work"


@pytest.mark.parametrize(
    "call",
    [
        ("segment", "gone.png", "--out", "out"),
        ("segment", "in", "--out", "out", "--model", "best"),
        ("evaluate", "in"),
        ("render", "--out", "in"),
        ("train", "in", "--out", "out", "--loss", "D+X"),
        ("labels", "vote", "in", "--out", "out"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(call, cli, folder):
    result = cli(*call)
    assert (result.exit_code, result.stdout, Path("out").exists()) == (2, "", False)
    assert "Error" in result.stderr


def test_rendered_eyes_can_be_evaluated(cli, tmp_path):
    cli("render", "--out", tmp_path / "eyes", "--count", 3, "--width", 320, "--height", 240)
    Image.new("L", (320, 240)).save(tmp_path / "eyes/images/eye-0001-0.png")
    command = "evaluate", tmp_path / "eyes", "--split", "all"
    summary = json.loads(cli(*command, "--json", "--out", tmp_path / "out", "--worst", 1).stdout)[
        "synthetic"
    ]
    assert (summary["images"], summary["failed"], summary["ar_0.1"]) == (3, 1, 2 / 3)
    assert 0.6 < summary["iris_iou"] < 2 / 3
    assert [path.name for path in (tmp_path / "out/worst").iterdir()] == [
        "synthetic-rank01-eye-0001-0.jpg"
    ]
    assert f"{summary['iris_iou']:.4f}" in cli(*command).stdout


def test_voting_writes_the_majority_and_the_agreement(cli, tmp_path):
    for name, labels in {"a": [2, 2, 0], "b": [2, 2, 0], "c": [2, 0, 0]}.items():
        write_labels(tmp_path / name / "x.png", np.array([labels], np.uint8))
    result = cli(
        "labels", "vote", *(tmp_path / name for name in "abc"), "--out", tmp_path / "out", "--json"
    )
    assert read_raw(tmp_path / "out/x.png")[0].tolist() == [[2, 2, 0]]
    assert json.loads(result.stdout) == pytest.approx({"eyeball": 2 / 3, "iris": 2 / 3})


def test_alignment_writes_masks_depths_and_histograms(cli, tmp_path, table):
    for name, width in {"a": 3, "b": 7}.items():
        write_picture(tmp_path / "in" / f"{name}.png", np.abs(np.mgrid[-9:9, :9][0]) <= width // 2)
    assert cli("labels", "align", tmp_path / "in", "--out", tmp_path / "out").exit_code == 0
    thin, thick = table(tmp_path / "out/depths.csv")
    assert (
        thin["depth_before"] != thin["depth_after"] == thick["depth_before"] == thick["depth_after"]
    )
    assert (tmp_path / "out/depths.svg").stat().st_size > 1000
