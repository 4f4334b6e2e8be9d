import os
import shutil
from pathlib import Path

import pytest

import iriskit

pytestmark = pytest.mark.usefixtures("among_shots")


def templates_in(folder):
    paths = (path for path in Path(folder).rglob("*.iris") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def place(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def test_an_image_gives_the_template_and_the_quality_that_python_does(cli, table):
    options = "--side", "left", "--encoder", "gabor-1"
    assert cli("encode", "a0.png", "--out", "out", *options).exit_code == 0
    (row,) = table("out/quality.csv")
    saved = iriskit.Template.load(Path("out", row["template"]))
    assert saved == iriskit.encode("a0.png", side="left", encoder="gabor-1")
    assert float(row["score"]) == pytest.approx(iriskit.assess("a0.png").score)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_only_the_owner_can_read_what_is_written(cli):
    cli("encode", "a0.png", "--out", "out")
    assert {path.stat().st_mode & 0o777 for path in Path("out").iterdir()} == {0o600}


def test_each_eye_of_a_record_or_a_frame_has_a_template(cli, table):
    place("a0-b0.iso", "in/r.iso")
    place("b1-a1.png", "in/f.png")
    cli("encode", "in", "--out", "out")
    assert templates_in("out") == ["f.png.eye1.iris", "f.png.iris", "r.iso.eye1.iris", "r.iso.iris"]
    assert [row["side"] for row in table("out/quality.csv")][2:] == ["right", "left"]


def test_a_video_s_row_names_its_best_frame(cli, shots, film, table):
    film("a.mp4", [shots["blurred"], shots["a0"], shots["blurred"]])
    cli("encode", "a.mp4", "--out", "out")
    assert table("out/quality.csv")[0]["frame"] == "1"


def test_a_poor_picture_is_encoded_with_its_faults(cli, table):
    result = cli("encode", "blurred.png", "--out", "out")
    assert result.stdout.startswith("1 encoded (1 too poor to enrol), 0 refused")
    assert "out of focus" in table("out/quality.csv")[0]["faults"]


def test_each_refused_file_has_a_row_with_its_reason(cli, table):
    Path("empty.png").touch()
    iriskit.encode("a0.png").save("saved.iris")
    files = ["empty.png", "flat.png", "three.png", "saved.iris"]
    assert cli("encode", *files, "--out", "out").exit_code == 1
    rows = table("out/quality.csv")
    assert [row["status"] for row in rows] == ["unreadable", "no_eye", "unfit", "unreadable"]
    assert rows[0]["message"] == "empty.png is empty."
    assert templates_in("out") == []


def test_no_two_eyes_get_the_same_name(cli):
    place("b1-a1.png", "in/x.png")
    others = ["in/x.png.eye1", "in/x.png.iris/y.png", "in/quality.csv/y.png", "in/sub/x.png"]
    for other in others:
        place("c0.png", other)
    assert cli("encode", "in", "in/x.png", "in/x.png.eye1", "--out", "out").exit_code == 0
    assert len(templates_in("out")) == 2 + len(others)


@pytest.mark.parametrize("name", ["quality.csv", "a0.png.iris", "a0.png.eye1.iris"])
def test_nothing_is_written_over_unasked(name, cli, templates):
    templates[1][0].save(f"out/{name}")
    result = cli("encode", "a0.png", "--out", "out")
    assert result.exit_code == 2
    assert "--overwrite" in result.stderr
    assert list(Path("out").iterdir()) == [Path("out", name)]
    assert iriskit.Template.load(f"out/{name}") == templates[1][0]


def test_a_file_that_is_no_template_is_never_written_over(cli):
    place("a0.png", "out/a0.png.iris")
    assert cli("encode", "a0.png", "--out", "out", "--overwrite").exit_code == 2
    assert Path("out/a0.png.iris").read_bytes() == Path("a0.png").read_bytes()


def test_overwriting_leaves_no_template_of_an_eye_that_is_gone(cli):
    place("b1-a1.png", "x.png")
    cli("encode", "x.png", "--out", "out")
    place("c0.png", "x.png")
    assert cli("encode", "x.png", "--out", "out", "--overwrite").exit_code == 0
    assert templates_in("out") == ["x.png.iris"]
    assert iriskit.Template.load("out/x.png.iris") == iriskit.encode("c0.png")


def test_overwriting_keeps_the_template_of_a_file_that_cannot_be_read(cli):
    cli("encode", "a0.png", "--out", "out")
    Path("a0.png").write_bytes(b"")
    assert cli("encode", "a0.png", "--out", "out", "--overwrite").exit_code == 1
    assert templates_in("out") == ["a0.png.iris"]


def test_a_folder_without_images_is_a_wrong_call(cli):
    Path("in").mkdir()
    assert cli("encode", "in", "--out", "out").exit_code == 2
