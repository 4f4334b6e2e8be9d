from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

import iriskit
from iriskit.io.image import read_grey
from iriskit.io.image_writer import write_picture


@pytest.fixture
def eyes(data, cli, tmp_path, monkeypatch):
    """Two images of one stem: a JPEG that lies on its side, and a PNG with two eyes."""
    monkeypatch.chdir(tmp_path)
    first = read_grey(data / "images/eye-0020-0.png")
    second = read_grey(data / "images/eye-0021-0.png")
    write_picture(Path("in/a/eye.png"), np.hstack([first, second]))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(first)).save("in/a/eye.jpg", exif=exif, quality=95)
    cli("segment", "in", "--out", "results")
    return [iriskit.segment_all(f"in/a/eye.{kind}") for kind in ("jpg", "png")]
