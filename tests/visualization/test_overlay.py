import base64
import io
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

import iriskit
from iriskit.io.image import read_grey
from iriskit.masks import COLOURS

RGB = np.random.default_rng(0).integers(0, 256, (24, 30, 3), np.uint8)
RGB[0, 0] = (0, 9, 255)  # so that a deep copy is stretched back to just these values


def outline_only(shape, limbus):
    masks = iriskit.Masks.from_labels(np.zeros(shape, np.uint8), has_pupil=False)
    return iriskit.Eye(None, limbus, None, None, masks, 1.0)


def encoded(picture, file_format="PNG", **options):
    file = io.BytesIO()
    picture.save(file, file_format, **options)
    return file.getvalue()


def tiff(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def on_its_side():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return encoded(Image.fromarray(np.rot90(RGB)), exif=exif)


SOURCES = {
    "array": lambda: RGB,
    "floats": lambda: RGB / 255,
    "alpha": lambda: np.dstack([RGB, RGB[..., 0]]),
    "PIL": lambda: Image.fromarray(RGB),
    "open file": lambda: io.BytesIO(encoded(Image.fromarray(RGB))),
    "turned": on_its_side,
    "deep PNG": lambda: cv2.imencode(".png", np.uint16(RGB[..., ::-1]) * 16)[1].tobytes(),
    "TIFF": lambda: tiff(RGB, photometric="rgb"),
    "TIFF channels": lambda: tiff(RGB.transpose(2, 0, 1), imagej=True, metadata={"axes": "CYX"}),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_colour_image_keeps_its_colours(kind):
    assert np.array_equal(iriskit.overlay(SOURCES[kind](), []), RGB)


def test_a_colour_record_keeps_its_colours_and_is_turned_back(tmp_path):
    iriskit.write_records(tmp_path / "a.iso", RGB)
    (record,) = iriskit.read_records(tmp_path / "a.iso")
    raw = replace(record, data=RGB[:, ::-1].tobytes(), image_format="raw_rgb", is_mirrored=True)
    assert np.array_equal(iriskit.overlay(raw, []), RGB)
    assert np.array_equal(iriskit.overlay(tmp_path / "a.iso", []), np.dstack([read_grey(RGB)] * 3))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "CMYK", "F"])
def test_any_mode_shows_the_picture_that_is_measured(mode):
    picture = Image.fromarray(RGB // 128 * 255).convert(mode)
    shown = iriskit.overlay(picture, []).convert("L")
    assert np.abs(np.asarray(shown, float) - read_grey(picture)).max() <= 1


def test_each_eye_is_drawn_on_a_copy():
    image = np.zeros((20, 60, 3), np.uint8)
    eyes = [outline_only((20, 60), iriskit.Ellipse(x, 10, 5, 5)) for x in (10, 50)]
    picture = np.asarray(iriskit.overlay(image, eyes))
    assert np.flatnonzero(picture[10].any(axis=1)).tolist() == [5, 15, 45, 55]
    assert not image.any()


@pytest.mark.parametrize(("radius", "width"), [(5, 0.5), (20, 1), (650, 5.5)])
def test_an_outline_is_thin_and_lies_on_its_ellipse(radius, width):
    shape = (3 * radius, 3 * radius)
    centre = 1.5 * radius + 0.3
    eye = outline_only(shape, iriskit.Ellipse(centre, centre, radius, radius))
    cover = np.asarray(iriskit.overlay(np.zeros(shape, np.uint8), eye))[..., 1] / 255
    y, x = np.nonzero(cover)
    reach = np.hypot(x - centre, y - centre)
    assert np.average(reach, weights=cover[y, x]) == pytest.approx(radius, abs=0.05)
    assert cover.sum() / (2 * np.pi * radius) == pytest.approx(width, rel=0.08)


def test_no_limbus_is_drawn_where_none_was_seen(eye, rendered, without):
    eye = replace(without("limbus", eye), upper_lid=None, lower_lid=None)
    picture = np.asarray(iriskit.overlay(rendered.image, eye))
    is_changed = (picture != rendered.image[..., None]).any(axis=2)
    y, x = np.nonzero(is_changed & (eye.masks.labels() == 0))
    assert eye.pupil.reach(x, y).max() < 1.1


def test_an_image_of_another_size_is_refused(eye):
    with pytest.raises(ValueError, match=r"\(480, 640\), but the array has \(24, 30\)"):
        iriskit.overlay(RGB, eye)


def test_the_command_draws_in_colour(rendered, cli, tmp_path):
    reddish = (rendered.image[..., None] * [1, 0.7, 0.5]).astype(np.uint8)
    Image.fromarray(reddish).save(tmp_path / "a.png")
    cli("segment", tmp_path / "a.png", "--out", tmp_path / "out", "--overlays")
    with Image.open(tmp_path / "out/overlays/a.png.jpg") as drawn:
        assert np.abs(np.asarray(drawn, int) - reddish)[:20].mean() < 3


@pytest.mark.parametrize(("part", "middle"), [("pupil", "iris"), ("limbus", "pupil")])
def test_a_notebook_shows_the_masks_and_what_is_missing(part, middle, eye, without):
    html = without(part, eye)._repr_html_()
    with Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', html)[1]))) as picture:
        colour = np.median(np.asarray(picture)[100:120, 155:175], axis=(0, 1))
    assert colour / colour.max() == pytest.approx(COLOURS[middle] / np.max(COLOURS[middle]), 0.02)
    assert f"<b>{part}</b> not seen" in html
