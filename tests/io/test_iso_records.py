"""Records are packed here field by field, without the package's own writer."""

import io
import struct
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import iriskit
from iriskit import InvalidImage, read_records
from iriskit.io.image import read_grey
from iriskit.io.iso_records import is_record
from iriskit.synthetic.render import render_eye

GREY = render_eye(3, size=(64, 48)).image
RIGHT = 1
LEFT = 2
RAW = 2
RAW_RGB = 4


def encoded(kind, pixels=GREY, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


PNG = encoded("PNG")


def representation(data=PNG, *, side=LEFT, kind=1, code=14, properties=0, depth=8, short_by=0):
    fields = struct.pack(">HBBBBBH", 2024, 2, 29, 13, 14, 15, 0xFFFF)
    fields += struct.pack(">BHH", 1, 0x0102, 0x0304)
    fields += struct.pack(">B BHH BHH", 2, 70, 5, 6, 255, 7, 8)
    fields += struct.pack(">HBBBBHHB", 1, side, kind, code, properties, 64, 48, depth)
    fields += struct.pack(">HHH", 300, 0x4000, 0x1000)
    fields += struct.pack(">6HI", 30, 31, 22, 23, 40, 42, len(data))
    return struct.pack(">I", 4 + len(fields) + len(data) - short_by) + fields + data


def edition_2011(*representations):
    body = b"".join(representations)
    return (
        b"IIR\x00020\x00" + struct.pack(">IHBB", 16 + len(body), len(representations), 0, 1) + body
    )


def edition_2005(eyes, *, code=14, transformation=0, properties=0):
    body = b""
    for side, images in eyes.items():
        body += struct.pack(">BH", side, len(images))
        for number, data in enumerate(images, start=1):
            body += struct.pack(">HBHHI", number, 80, 0x8000, 0xFFFF, len(data)) + data
    fields = 45 + len(body), 9, len(eyes), 45, properties, 40, code, 64, 48, 8, transformation
    return b"IIR\x00010\x00" + struct.pack(">IHBHHHHHHBB16s", *fields, b"D123") + body


@pytest.mark.parametrize(
    ("field", "value"),
    {
        "edition": 2011,
        "side": "left",
        "kind": "cropped",
        "image_format": "png",
        "width": 64,
        "height": 48,
        "bit_depth": 8,
        "is_mirrored": False,
        "is_upside_down": True,
        "is_lossy": False,
        "captured": (2024, 2, 29, 13, 14, 15, None),
        "device_technology": 1,
        "device_vendor": 0x0102,
        "device_type": 0x0304,
        "qualities": ((70, 5, 6), (255, 7, 8)),
        "camera_range": 300,
        "roll_degrees": 90,
        "roll_uncertainty_degrees": 11.25,
        "iris_x": (30, 31),
        "iris_y": (22, 23),
        "iris_diameter": (40, 42),
    }.items(),
)
def test_a_field_of_the_edition_2011(field, value):
    (record,) = read_records(edition_2011(representation(kind=3, properties=0b01_00_10_01)))
    assert getattr(record, field) == value


@pytest.mark.parametrize(
    ("field", "value"),
    {
        "edition": 2005,
        "side": "right",
        "image_format": "jpeg2000",
        "width": 64,
        "is_mirrored": True,
        "is_upside_down": None,
        "device_type": 9,
        "device_serial": b"D123",
        "qualities": ((80, 0, 0),),
        "roll_degrees": 180,
        "roll_uncertainty_degrees": None,
        "iris_diameter": (40, 40),
    }.items(),
)
def test_a_field_of_the_edition_2005(field, value):
    (record,) = read_records(edition_2005({RIGHT: [encoded("JPEG2000")]}, properties=0x12))
    assert getattr(record, field) == value


def test_a_record_is_written_again_byte_for_byte(tmp_path):
    content = edition_2011(representation(kind=7, properties=0b10_00_01_10))
    iriskit.write_records(tmp_path / "a.iso", read_records(content))
    assert (tmp_path / "a.iso").read_bytes() == content


def test_a_jpeg_of_2005_is_written_as_a_png_that_is_marked_lossy(tmp_path):
    jpeg = encoded("JPEG")
    iriskit.write_records(tmp_path / "a.iso", edition_2005({LEFT: [jpeg]}, code=6, properties=2))
    (record,) = read_records(tmp_path / "a.iso")
    assert record.image_format == "png"
    assert record.is_lossy
    assert record.side == "left"
    assert np.array_equal(record.image, read_grey(jpeg)[:, ::-1])


@pytest.mark.parametrize(
    "content",
    [
        edition_2011(representation()),
        edition_2011(representation()) + b"\0\0\r\n",
        edition_2011(representation(short_by=5)),
        edition_2011(representation(encoded("JPEG2000"), code=10)),
        edition_2011(representation(encoded("JPEG2000", no_jp2=True), code=10)),
        edition_2011(representation(encoded("PNG", np.dstack([GREY] * 3)), depth=24)),
        edition_2011(representation(GREY.tobytes(), code=RAW)),
        edition_2011(representation(GREY.astype(">u2").tobytes(), code=RAW, depth=12)),
        edition_2011(representation(GREY.repeat(3).tobytes(), code=RAW_RGB, depth=24)),
        edition_2011(representation(encoded("PNG", GREY[:, ::-1]), properties=0b0110)),
        edition_2011(representation(encoded("PNG", GREY[::-1]), properties=0b1001)),
        edition_2005({LEFT: [encoded("JPEG2000")]}),
        edition_2005({LEFT: [GREY.tobytes()]}, code=RAW),
        edition_2005({LEFT: [GREY.repeat(3).tobytes()]}, code=RAW_RGB),
    ],
    ids=lambda _: "",
)
def test_every_form_gives_the_same_picture(content):
    assert np.array_equal(read_grey(content), GREY)


def test_eyes_and_their_images_come_in_the_records_order():
    pictures = [np.full((48, 64), level, np.uint8).tobytes() for level in (10, 20, 30)]
    records = read_records(edition_2005({RIGHT: pictures[:2], LEFT: pictures[2:]}, code=RAW))
    assert [record.side for record in records] == ["right", "right", "left"]
    assert [record.image[0, 0] for record in records] == [10, 20, 30]


WHOLE = {2011: edition_2011(representation()), 2005: edition_2005({LEFT: [PNG]})}


@pytest.mark.parametrize("edition", WHOLE)
def test_a_record_that_is_cut_anywhere_is_refused(edition):
    for length in [*range(4, 100), len(WHOLE[edition]) - 1]:
        with pytest.raises(InvalidImage, match="truncated or damaged iris record"):
            read_records(WHOLE[edition][:length])


@pytest.mark.parametrize("change", [-1, 1, -60, 0xF000_0000])
@pytest.mark.parametrize(
    ("edition", "offset"), [(2011, 8), (2011, 16), (2011, 74), (2005, 8), (2005, 55)]
)
def test_a_wrong_length_is_refused_without_a_large_allocation(edition, offset, change, tmp_path):
    content = bytearray(WHOLE[edition])
    (length,) = struct.unpack_from(">I", content, offset)
    struct.pack_into(">I", content, offset, length + change)
    (tmp_path / "a.iso").write_bytes(content)
    tracemalloc.start()
    with pytest.raises(InvalidImage, match=r"a\.iso is a truncated or damaged iris record"):
        read_records(tmp_path / "a.iso")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1_000_000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (edition_2005({LEFT: [PNG]}, transformation=1), "polar"),
        (edition_2011(representation(kind=16)), "polar"),
        (edition_2005({LEFT: [b"\xff\xd8\xff\xf7"]}, code=10), "JPEG-LS"),
        (edition_2011(representation(bytes(100), code=RAW)), "takes 3072 bytes, but it has 100"),
        (edition_2011(representation(b"text")), "not raw, JPEG"),
        (edition_2011(), "without an image"),
        (WHOLE[2011] * 2, "one record to a file"),
        (WHOLE[2011].replace(b"020", b"030", 1), "version '030'"),
        (PNG, "no ISO/IEC 19794-6"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_gives_its_cause(content, cause):
    with pytest.raises(InvalidImage, match=cause):
        read_records(content)


def test_where_one_image_is_needed_none_of_several_is_dropped():
    with pytest.raises(InvalidImage, match="record of 2 images"):
        iriskit.Tracker()(edition_2011(representation(), representation()))


def test_a_record_is_known_by_its_content(tmp_path):
    (tmp_path / "record.png").write_bytes(WHOLE[2011])
    (tmp_path / "picture.iso").write_bytes(PNG)
    assert is_record(tmp_path / "record.png")
    assert not is_record(tmp_path / "picture.iso")
    assert not is_record(GREY)


@pytest.mark.parametrize(("name", "side"), [("left_auth", "left"), ("right_registration", "right")])
def test_mosips_records_hold_their_jpeg_2000(name, side, corpus):
    (record,) = read_records(corpus / f"records/{name}.iso")
    assert record.side == side
    assert record.data == (corpus / f"records/{name}.jp2").read_bytes()


@pytest.mark.parametrize("name", ["left_auth", "right_registration"])
def test_mosips_records_are_written_again_byte_for_byte(name, corpus, tmp_path):
    iriskit.write_records(tmp_path / "a.iso", corpus / f"records/{name}.iso")
    assert (tmp_path / "a.iso").read_bytes() == (corpus / f"records/{name}.iso").read_bytes()


def test_nists_record_is_read_despite_its_wrong_length(corpus):
    (record,) = read_records(corpus / "records/nist.iso")
    assert record.image.shape == (47, 76)
    assert record.captured == (2005, 12, 15, 17, 35, 20, None)


def test_a_real_record_of_2005_shows_an_eye(corpus):
    eye = iriskit.segment(corpus / "records/edition-2005.iso")
    assert eye.limbus.radius == pytest.approx(118, abs=5)
