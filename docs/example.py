"""Draw the README's picture: a rendered eye, and what iriskit finds in it."""

from pathlib import Path

import numpy as np

import iriskit
from iriskit.io.image_writer import write_picture
from iriskit.synthetic.render import render_eye
from iriskit.visualization.overlay import overlay

image = render_eye(2, size=(720, 540), difficulty=0.1).image
pair = np.hstack([np.dstack([image] * 3), overlay(image, iriskit.segment(image))])
write_picture(Path(__file__).with_suffix(".jpg"), pair[50:470])
