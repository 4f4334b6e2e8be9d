"""The rubber sheets that an encoder learns from: each image as it is, spoilt, and ruined."""

from typing import NamedTuple

import cv2
import numpy as np

from iriskit.io.image import read_grey
from iriskit.recognition import outlines
from iriskit.recognition.rubber_sheet import unwrap_corrected
from iriskit.synthetic.reflections import behind_spectacles

DEPTHS = np.linspace(0.03, 0.86, 32, dtype=np.float32)
COLUMNS = 256
CLEAN, SPOILT, RUINED = range(3)
RUINS = ("across", "down", "defocus", "blocks")


class Example(NamedTuple):
    planes: np.ndarray  # (CLEAN, SPOILT or RUINED; texture and cover; rows; columns)
    dilation: float  # the pupil's radius, in iris radii
    ruin: int  # which of `RUINS` it suffered


def example_of(segmenter, path, seed):
    """None where the image shows no eye."""
    grey = read_grey(path)
    eye = segmenter.surest(grey)
    if eye is None:
        return None
    rng = np.random.default_rng(seed)
    kind = seed % len(RUINS)
    sheets = [sheet_of(grey, eye)]
    for worse in (spoil(grey, eye.limbus, rng), ruin(grey, eye.limbus, RUINS[kind], rng)):
        sheets.append(sheet_of(worse, segmenter.surest(worse) or eye))
    return Example(np.array(sheets, np.float16), eye.pupil.radius / eye.limbus.radius, kind)


def sheet_of(grey, eye):
    pupil, limbus = outlines.completed(eye.pupil, eye.limbus, eye.masks.iris)
    return unwrap_corrected(grey, eye.masks.usable, pupil, limbus, DEPTHS, COLUMNS)


def spoil(grey, limbus, rng):
    """One of a camera's faults, of a strength at which a match is still possible."""
    picture = grey.astype(np.float32)
    kind = rng.choice(["defocus", "motion", "small", "spectacles"], p=[0.35, 0.25, 0.15, 0.25])
    if kind == "defocus":
        picture = cv2.GaussianBlur(picture, (0, 0), limbus.radius * rng.uniform(0.008, 0.03))
    elif kind == "motion":
        reach = limbus.radius * rng.uniform(0.02, 0.08) * np.exp(2j * np.pi * rng.random())
        streak = np.zeros((41, 41), np.float32)
        ends = [(round(20 + end.real), round(20 + end.imag)) for end in (reach, -reach)]
        cv2.line(streak, *ends, 1)
        picture = cv2.filter2D(picture, -1, streak / streak.sum())
    elif kind == "small":
        scale = min(rng.uniform(35, 60) / limbus.radius, 1)
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        picture = cv2.resize(small, grey.shape[::-1], interpolation=cv2.INTER_CUBIC)
    else:
        picture = 255 * behind_spectacles(rng, picture / 255, limbus)[0]
    picture = picture + rng.normal(0, rng.uniform(0, 3), grey.shape)
    picture = picture.clip(0, 255).round().astype(np.uint8)
    if rng.random() < 0.3:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 80))]
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_GRAYSCALE)
    return picture


def ruin(grey, limbus, kind, rng):
    """A fault that leaves little of the iris, and much that strangers have in common."""
    picture = grey.astype(np.float32)
    length = max(round(limbus.radius * rng.uniform(0.1, 0.35)), 2)
    if kind == "across":
        picture = cv2.blur(picture, (length, 1))
    elif kind == "down":
        picture = cv2.blur(picture, (1, length))
    elif kind == "defocus":
        picture = cv2.GaussianBlur(picture, (0, 0), length / 5)
    else:
        scale = min(4 / length, 0.5)
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        picture = cv2.resize(small, grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
    picture = picture + rng.normal(0, rng.choice([0, 0, 1, 3]), grey.shape)
    return picture.clip(0, 255).round().astype(np.uint8)
