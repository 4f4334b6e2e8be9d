import csv
import ipaddress
import os
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from hypothesis import settings
from typer.testing import CliRunner

import iriskit
from iriskit.batch.render import write_rendered_set
from iriskit.cli import app
from iriskit.synthetic.render import render_eye

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ["HF_HUB_OFFLINE"] = "1"  # for the processes that tests start, too


def refuse_other_hosts(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    if host not in (None, "localhost") and not is_loopback(host):
        raise PermissionError(f"A test tried to reach {host}.")


def is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


sys.addaudithook(refuse_other_hosts)


@pytest.fixture(scope="session")
def coarse_warps():
    """OpenCV 4 interpolates in steps of 1/32 pixel, and rounds by where a box starts."""
    return cv2.__version__.startswith("4.")


@pytest.fixture(scope="session")
def same_mask(coarse_warps):
    return lambda a, b: np.count_nonzero(a != b) <= (8 if coarse_warps else 0)


@pytest.fixture(scope="session")
def rendered():
    return render_eye(3)


@pytest.fixture(scope="session")
def eye(rendered):
    return iriskit.segment(rendered.image)


@pytest.fixture(scope="session")
def without():
    """Makes of an eye one whose "pupil" or "limbus" was not seen."""

    def remove(part, eye):
        masks = iriskit.Masks.from_labels(
            eye.masks.labels(), has_pupil=part != "pupil", has_limbus=part != "limbus"
        )
        if part == "pupil":
            return replace(eye, pupil=None, masks=masks)
        return replace(eye, limbus=None, looked_at=eye.limbus, masks=masks)

    return remove


@pytest.fixture
def seeing(monkeypatch):
    """Makes every segmenter pass what it sees through a function, with its number from the left."""
    real = iriskit.Segmenter.sightings_in

    def install(change):
        def changed(segmenter, image):
            return [change(seen, number) for number, seen in enumerate(real(segmenter, image))]

        monkeypatch.setattr(iriskit.Segmenter, "sightings_in", changed)

    return install


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A small labelled data set. Tests must not change it."""
    folder = tmp_path_factory.mktemp("data")
    list(write_rendered_set(folder, 12, shots=2, seed=20, size=(320, 240), difficulty=0.3))
    return folder


@pytest.fixture(scope="session")
def corpus():
    if "IRISKIT_CORPUS" not in os.environ:
        pytest.skip("IRISKIT_CORPUS names no corpus of real images")
    return Path(os.environ["IRISKIT_CORPUS"])


@pytest.fixture(scope="session")
def cli():
    return lambda *args: CliRunner().invoke(app, [str(arg) for arg in args], catch_exceptions=False)


@pytest.fixture(scope="session")
def iou():
    return lambda a, b: np.sum(a & b) / np.sum(a | b)


@pytest.fixture(scope="session")
def templates():
    """Two shots of each of three rendered eyes."""
    eyes = ([render_eye(n, shot, difficulty=0.1).image for shot in (0, 1)] for n in range(3))
    return [[iriskit.encode(image) for image in shots] for shots in eyes]


@pytest.fixture(scope="session")
def table():
    def read(path):
        with Path(path).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture(scope="session")
def film():
    """Writes grey frames as a video, at these milliseconds or else 25 to a second."""

    def write(path, frames, times=None, codec="h264", *, prepare=None, **options):
        with av.open(str(path), "w", container_options=options) as file:
            quality = {"crf": "14"} if codec in ("h264", "vp9") else {}
            stream = file.add_stream(codec, 25, {"g": "10"} | quality)
            stream.codec_context.height, stream.codec_context.width = frames[0].shape
            stream.codec_context.bit_rate = 0 if codec == "h264" else 4_000_000
            if times:
                stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
            if prepare:
                prepare(stream)
            for number, grey in enumerate(frames):
                kind = "gray" if grey.dtype == np.uint8 else "gray16le"
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(grey), kind)
                if times:
                    frame.pts, frame.time_base = times[number], Fraction(1, 1000)
                file.mux(stream.encode(frame))
            file.mux(stream.encode())
        return Path(path)

    return write
