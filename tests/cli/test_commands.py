import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import iriskit
from iriskit.io.image_writer import write_picture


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
    assert result.exit_code == 0
    assert len(rows) == 3
    for row in rows:
        expected = iriskit.segment(row["file"])
        saved = iriskit.Eye.load(Path("out", row["mask"]))
        assert float(row["limbus_radius"]) == pytest.approx(expected.limbus.radius, abs=0.01)
        assert saved.pupil.centre == pytest.approx(expected.pupil.centre, abs=0.01)
    assert len(list(Path("out/overlays").rglob("*.jpg"))) == 3


def test_each_of_two_eyes_gets_a_row_and_a_mask(cli, folder):
    pair = np.hstack([Image.open(folder / name) for name in ("a/eye.png", "b/eye.png")])
    write_picture(Path("two/pair.png"), pair)
    command = "segment", "two", "--out", "two/out", "--overlays", "--json"
    rows = json.loads(cli(*command).stdout)
    assert [row["eye"] for row in rows] == [0, 1]
    assert rows[0]["pupil_x"] <= 320
    assert rows[1]["pupil_x"] > 320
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
    statuses = [row["status"] for row in json.loads(result.stdout)]
    assert statuses == ["unreadable", "no_eye", "ok", "ok", "ok"]
    assert "0 [red].jpg is not a PNG" in result.stderr
    assert table(Path("out/results.csv"))[1]["pupil_x"] == ""


def test_a_files_name_stays_text_in_a_spreadsheet(cli, folder, table):
    shutil.copy(folder / "a/eye.png", "=1+1.png")
    cli("segment", "=1+1.png", "--out", "out")
    assert table(Path("out/results.csv"))[0]["file"] == "./=1+1.png"


def test_results_are_replaced_only_on_request_and_never_read_as_input(cli, folder, table):
    command = "segment", folder, "--out", folder / "out"
    cli(*command, "--overlays")
    again = cli(*command, "--model", "fast")
    assert again.exit_code == 2
    assert "--overwrite" in again.stderr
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
    assert result.exit_code == 2
    assert result.stdout == ""
    assert not Path("out").exists()
    assert "Error" in result.stderr
