"""Draw the README's picture: a rendered eye, and what iriskit finds in it."""

from pathlib import Path

import numpy as np

import iriskit
from iriskit import draw, export
from iriskit.synthetic.render import render_eye

image = render_eye(2, size=(720, 540), difficulty=0.1).image
pair = np.hstack([np.dstack([image] * 3), draw.overlay(image, iriskit.segment(image))])
export.write_picture(Path(__file__).with_suffix(".jpg"), pair[50:470])
