import sys

import av
import numpy as np
import pytest

import iriskit
from iriskit.io.video import read_frames


def numbered(count):
    """Frames whose brightness tells their number, with a white corner and some grain."""
    frames = np.random.default_rng(0).integers(0, 5, (count, 48, 64), np.uint8)
    frames += 6 * np.arange(count, dtype=np.uint8)[:, None, None]
    frames[:, :8, :8] = 255
    return list(frames)


def until_error(path):
    frames = []
    with pytest.raises(iriskit.InvalidImage) as error:
        frames.extend(read_frames(path))
    return frames, str(error.value)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "http:a.mov"])
def test_uneven_timestamps_are_kept(name, film, tmp_path, monkeypatch):
    times = [0, 10, 50, 51, 400, 433, 900, 1000]
    film(tmp_path / name, numbered(8), times)
    monkeypatch.chdir(tmp_path)
    frames = list(read_frames(tmp_path.with_name(name).relative_to(tmp_path.parent)))
    assert [frame.time for frame in frames] == pytest.approx(np.divide(times, 1000))
    assert (np.diff([frame.grey[20:].mean() for frame in frames]) > 2).all()


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.avi", "h264"), ("a.avi", "mpeg4"), ("a.ts", "h264"), ("a.webm", "vp9"), ("a.wmv", "wmv2")],
)
def test_frames_come_in_the_order_of_display(name, codec, film, tmp_path):
    frames = list(read_frames(film(tmp_path / name, numbered(30), codec=codec)))
    assert np.diff([frame.time for frame in frames]) == pytest.approx([0.04] * 29)
    assert (np.diff([frame.grey[20:].mean() for frame in frames]) > 2).all()


def test_a_bare_stream_gets_no_invented_times(film, tmp_path):
    assert [f.time for f in read_frames(film(tmp_path / "a.h264", numbered(3)))] == [None] * 3


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_phones_video_is_shown_as_a_player_shows_it(degrees, mirrored, film, tmp_path):
    def turn(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    grey = next(read_frames(film(tmp_path / "a.mp4", numbered(2), prepare=turn))).grey
    expected = np.rot90(numbered(2)[0], degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.array_equal(grey > 128, expected > 128)


def test_an_avi_with_uneven_times_is_not_called_truncated(film, tmp_path):
    path = film(tmp_path / "a.avi", numbered(4), [0, 40, 70, 120], "mpeg4")
    assert [frame.time for frame in read_frames(path)] == pytest.approx([0, 0.04, 0.07, 0.12])


def test_deep_video_keeps_its_depth(film, tmp_path):
    def deep(stream):
        stream.codec_context.pix_fmt = "gray16le"

    frames = [frame.astype(np.uint16) for frame in numbered(2)]
    path = film(tmp_path / "a.mkv", frames, codec="ffv1", prepare=deep)
    assert np.array_equal([frame.grey for frame in read_frames(path)], frames)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_gives_its_frames_and_then_an_error(name, film, tmp_path):
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    content = film(tmp_path / name, numbered(40) * 3, **options).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 2 // 3])
    frames, message = until_error(tmp_path / name)
    assert 40 < len(frames) < 110
    assert "truncated" in message


def test_a_damaged_frame_is_not_patched_with_an_earlier_one(film, tmp_path):
    grain = np.random.default_rng(0).integers(0, 60, (40, 48, 64), np.uint8)
    content = bytearray(film(tmp_path / "a.avi", list(grain), codec="mpeg4").read_bytes())
    place = content.index(b"\0\0\1\xb6", len(content) * 3 // 4) + 20  # inside a frame
    content[place : place + 30] = bytes(30)
    (tmp_path / "a.avi").write_bytes(content)
    frames, message = until_error(tmp_path / "a.avi")
    assert len(frames) == 40
    assert 0 < sum(frame.grey is None for frame in frames) <= 10
    assert "some of its frames" in message


def test_a_list_of_other_files_is_not_followed(film, tmp_path):
    film(tmp_path / "other.mp4", numbered(2))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert until_error(tmp_path / "list.mp4")[0] == []


def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path):
    path = tmp_path / "a.avi"
    with av.open(str(path), "w") as file:
        file.metadata["title"] = "caf#"
        stream = file.add_stream("mpeg4", 25, width=64, height=48)
        for grey in numbered(3):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(grey, "gray")))
        file.mux(stream.encode())
    path.write_bytes(path.read_bytes().replace(b"caf#", b"caf\xe9"))
    assert len(list(read_frames(path))) == 3


def test_without_the_extra_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    (tmp_path / "a.mp4").touch()
    assert 'pip install ".[video]"' in until_error(tmp_path / "a.mp4")[1]
