import pytest

from iriskit.io.sequences import frame_names


@pytest.mark.parametrize(
    "names",
    [
        ["frame1.png", "Frame2.PNG", "frame010.jpg", "frame11.png"],
        ["run2_9.png", "run2_10.png", "run10_1.png"],
        ["0.25.png", "0.5.png", "1.png", "10.125.png"],
        ["999999999999999999.png", "1000000000000000001.png"],
    ],
)
def test_frames_are_in_the_order_of_their_numbers(names, tmp_path):
    for name in [*names, "notes.txt", "._frame1.png"]:
        (tmp_path / name).touch()
    assert frame_names(tmp_path) == names
