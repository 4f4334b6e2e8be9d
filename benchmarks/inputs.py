"""Inputs for timing, made from rendered eyes that nothing was tuned on."""

import functools
import os
import random

import av
import cv2
import numpy as np
from PIL import Image

import iriskit
from iriskit.geometry.shapes import Box
from iriskit.recognition.encoder import DEFAULT_ENCODER
from iriskit.recognition.template import SIZE
from iriskit.synthetic.render import render_eye

SMALL, USUAL, LARGE = (160, 120), (640, 480), (8000, 6000)


@functools.cache
def rendered(number):
    return render_eye(5000 + number, difficulty=0.6).image


def template():
    return iriskit.Template(DEFAULT_ENCODER, random.randbytes(SIZE))


def write_jpegs(folder, size, count):
    """Colour JPEGs with a sensor's grain, as cameras save them."""
    folder.mkdir(parents=True)
    for number in range(count):
        grey = cv2.resize(rendered(number), size)
        if size[0] > USUAL[0]:
            grey = cv2.add(grey, np.random.default_rng(number).integers(0, 6, grey.shape, np.uint8))
        Image.fromarray(np.dstack([grey] * 3)).save(folder / f"{number}.jpg", quality=92)
    return sorted(folder.iterdir())


def repeated(folder, images, count):
    """A folder of so many files, a thousand to a subfolder."""
    for number in range(count):
        path = folder / str(number // 1000) / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(images[number % len(images)], path)
    return folder


def write_video(path, frames, rate=30):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("h264", rate, {"crf": "18", "preset": "fast"})
        for number, grey in enumerate(frames):
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = grey.shape
            file.mux(stream.encode(av.VideoFrame.from_ndarray(grey, "gray")))
        file.mux(stream.encode())
    return path


def recording(count, size=USUAL):
    """An eye that drifts, jumps, dilates, and blinks every four seconds, with a sensor's noise."""
    eye, shut = render_eye(5001), render_eye(5001, closed=True).image
    rng, (x, y) = np.random.default_rng(0), Box.of(shut.shape).grid()
    outward = np.interp(eye.pupil.reach(x, y), [0, 1.05, 2], [1, 1, 0]).astype(np.float32)
    noise, place = rng.integers(0, 5, (7, *shut.shape), np.uint8), np.zeros(2)
    for number in range(count):
        place = rng.normal(0, 25, 2) if number % 25 == 0 else place + rng.normal(0, 0.4, 2)
        is_shut = number % 120 >= 114
        pull = outward * np.float32(0 if is_shut else 0.15 * np.sin(number / 40))
        across, down = x - pull * (x - eye.pupil.x), y - pull * (y - eye.pupil.y)
        grey = cv2.remap(shut if is_shut else eye.image, across, down, cv2.INTER_LINEAR)
        matrix = np.column_stack([np.eye(2), place])
        grey = cv2.warpAffine(grey, matrix, USUAL, borderMode=cv2.BORDER_REPLICATE)
        yield cv2.resize(cv2.add(grey, noise[number % len(noise)]), size)
