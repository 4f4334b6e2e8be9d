import numpy as np
import pytest
from PIL import Image

from iriskit.geometry.shapes import Box
from iriskit.io.image import read_grey


def test_an_unwrapped_iris_runs_outward_and_around(eyes, cli):
    eye = eyes[0][0]
    x, y = Box.of(eye.masks.shape).grid()
    ring = 100 * eye.limbus.reach(x, y) + 60 * (y > eye.limbus.y)
    Image.fromarray(np.minimum(ring, 255).astype(np.uint8)).save("in/a/eye.jpg", quality=98)
    eye.save("results/masks/a/eye.jpg.png")  # which, unlike the command's, fits any image
    assert cli("export", "unwrapped", "results", "--out", "sheets").exit_code == 0
    sheet = read_grey("sheets/a/eye_iris.png")
    mask = read_grey("sheets/a/eye_mask.png")
    assert sheet.shape == (64, 512)
    assert set(np.unique(mask)) == {0, 255}
    assert sheet[-1, [128, 384]] == pytest.approx([160, 100], abs=4)
    assert (np.diff(sheet[::16, 384].astype(int)) > 5).all()
    assert mask[8:56, 10:40].mean() > 200
