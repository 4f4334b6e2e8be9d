"""TIFF files and animations, as the programs of a lab write them."""

import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps

import iriskit
from iriskit.io.image import read_grey, read_raw
from iriskit.io.video import is_video, read_frames

FRAMES = np.random.default_rng(0).integers(0, 256, (6, 24, 32), np.uint8)
DEEP = FRAMES.astype(np.uint16) * 257
GREY = {"photometric": "minisblack"}


def written(array, **options):
    return lambda path: tifffile.imwrite(path, array, **options)


def named(array, axes, **options):
    return written(array, metadata={"axes": axes}, **options)


def page_by_page(preview_at=None, **preview):
    def write(path):
        with tifffile.TiffWriter(path) as file:
            for number, frame in enumerate(FRAMES):
                if number == preview_at:
                    file.write(frame[::4, ::4], **preview)
                file.write(frame)

    return write


def in_parts(*parts):
    """Each part is an array, and the options with which it is written."""

    def write(path):
        with tifffile.TiffWriter(path) as file:
            for array, options in parts:
                file.write(array, **options)

    return write


def saved_from(write_stack, **options):
    def write(path):
        write_stack(path.with_name("stack.tif"))
        with Image.open(path.with_name("stack.tif")) as stack:
            stack.save(path, **options)

    return write


def by_pillow(**options):
    first, *rest = map(Image.fromarray, FRAMES)
    return lambda path: first.save(path, save_all=True, append_images=rest, **options)


def thrice(array, axis):
    return np.stack([array] * 3, axis)


MARKED = {"subfiletype": 1}
ONE_DIRECTORY = {"truncate": True, **GREY}
STACKS = {
    "ImageJ": named(FRAMES, "TYX", imagej=True),
    "ImageJ, one directory": named(DEEP, "TYX", imagej=True, truncate=True, byteorder=">"),
    "ImageJ, slices": named(FRAMES, "ZYX", imagej=True),
    "ImageJ, axes not named": written(FRAMES, imagej=True),
    "ImageJ, channels": named(thrice(DEEP, 1), "TCYX", imagej=True),
    "ImageJ, two channels": named(thrice(DEEP, 1)[:, :2], "TCYX", imagej=True, truncate=True),
    "ImageJ, RGB": named(thrice(FRAMES, -1), "TYXS", imagej=True),
    "OME, channels": named(thrice(DEEP, 1), "TCYX", ome=True, **GREY),
    "OME, channel by channel": named(thrice(DEEP, 0), "CTYX", ome=True, **GREY),
    "OME, RGB": named(thrice(FRAMES, -1), "TYXS", ome=True),
    "tifffile, channels": named(thrice(DEEP, 1), "TCYX", **GREY),
    "tifffile, one directory": written(FRAMES, truncate=True),
    "tifffile, a last axis of one": written(FRAMES[..., None]),
    "big-endian BigTIFF": written(DEEP, bigtiff=True, byteorder=">"),
    "12-bit RGB": written(thrice(FRAMES.astype(np.uint16) * 16, -1), photometric="rgb"),
    "planar RGB": written(thrice(DEEP, 1), photometric="rgb", planarconfig="separate"),
    "white is zero": written(~DEEP, photometric="miniswhite"),
    "uint32": written(FRAMES.astype(np.uint32) * 0x01010101),
    "int16": written(FRAMES.astype(np.int16) - 128),
    "float64": written(FRAMES / 255),
    "tiles": written(FRAMES, tile=(16, 16), compression="zlib"),
    "page by page": page_by_page(),
    "a marked preview": page_by_page(1, subfiletype=1),
    "an unmarked preview": page_by_page(3),
    "two previews first": in_parts(
        (FRAMES[0, ::8, ::8], MARKED), (FRAMES[0, ::2, ::2], MARKED), (FRAMES, GREY)
    ),
    "two directories": in_parts((FRAMES[:3], ONE_DIRECTORY), (FRAMES[3:], ONE_DIRECTORY)),
    "a page's planes": named(FRAMES, "TYX", planarconfig="separate", **GREY),
    "a page's samples": named(np.dstack(FRAMES), "YXT", planarconfig="contig", **GREY),
    "a preview first": page_by_page(0, subfiletype=1),
    **{name: by_pillow(compression=name) for name in ("tiff_lzw", "packbits", "tiff_deflate")},
}
STILLS = {
    "saved from ImageJ's stack": saved_from(STACKS["ImageJ"]),
    "saved from it with LZW": saved_from(STACKS["ImageJ"], compression="tiff_lzw"),
    "saved from tifffile's stack": saved_from(STACKS["tifffile, one directory"]),
    "saved from channels": saved_from(named(thrice(FRAMES[0], 0), "CYX", imagej=True)),
    "the last of four channels": named(
        FRAMES[:1] * np.uint8([[[0]], [[0]], [[0]], [[1]]]), "CYX", imagej=True
    ),
    "the last of two samples": written(
        np.dstack([0 * FRAMES[0], FRAMES[0]]), extrasamples=[0], **GREY
    ),
    "ImageJ, channels": named(thrice(DEEP[0], 0), "CYX", imagej=True),
    "OME, channels": named(thrice(DEEP[0], 0), "CYX", ome=True, **GREY),
    "planar RGB": written(thrice(DEEP[0], 0), photometric="rgb", planarconfig="separate"),
    "white is zero, 8 bits": written(~FRAMES[0], photometric="miniswhite"),
    "white is zero, 16 bits": written(~DEEP[0], photometric="miniswhite"),
    "white is zero, floats": written(1 - FRAMES[0] / 255, photometric="miniswhite"),
    "palette": written(~FRAMES[0], colormap=thrice(np.arange(256)[::-1].astype("u2") * 257, 0)),
    **{
        mode: lambda path, mode=mode: Image.fromarray(FRAMES[0]).convert(mode).save(path)
        for mode in ("LA", "RGBA", "CMYK", "YCbCr", "P")
    },
}


def likeness(grey, frame):
    """1 where they are the same picture on any scale."""
    return np.corrcoef(grey.ravel(), frame.ravel())[0, 1]


def until_error(path):
    frames = []
    with pytest.raises(iriskit.InvalidImage, match="damaged"):
        frames.extend(read_frames(path))
    return frames


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("name", STACKS)
def test_a_stack_gives_each_frame_once(name, path):
    STACKS[name](path)
    assert is_video(path)
    for frame, truth in zip(read_frames(path), FRAMES, strict=True):
        assert likeness(frame.grey, truth) > 0.9999
    assert likeness(read_grey(path.read_bytes()), FRAMES[0]) > 0.9999


@pytest.mark.parametrize("name", STILLS)
def test_a_still_is_one_picture(name, path):
    STILLS[name](path)
    assert not is_video(path)
    assert likeness(read_grey(path), FRAMES[0]) > 0.9999


def test_channels_are_weighed_as_colours(path):
    named(np.eye(3, dtype=np.uint8)[:, None] * 255, "CYX", imagej=True)(path)
    assert read_grey(path).tolist() == [[76, 150, 29]]


@pytest.mark.parametrize("count", [3, 4])
def test_colours_that_are_declared_to_be_times_are_frames(count, path):
    named(FRAMES[:count], "TYX", photometric="rgb", planarconfig="separate")(path)
    assert is_video(path)
    assert np.array_equal([frame.grey for frame in read_frames(path)], FRAMES[:count])


def test_many_samples_of_no_declared_kind_are_refused(path):
    written(np.dstack(FRAMES), planarconfig="contig", **GREY)(path)
    with pytest.raises(iriskit.InvalidImage, match="6 values to a pixel"):
        read_grey(path)


@pytest.mark.parametrize(
    "options", [{"imagej": True}, {"photometric": "rgb", "planarconfig": "separate"}]
)
def test_channels_in_which_the_eye_moves_are_refused(options, path, rendered):
    written(np.stack([np.roll(rendered.image, shift, 1) for shift in (0, 20, 40)]), **options)(path)
    with pytest.raises(iriskit.InvalidImage, match="in different places"):
        read_grey(path)


def test_channels_that_differ_in_noise_and_gain_are_blended(path, rendered):
    noise = np.random.default_rng(0).normal(0, 12, (3, *rendered.image.shape))
    channels = rendered.image * np.reshape([1, 1, 0.5], (3, 1, 1)) + noise
    written(channels.astype(np.float32), imagej=True)(path)
    assert likeness(read_grey(path), rendered.image) > 0.9


def test_a_small_page_that_is_no_thumbnail_is_a_frame(path):
    in_parts((np.zeros((480, 640), np.uint8), {}), (np.zeros((1920, 2560), np.uint8), {}))(path)
    assert [frame.grey.shape for frame in read_frames(path)] == [(480, 640), (1920, 2560)]


def test_one_directory_that_is_cut_within_its_second_frame_is_damaged(path):
    STACKS["tifffile, one directory"](path)
    path.write_bytes(path.read_bytes()[: -FRAMES[2:].nbytes - 100])
    assert len(until_error(path)) == 1


@pytest.mark.parametrize("mode", ["L", "RGB", "YCbCr"])
def test_jpeg_compression_is_read(mode, path, rendered):
    Image.fromarray(rendered.image).convert(mode).save(path, compression="jpeg", quality=95)
    assert np.abs(read_grey(path).astype(int) - rendered.image).mean() < 2


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_a_mask_of_one_bit_is_bright_where_it_is_shown_so(photometric, path):
    mask = FRAMES[0] > 128
    written(mask if photometric == "minisblack" else ~mask, photometric=photometric)(path)
    assert np.array_equal(read_grey(path) > 0, mask)


def test_a_label_image_gives_its_palettes_indices(path):
    STILLS["palette"](path)
    assert np.array_equal(read_raw(path)[0], ~FRAMES[0])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_as_pillow_turns_it(orientation, path):
    written(FRAMES[0], extratags=[(ExifTags.Base.Orientation, "H", 1, orientation)])(path)
    picture = Image.fromarray(FRAMES[0])
    picture.getexif()[ExifTags.Base.Orientation] = orientation
    assert np.array_equal(read_grey(path), ImageOps.exif_transpose(picture))


def test_times_and_focal_planes_together_are_refused(path):
    named(FRAMES.reshape(3, 2, 24, 32), "TZYX", imagej=True)(path)
    with pytest.raises(iriskit.InvalidImage, match="hyperstack of 3 x 2"):
        read_grey(path)


@pytest.mark.parametrize("name", ["ImageJ", "ImageJ, one directory", "page by page", "tiff_lzw"])
def test_a_stack_that_is_cut_short_gives_its_frames_and_then_an_error(name, path):
    STACKS[name](path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    frames = until_error(path)
    assert len(frames) >= 3
    for frame, truth in zip(frames, FRAMES, strict=False):
        assert likeness(frame.grey, truth) > 0.9999


def test_pages_that_form_a_loop_end_in_an_error(path):
    page_by_page()(path)
    with tifffile.TiffFile(path) as file:
        last_link = file.pages.next_page_offset
        second_page = file.pages[1].offset
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, last_link, second_page)
    path.write_bytes(content)
    assert len(until_error(path)) == len(FRAMES)


def test_a_huge_page_is_refused_from_its_header():
    file = io.BytesIO()
    tifffile.imwrite(file, FRAMES[0])
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        tiff.pages.first.tags["ImageWidth"].overwrite(6_000_000)
    with pytest.raises(iriskit.InvalidImage, match="limit is 120 megapixels"):
        read_grey(file.getvalue())


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_is_a_video_with_its_own_times(suffix, tmp_path):
    path = tmp_path / f"a.{suffix}"
    by_pillow(duration=[40, 40, 100, 20, 40, 40], lossless=True)(path)
    assert is_video(path)
    frames = list(read_frames(path))
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 0.08, 0.18, 0.2, 0.24])
    assert np.array_equal([frame.grey for frame in frames], FRAMES)


@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_an_animation_that_is_cut_short_ends_in_an_error(suffix, tmp_path):
    path = tmp_path / f"a.{suffix}"
    by_pillow(duration=40)(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    assert len(until_error(path)) == 3
