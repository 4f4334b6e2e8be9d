import sys

import numpy as np
import pytest

from iriskit.io.video import read_frames, video_writer


def test_a_written_video_keeps_its_times_at_any_size(tmp_path):
    with video_writer(tmp_path / "a.mp4") as add:
        for time in (1e9, 1e9 + 0.01, 1e9 + 0.5):
            add(time, np.zeros((33, 47, 3), np.uint8))
    assert [f.time for f in read_frames(tmp_path / "a.mp4")] == pytest.approx([0, 0.01, 0.5])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_only_its_owner_can_read_a_written_video(tmp_path):
    with video_writer(tmp_path / "a.mp4") as add:
        add(0, np.zeros((32, 32, 3), np.uint8))
    assert (tmp_path / "a.mp4").stat().st_mode & 0o777 == 0o600
