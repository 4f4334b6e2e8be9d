import gzip
import io
import os
import tarfile
import tempfile

import numpy as np
import pytest
from PIL import Image

import iriskit
from iriskit.io import sources
from iriskit.io.image import read_grey, rereadable
from iriskit.io.iso_records import is_record

GREY = np.random.default_rng(0).integers(0, 256, (24, 32), np.uint8)


def encoded(kind="PNG", pixels=GREY):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


class Trickle:
    """As a socket: it cannot seek, and gives a few bytes at a time."""

    def __init__(self, content):
        self._file = io.BytesIO(content)

    def read(self, size):
        return self._file.read(min(size, 100))


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG2000", "BMP"])
def test_a_file_is_read_from_where_it_stands_and_left_there(kind, tmp_path):
    (tmp_path / "packed").write_bytes(b"header" + encoded(kind))
    with (tmp_path / "packed").open("rb") as file:
        file.seek(6)
        assert np.array_equal(read_grey(file), GREY)
        assert file.tell() == 6


def test_a_compressed_file_is_not_read_by_its_descriptor(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(encoded("JPEG2000")))
    with gzip.open(tmp_path / "a.gz") as file:
        assert np.array_equal(read_grey(file), GREY)


def test_a_member_of_a_streamed_archive_is_an_image(tmp_path):
    (tmp_path / "a.png").write_bytes(encoded())
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(tmp_path / "a.png", "a.png")
    with tarfile.open(tmp_path / "a.tar", "r|") as archive:
        assert np.array_equal(read_grey(archive.extractfile(archive.next())), GREY)


def test_a_stream_gives_the_eye_that_its_pixels_give(rendered, eye):
    content = encoded(pixels=rendered.image)
    assert iriskit.segment(Trickle(content)).limbus == eye.limbus
    assert iriskit.Tracker()(Trickle(content))[0].pupil.x == pytest.approx(eye.pupil.x, abs=1)
    assert iriskit.encode(Trickle(content)) == iriskit.encode(content)


def test_a_stream_is_read_twice_only_if_it_was_made_rereadable():
    stream = Trickle(encoded())
    kept = rereadable(stream)
    read_grey(kept)
    assert np.array_equal(read_grey(kept), GREY)
    with pytest.raises(iriskit.InvalidImage, match="at its end already"):
        read_grey(stream)


def test_asking_for_a_record_takes_nothing_from_a_stream():
    stream = Trickle(encoded())
    with pytest.raises(TypeError, match="only once"):
        is_record(stream)
    assert np.array_equal(read_grey(stream), GREY)


@pytest.mark.parametrize("read", [iriskit.segment, iriskit.encode, iriskit.read_records])
def test_a_file_in_text_mode_is_refused(read):
    with tempfile.NamedTemporaryFile("w+") as file, pytest.raises(TypeError, match='"rb"'):
        read(file)


def test_an_error_names_the_open_file(tmp_path):
    (tmp_path / "cut.png").write_bytes(encoded()[:200])
    with (tmp_path / "cut.png").open("rb") as file:
        with pytest.raises(iriskit.InvalidImage, match=r"cut\.png is truncated"):
            iriskit.segment(file)
        assert not file.closed


def test_a_stream_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 500)
    with pytest.raises(iriskit.InvalidImage, match="too large"):
        read_grey(Trickle(encoded()))


@pytest.mark.skipif(os.name != "posix", reason="Windows gives a pipe no path")
def test_the_path_of_a_pipe_is_refused_and_not_waited_for():
    reader, writer = os.pipe()
    with pytest.raises(iriskit.InvalidImage, match="is a pipe"):
        iriskit.segment(f"/dev/fd/{reader}")
    os.close(reader)
    os.close(writer)
