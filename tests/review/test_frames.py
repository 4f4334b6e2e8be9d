from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from iriskit.errors import InvalidImage
from iriskit.review import frames
from iriskit.review.frames import Frames

COUNT = 32
JUMPS = (25, 26, 3, 31, 19, 20, 0, 11, 10, 9)


def numbered(number):
    """Its bright column says which it is."""
    grey = np.full((32, 4 * COUNT), 30, np.uint8)
    grey[:, 4 * number : 4 * number + 4] = 220
    return grey


def numbers_read(path, count=COUNT, jumps=JUMPS, is_damaged=False):
    with closing(Frames(path, count, is_damaged=is_damaged)) as video:
        return tuple(int(np.argmax(np.atleast_3d(video.read(n))[16, :, 0])) // 4 for n in jumps)


@pytest.fixture(autouse=True)
def forgetful(monkeypatch):
    monkeypatch.setattr(frames, "_MOST_KEPT", 2)
    monkeypatch.setattr(frames, "_NEAR", 2)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "h264"),
        ("a.mkv", "h264"),
        ("a.avi", "h264"),
        ("a.avi", "mpeg4"),
        ("a.ts", "h264"),
        ("a.h264", "h264"),
    ],
)
def test_each_jump_lands_on_its_frame(film, tmp_path, name, codec):
    path = film(tmp_path / name, [numbered(n) for n in range(COUNT)], codec=codec)
    assert numbers_read(path) == JUMPS
    assert numbers_read(path, is_damaged=True) == JUMPS


def test_a_far_frame_is_sought_despite_uneven_times(film, tmp_path, monkeypatch):
    times = [number**2 + 10 * number for number in range(COUNT)]
    path = film(tmp_path / "a.mp4", [numbered(n) for n in range(COUNT)], times)
    decoded = []
    keep = Frames._keep
    monkeypatch.setattr(Frames, "_keep", lambda *both: decoded.append(1) or keep(*both))
    assert numbers_read(path, jumps=[29]) == (29,)
    assert len(decoded) <= 10  # the frames from one key frame to the next


def test_a_folder_and_a_stack_are_in_their_order(tmp_path):
    pages = [Image.fromarray(numbered(number)) for number in range(COUNT)]
    (tmp_path / "frames").mkdir()
    for number, page in enumerate(pages):
        page.copy().save(tmp_path / f"frames/{number}.png")
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    assert numbers_read(tmp_path / "frames") == JUMPS
    assert numbers_read(tmp_path / "a.tif") == JUMPS


def test_a_frame_past_the_end_gets_a_message(film, tmp_path):
    path = film(tmp_path / "a.mp4", [numbered(number) for number in range(4)])
    with pytest.raises(InvalidImage, match="no frame 9"):
        numbers_read(path, count=10, jumps=[9])
