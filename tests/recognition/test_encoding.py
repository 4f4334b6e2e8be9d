import io

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.io.image_writer import picture_bytes
from iriskit.synthetic.render import render_eye


class Stream(io.BytesIO):
    """Can be read only once, as a pipe or an upload."""

    def seekable(self):
        return False


@pytest.fixture(scope="module")
def images():
    """Those of the first shots in `templates`."""
    return [render_eye(seed, 0, difficulty=0.1).image for seed in (0, 1)]


@pytest.fixture
def record(tmp_path):
    def write(*images_and_sides):
        iriskit.write_records(tmp_path / "eyes.iso", images_and_sides)
        return tmp_path / "eyes.iso"

    return write


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_template_has_the_side_that_was_given(side, rendered, eye):
    assert iriskit.encode(rendered.image, side=side).side == side
    assert iriskit.encode(rendered.image, eye, side=side).side == side


@pytest.mark.parametrize("side", ["L", "", 0])
def test_a_wrong_side_is_refused_before_the_image_is_read(side):
    with pytest.raises(ValueError, match="side must be"):
        iriskit.encode("missing.png", side=side)


def test_a_useless_picture_is_encoded_with_its_faults(images):
    blurred = cv2.GaussianBlur(images[0], (0, 0), 7)
    template = iriskit.encode(blurred)
    assert "out of focus" in template.faults
    assert template.faults == iriskit.assess(blurred).faults


def test_a_good_picture_is_known_to_have_no_faults(templates):
    assert templates[0][0].faults == ()


def test_a_record_gives_its_side(images, record, templates):
    path = record((images[0], "right"))
    template = iriskit.encode(path)
    assert template.side == "right"
    assert template.bits == templates[0][0].bits
    assert iriskit.encode(iriskit.read_records(path)[0]) == template
    assert iriskit.encode(path, iriskit.segment(path)) == template


def test_a_side_chooses_among_a_record_s_eyes(images, record, templates):
    path = record((images[0], "right"), (images[1], "left"))
    assert iriskit.encode(path, side="right").bits == templates[0][0].bits
    assert iriskit.encode(path, side="left").bits == templates[1][0].bits
    assert iriskit.assess(path, side="left") == iriskit.assess(images[1])


def test_a_record_without_a_side_takes_the_one_given(images, record):
    assert iriskit.encode(record((images[0], None)), side="left").side == "left"


def test_a_side_that_the_record_contradicts_is_refused(images, record):
    with pytest.raises(iriskit.UnfitImage, match=r"eyes\.iso is a right eye"):
        iriskit.encode(record((images[0], "right")), side="left")


def test_one_of_a_record_s_eyes_must_be_chosen(images, record):
    with pytest.raises(iriskit.UnfitImage, match="There are 2 eyes"):
        iriskit.encode(record((images[0], "right"), (images[1], "left")))


def test_a_side_does_not_choose_in_a_frame_which_may_be_mirrored(images):
    with pytest.raises(iriskit.UnfitImage, match="There are 2 eyes"):
        iriskit.encode(np.hstack(images), side="left")


@pytest.mark.parametrize("kind", [io.BytesIO, Stream])
def test_an_open_file_gives_what_its_bytes_do(kind, images, record):
    for content in (picture_bytes(images[0], ".png"), record((images[0], "left")).read_bytes()):
        assert iriskit.encode(kind(content)) == iriskit.encode(content)
        assert iriskit.assess(kind(content)) == iriskit.assess(content)


def test_a_stream_serves_a_large_jpeg_that_is_decoded_twice(images):
    canvas = np.full((1200, 4000), 128, np.uint8)
    canvas[:720, :960] = cv2.resize(images[0], (960, 720))
    content = picture_bytes(canvas, ".jpg")
    assert iriskit.encode(Stream(content)) == iriskit.encode(content)
