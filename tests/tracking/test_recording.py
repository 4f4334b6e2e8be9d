import io
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image

import iriskit
from iriskit.io.video import read_frames


def moved(image, x, y=0.0):
    matrix = np.array([[1, 0, x], [0, 1, y]], float)
    return cv2.warpAffine(
        image, matrix, image.shape[::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )


def test_a_sliding_pupil_is_followed_to_a_tenth_of_a_pixel(rendered, film, tmp_path):
    shifts = np.outer(np.arange(60), (0.37, -0.21))
    rows = list(
        iriskit.track(film(tmp_path / "a.mp4", [moved(rendered.image, *s) for s in shifts]))
    )
    found = np.array([[row[f"pupil_{name}"] for name in ("x", "y", "radius")] for row in rows])
    found[:, :2] -= shifts
    assert found.std(axis=0).max() < 0.1
    x, y, radius = found.mean(axis=0)
    assert x == pytest.approx(rendered.pupil.x, abs=0.6)
    assert y == pytest.approx(rendered.pupil.y, abs=0.6)
    assert radius == pytest.approx(rendered.pupil.radius, abs=0.6)


@pytest.mark.parametrize("engine", ["neural", "pushpull"])
def test_black_frames_are_lost_and_the_eye_is_found_again_elsewhere(engine, wide):
    frames = [wide.image] * 3 + [np.zeros_like(wide.image)] * 2 + [moved(wide.image, 70)] * 2
    rows = list(iriskit.track(frames, engine=engine, frame_rate=50))
    assert [row["blink"] for row in rows] == [0] * 7
    assert [row["eye"] for row in rows] == [0] * 7
    assert [row["frame"] for row in rows if row["state"] == "lost"] == [3, 4]
    filled = {name for name, value in rows[3].items() if value is not None}
    assert filled - {"side"} == {"eye", "status", "state", "frame", "time_s", "blink"}
    assert rows[5]["pupil_x"] == pytest.approx(wide.pupil.x + 70, abs=1)
    assert rows[5]["time_s"] == 0.1


def test_two_eyes_keep_their_numbers_while_one_is_shut(wide, shut, film, tmp_path):
    both = np.hstack([wide.image] * 2)
    right = np.hstack([shut, wide.image])
    frames = ([both] * 45 + [right] * 6) * 2  # the left is shut at both ends of the second chunk
    rows = list(iriskit.track(film(tmp_path / "a.mp4", frames)))
    assert [row["eye"] for row in rows] == [0, 1] * len(frames)
    seen = [row for row in rows if row["status"] == "ok"]
    assert all(row["eye"] == (row["pupil_x"] > wide.image.shape[1]) for row in seen)
    assert [row["frame"] for row in seen if row["eye"] == 0] == [*range(45), *range(51, 96)]
    assert not any(row["blink"] for row in rows if row["eye"] == 1)


def test_a_cameras_row_comes_before_the_next_frame_is_asked_for(wide):
    camera = iter([(7.5, wide.image), (7.6, wide.image)])
    assert next(iriskit.track(camera))["time_s"] == 7.5
    assert next(camera)[0] == 7.6


def test_a_failing_camera_loses_no_frame(wide, shut):
    rows = []
    with pytest.raises(iriskit.InvalidImage):
        rows.extend(iriskit.track([wide.image, shut, b""]))
    assert [row["status"] for row in rows] == ["ok", "no_eye"]


def test_what_is_no_camera_is_refused(wide):
    for source in (0, wide.image, np.dstack([wide.image] * 3), [(True, wide.image)]):
        with pytest.raises(TypeError, match="frame"):
            list(iriskit.track(source))


@pytest.mark.parametrize("form", [io.BytesIO, bytes, bytearray, memoryview])
def test_a_files_content_is_not_taken_for_frames(form):
    with pytest.raises(TypeError, match="a video's path"):
        iriskit.track(form(b"two\nlines"))


def test_a_camera_may_have_a_method_named_read(wide):
    class Camera(list):
        read = list.pop

    assert [row["status"] for row in iriskit.track(Camera([wide.image]))] == ["ok"]


@pytest.mark.parametrize(
    "options", [{"iris_mm": 0}, {"frame_rate": np.nan}, {"iris_mm": 11, "mm_per_pixel": 1}]
)
def test_an_impossible_scale_is_refused(options):
    with pytest.raises(ValueError, match=r"above zero|not both"):
        iriskit.track([], **options)


def test_the_command_writes_rows_a_trace_and_an_overlay(cli, wide, shut, film, table, tmp_path):
    times = [3_600_001, 3_600_012, 3_600_100, 3_600_133]
    video = film(tmp_path / "a.mkv", [wide.image, shut, wide.image, wide.image], times)
    result = cli("segment", video, "--out", tmp_path / "out", "--overlays")
    assert result.exit_code == 0
    assert "4 frames" in result.stdout
    rows = table(tmp_path / "out/results.csv")
    assert [float(row["time_s"]) for row in rows] == [time / 1000 for time in times]
    assert [row["status"] for row in rows] == ["ok", "no_eye", "ok", "ok"]
    lines = ElementTree.parse(tmp_path / "out/traces/a.mkv.svg").findall(".//*[@class='line']")
    assert [line.get("d").count("M") for line in lines] == [2, 2]  # broken at the blink
    drawn = [frame.grey for frame in read_frames(tmp_path / "out/overlays/a.mkv.mp4")]
    pupil = wide.masks["pupil"]
    assert len(drawn) == 4
    assert np.median(drawn[0][pupil]) > np.median(wide.image[pupil]) + 15


def test_a_video_without_any_eye_is_a_failure(cli, shut, tmp_path):
    page = Image.fromarray(shut)
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page])
    result = cli("segment", tmp_path / "a.tif", "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert "No open eye" in result.stderr


def test_the_frames_before_the_damage_count(wide, film, tmp_path):
    content = film(tmp_path / "a.avi", [wide.image] * 30, codec="mpeg4").read_bytes()
    (tmp_path / "a.avi").write_bytes(content[: len(content) // 2])
    rows = list(iriskit.segment_files(tmp_path))
    assert [row["status"] for row in rows[:9]] == ["ok"] * 9
    assert rows[-1]["status"] == "unreadable"
    assert "truncated" in rows[-1]["message"]


@pytest.mark.parametrize(("options", "iris_mm"), [({}, 11.7), ({"iris_mm": 12.5}, 12.5)])
def test_millimetres_come_from_the_iris(options, iris_mm, wide):
    (row,) = iriskit.track([wide.image], **options)
    share_of_the_iris = wide.pupil.a / wide.limbus.a
    assert row["assumed_iris_mm"] == iris_mm
    assert row["pupil_diameter_mm"] == pytest.approx(iris_mm * share_of_the_iris, rel=0.04)


def test_torsion_is_counted_from_the_first_frame_in_every_chunk(rendered, tmp_path):
    matrix = cv2.getRotationMatrix2D(rendered.pupil.centre, -3, 1)  # from +x toward +y
    turned = cv2.warpAffine(rendered.image, matrix, rendered.image.shape[::-1])
    frames = [rendered.image] + [turned] * 50
    for number, frame in enumerate(frames):
        cv2.imwrite(str(tmp_path / f"{number}.bmp"), frame)
    for source in (tmp_path, frames[:2]):
        *_, last = iriskit.track(source, torsion=True)
        assert last["torsion_degrees"] == pytest.approx(3, abs=0.2)


def test_millimetres_come_from_a_scale_if_there_is_one(wide):
    (row,) = iriskit.track([wide.image], mm_per_pixel=0.1)
    assert row["assumed_iris_mm"] is None
    assert row["pupil_diameter_mm"] == pytest.approx(0.2 * wide.pupil.a, rel=0.04)
