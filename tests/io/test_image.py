import contextlib
import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, PngImagePlugin

import iriskit
from iriskit.io.image import read_grey, read_text_field


def encoded(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def turned(grey, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # shown after a quarter turn clockwise
    return encoded(Image.fromarray(np.rot90(grey)), kind, exif=exif)


def reversed_palette(grey):
    picture = Image.fromarray(255 - grey)
    picture.putpalette(np.repeat(np.arange(255, -1, -1, dtype=np.uint8), 3).tobytes())
    return encoded(picture, "PNG", transparency=bytes([255] * 255 + [128]))


def colour(array):
    return np.dstack([array] * 3)


def twelve_bits(grey):
    return grey.astype(np.uint16) * 16


def saved_as(mode, kind, **options):
    return lambda grey: encoded(Image.fromarray(grey).convert(mode), kind, **options)


LOSSLESS = {
    **{kind: saved_as("L", kind) for kind in ("PNG", "BMP", "TIFF", "PPM", "JPEG2000", "GIF")},
    **{f"{mode} PNG": saved_as(mode, "PNG") for mode in ("RGB", "RGBA", "LA")},
    "WebP": saved_as("RGB", "WEBP", lossless=True),
    "CMYK TIFF": saved_as("CMYK", "TIFF"),
    "palette": reversed_palette,
    **{
        f"12-bit {kind}": lambda grey, kind=kind: encoded(Image.fromarray(twelve_bits(grey)), kind)
        for kind in ("PNG", "TIFF", "PPM", "JPEG2000")
    },
    **{
        f"12-bit colour {suffix}": lambda grey, suffix=suffix: cv2.imencode(
            suffix, colour(twelve_bits(grey))
        )[1].tobytes()
        for suffix in (".png", ".tif", ".ppm", ".jp2")
    },
    "12-bit PGM": lambda g: b"P5 640 480 4095\n" + twelve_bits(g).astype(">u2").tobytes(),
    "float TIFF": lambda grey: encoded(Image.fromarray(grey / np.float32(255)), "TIFF"),
    "double TIFF": lambda grey: cv2.imencode(".tif", grey / 255)[1].tobytes(),
    "float colour TIFF": lambda grey: cv2.imencode(
        ".tif", colour(grey / np.float32(255)), [cv2.IMWRITE_TIFF_COMPRESSION, 1]
    )[1].tobytes(),
    **{f"turned {kind}": lambda g, kind=kind: turned(g, kind) for kind in ("PNG", "TIFF")},
    "PIL": Image.fromarray,
    "turned PIL": lambda grey: Image.open(io.BytesIO(turned(grey, "PNG"))),
    "RGB array": colour,
    "RGBA array": lambda grey: np.dstack([grey, grey, grey, np.full_like(grey, 255)]),
    "one channel": lambda grey: grey[..., None],
    "16-bit array": lambda grey: grey.astype(np.uint16) * 257,
    "big-endian array": lambda grey: twelve_bits(grey).astype(">u2"),
    "int64 array": lambda grey: grey.astype(np.int64),
    "0 to 1": lambda grey: grey / 255,
    "-1 to 1": lambda grey: grey / 127.5 - 1,
    "tiny floats": lambda grey: grey * 1e-12,
    "column-major": np.asfortranarray,
}
LOSSY = {
    **{f"{mode} JPEG": saved_as(mode, "JPEG", quality=92) for mode in ("L", "RGB", "CMYK")},
    "turned JPEG": lambda grey: turned(grey, "JPEG"),
    "WebP": saved_as("RGB", "WEBP", quality=92),
}


@pytest.mark.parametrize(
    ("form", "pixels", "overlap"),
    [pytest.param(form, 0.1, 0.99, id=name) for name, form in LOSSLESS.items()]
    + [pytest.param(form, 0.7, 0.97, id=f"lossy {name}") for name, form in LOSSY.items()],
)
def test_every_form_of_an_eye_gives_the_same_result(form, pixels, overlap, rendered, eye, iou):
    found = iriskit.segment(form(rendered.image))
    for ours, theirs in ((found.pupil, eye.pupil), (found.limbus, eye.limbus)):
        assert ours.centre == pytest.approx(theirs.centre, abs=pixels)
        assert ours.radius == pytest.approx(theirs.radius, abs=pixels)
    assert iou(found.masks.usable, eye.masks.usable) > overlap


@pytest.mark.parametrize("name", ["no suffix", "wrong.jpg", "глаз 眼 [b]'.png", "-x.png"])
def test_a_files_name_does_not_matter(name, tmp_path, rendered):
    (tmp_path / name).write_bytes(LOSSLESS["PNG"](rendered.image))
    assert np.array_equal(read_grey(tmp_path / name), rendered.image)


def test_colour_is_read_as_rgb_luma():
    pixels = np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255]]], np.uint8)
    assert read_grey(pixels).tolist() == [[76, 150, 29]]
    assert read_grey(Image.fromarray(pixels)).tolist() == [[76, 150, 29]]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"eye,x\n1,2\n", "is not a PNG")]
)
def test_a_bad_file_is_named_with_its_cause(content, cause, tmp_path):
    (tmp_path / "scan.png").write_bytes(content)
    with pytest.raises(iriskit.InvalidImage, match=f"scan.png {cause}"):
        iriskit.segment(tmp_path / "scan.png")


@pytest.mark.parametrize(
    "name",
    [
        *list(LOSSLESS)[:6],
        "WebP",
        "12-bit colour .png",
        "12-bit colour .jp2",
        "double TIFF",
        "L JPEG",
    ],
)
def test_a_truncated_file_is_refused(name, tmp_path, rendered):
    content = (LOSSY | LOSSLESS)[name](rendered.image)
    (tmp_path / "cut").write_bytes(content[: len(content) * 3 // 4])
    with pytest.raises(iriskit.InvalidImage, match=r"cut .*damaged"):
        iriskit.segment(tmp_path / "cut")


@pytest.mark.parametrize("size", [(12_000, 10_001), (31_000, 24_000)])
def test_a_huge_image_is_refused_from_its_header(size):
    header = b"IHDR" + struct.pack(">IIBBBBB", *size, 8, 0, 0, 0, 0)
    png = (
        b"\x89PNG\r\n\x1a\n\0\0\0\r"
        + header
        + struct.pack(">I", zlib.crc32(header))
        + b"\0\0\0\0IDAT"
    )
    with pytest.raises(iriskit.InvalidImage, match="limit is 120 megapixels"):
        iriskit.segment(png)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        *(
            (np.zeros(shape), "has shape")
            for shape in [(), (9,), (0, 9), (9, 9, 2), (3, 9, 9), (1, 9, 9, 3)]
        ),
        (np.full((9, 9), np.nan), "NaN"),
        (np.full((9, 9), np.inf), "infinite"),
        (np.full((9, 9), "a"), "not grey levels"),
        (np.broadcast_to(np.uint8(0), (11_000, 11_000)), "120 megapixels"),
    ],
)
def test_an_impossible_array_is_refused(array, cause):
    with pytest.raises(iriskit.InvalidImage, match=cause):
        iriskit.segment(array)


def test_a_missing_file_is_pythons_own_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        iriskit.segment(tmp_path / "gone.png")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "BMP", "WEBP"])
@given(
    changes=st.lists(st.tuples(st.integers(0, 250), st.integers(0, 255)), min_size=1, max_size=4)
)
def test_damage_gives_an_image_or_our_own_error(kind, changes, rendered):
    content = bytearray(encoded(Image.fromarray(rendered.image[::10, ::10]), kind))
    for place, value in changes:
        content[place] = value
    with contextlib.suppress(iriskit.InvalidImage):
        assert read_grey(content).ndim == 2


def png_with_text(grey):
    text = PngImagePlugin.PngInfo()
    text.add_text("source", "123")
    return encoded(Image.fromarray(grey), "PNG", pnginfo=text)


def test_a_text_field_is_read_without_the_pixels(rendered, tmp_path):
    content = png_with_text(rendered.image)
    (tmp_path / "a.png").write_bytes(content[: len(content) // 2])
    assert read_text_field(tmp_path / "a.png", "source") == "123"


def test_a_text_field_is_found_after_the_pixels_too(rendered, tmp_path):
    content = png_with_text(rendered.image)
    # A chunk is four bytes of length, its type, its data, and four bytes of checksum.
    text_start = content.index(b"tEXt") - 4
    pixels_start = content.index(b"IDAT") - 4
    end_start = content.rindex(b"IEND") - 4
    text = content[text_start:pixels_start]
    pixels = content[pixels_start:end_start]
    (tmp_path / "a.png").write_bytes(content[:text_start] + pixels + text + content[end_start:])
    assert read_text_field(tmp_path / "a.png", "source") == "123"
