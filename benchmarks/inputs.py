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
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.synthetic.render import render_eye

# Width and height, in pixels.
SIZE = load_encoder(DEFAULT_ENCODER).shape.size  # of a template, in bytes
SMALL = (160, 120)
USUAL = (640, 480)  # an iris camera's
LARGE = (8000, 6000)  # a phone's 48 megapixels

# Frames of a `recording`, at 30 a second.
BLINK_EVERY = 120
BLINK_LENGTH = 6
JUMP_EVERY = 25


@functools.cache
def rendered(number):
    return render_eye(5000 + number, difficulty=0.6).image


def template():
    """Random bits, which take as long to match as an eye's."""
    return iriskit.Template(DEFAULT_ENCODER, random.randbytes(SIZE))


def write_jpegs(folder, size, count):
    """Colour JPEGs with a sensor's grain, as cameras save them."""
    folder.mkdir(parents=True)
    for number in range(count):
        grey = cv2.resize(rendered(number), size)
        if size[0] > USUAL[0]:
            grain = np.random.default_rng(number).integers(0, 6, grey.shape, np.uint8)
            grey = cv2.add(grey, grain)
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


def is_shut(frame_number):
    """Whether the eye of a `recording` is shut in this frame."""
    return frame_number % BLINK_EVERY >= BLINK_EVERY - BLINK_LENGTH


def recording(count, size=USUAL):
    """An eye that drifts, jumps, dilates, and blinks every four seconds, with a sensor's noise."""
    eye = render_eye(5001)
    shut_eye = render_eye(5001, closed=True)
    rng = np.random.default_rng(0)
    x, y = Box.of(eye.image.shape).grid()
    # Dilation moves the pupil's pixels in full, and fades out at twice its radius.
    near_pupil = np.interp(eye.pupil.reach(x, y), [0, 1.05, 2], [1, 1, 0]).astype(np.float32)
    noises = rng.integers(0, 5, (7, *eye.image.shape), np.uint8)
    shift = np.zeros(2)
    for number in range(count):
        is_jump = number % JUMP_EVERY == 0
        shift = rng.normal(0, 25, 2) if is_jump else shift + rng.normal(0, 0.4, 2)
        if is_shut(number):
            grey = shut_eye.image
        else:
            dilation = near_pupil * np.float32(0.15 * np.sin(number / 40))
            source_x = x - dilation * (x - eye.pupil.x)
            source_y = y - dilation * (y - eye.pupil.y)
            grey = cv2.remap(eye.image, source_x, source_y, cv2.INTER_LINEAR)
        grey = cv2.warpAffine(grey, translation(shift), USUAL, borderMode=cv2.BORDER_REPLICATE)
        yield cv2.resize(cv2.add(grey, noises[number % len(noises)]), size)


def translation(shift):
    """The 2x3 matrix that moves a picture by (x, y)."""
    return np.column_stack([np.eye(2), shift])
