"""Photographs as phones save them, and the GPU."""

import io
import sys
import tracemalloc

import cv2
import numpy as np
import onnxruntime
import pillow_heif
import pytest
from PIL import ExifTags, Image

import iriskit
from iriskit.io.image import read_grey, read_reduced


@pytest.fixture(scope="module")
def heic(rendered):
    """A colour picture that lies on its side."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    picture = Image.fromarray(np.rot90(rendered.image)).convert("RGB")
    file = io.BytesIO()
    pillow_heif.from_pillow(picture).save(file, exif=exif.tobytes())
    return file.getvalue()


def test_heic_opens_upright(heic, rendered):
    assert iriskit.segment(heic).pupil.centre == pytest.approx(rendered.pupil.centre, abs=1)


def test_without_the_extra_heic_says_what_to_install(heic, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(iriskit.InvalidImage, match=r'pip install "\.\[heic\]"'):
        iriskit.segment(heic)


def centroid(grey):
    moments = cv2.moments(grey)
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_reduced_image_knows_where_its_pixels_lie(orientation, tmp_path):
    disc = cv2.circle(np.zeros((301, 403), np.uint8), (130, 90), 20, 255, -1)
    spot = cv2.GaussianBlur(disc, (0, 0), 4)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(spot).save(tmp_path / "a.jpg", exif=exif, quality=100)
    reduced = read_reduced(tmp_path / "a.jpg", 100)
    whole = read_grey(tmp_path / "a.jpg")
    assert reduced.step == 4
    assert reduced.shape == whole.shape
    x, y = centroid(whole)
    assert reduced.matrix @ (x, y, 1) == pytest.approx(centroid(reduced.grey), abs=0.05)


@pytest.fixture(scope="module")
def photograph(rendered, tmp_path_factory):
    path = tmp_path_factory.mktemp("phone") / "48.jpg"
    Image.fromarray(cv2.resize(rendered.image, (8000, 6000))).save(path)
    return path


@pytest.mark.parametrize("options", [{}, {"convex": True}, {"engine": "pushpull"}])
def test_48_megapixels_are_measured_without_being_decoded(options, photograph, iou, coarse_warps):
    expected = iriskit.segment(read_grey(photograph), **options)
    tracemalloc.start()
    eye = iriskit.segment(photograph, **options)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 16e6
    for name in ("pupil", "limbus"):
        assert getattr(eye, name).centre == pytest.approx(getattr(expected, name).centre, abs=8)
    lids = [found.upper_lid.below(*np.array(eye.limbus.centre)) for found in (eye, expected)]
    assert lids[0] == pytest.approx(lids[1], abs=50 if coarse_warps else 25)
    assert iou(eye.masks.usable, expected.masks.usable) > (0.96 if coarse_warps else 0.97)


@pytest.mark.parametrize("zoom", [1, 6])
def test_a_large_photograph_is_encoded_in_all_the_detail_that_counts(zoom, rendered, tmp_path):
    close = cv2.resize(rendered.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    padding = (0, 2880 - close.shape[0]), (0, 3840 - close.shape[1])
    path = tmp_path / "a.jpg"
    Image.fromarray(np.pad(close, padding, constant_values=150)).save(path, quality=95)
    assert (
        iriskit.compare(
            iriskit.encode(path, encoder="learnt-1"),
            iriskit.encode(read_grey(path), encoder="learnt-1"),
        ).distance
        < 0.02
    )
    radius = iriskit.assess(path).iris_radius_pixels
    assert radius == pytest.approx(zoom * rendered.limbus.radius, rel=0.03)


@pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="it is installed"
)
def test_without_the_gpu_build_cuda_says_what_to_install():
    with pytest.raises(iriskit.Unavailable, match="onnxruntime-gpu"):
        iriskit.Segmenter(device="cuda")


def test_cuda_gives_the_results_of_the_cpu(rendered, eye):
    try:
        found = iriskit.segment(rendered.image, device="cuda")
    except iriskit.Unavailable:
        pytest.skip("there is no GPU")
    assert found.limbus.centre == pytest.approx(eye.limbus.centre, abs=0.05)
