"""What a notebook shows for an `Eye`. It is made from the eye alone, with no pixel of its image."""

import base64
import html
from dataclasses import replace

import cv2
import numpy as np

from iriskit.eye import Eye, describe_outline
from iriskit.geometry.view import View
from iriskit.io.image_writer import picture_bytes
from iriskit.masks import COLOURS, Masks, label_colours
from iriskit.visualization.overlay import Picture, draw_boundaries

# Chosen by eye.
_SHAPE = (220, 330)  # height and width, in pixels
_IRIS_RADIUS = 70  # pixels
_MASK_BRIGHTNESS = 0.6  # of their colours, so that the outlines stand out
_BEYOND_THE_IMAGE = 128  # a grey level


def eye_html(eye: Eye) -> str:
    """A close-up of the masks and outlines, beside the eye's numbers."""
    png = base64.b64encode(picture_bytes(close_up(eye), ".png")).decode()
    height, width = eye.masks.shape
    facts = {
        "pupil": describe_outline(eye.pupil),
        "limbus": describe_outline(eye.limbus),
        "side": eye.side or "unsure",
        "confidence": f"{eye.confidence:.2f}",
        "image": f"{width} x {height} pixels",
    }
    lines = [f"<b>{name}</b> {html.escape(text)}" for name, text in facts.items()]
    legend = [
        f'<span style="color:rgb{rgb}">&#9632;</span> {name}' for name, rgb in COLOURS.items()
    ]
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:center">'
        f'<img src="data:image/png;base64,{png}" alt="The masks and outlines of an eye">'
        f"<div>{'<br>'.join(lines)}<br>{' '.join(legend)}</div></div>"
    )


def close_up(eye: Eye) -> Picture:
    """The masks in their colours under the outlines, with every iris at one size."""
    view = View.on(eye.place.centre, _IRIS_RADIUS / eye.place.radius, _SHAPE)
    warped = cv2.warpAffine(eye.masks.labels(), view.matrix, _SHAPE[::-1], flags=cv2.INTER_NEAREST)
    labels = np.asarray(warped, np.uint8)
    picture = (label_colours(labels) * _MASK_BRIGHTNESS).astype(np.uint8)
    picture[~view.inside(eye.masks.shape)] = _BEYOND_THE_IMAGE
    # Only the outlines are moved: a photograph's masks would take far more memory than the labels.
    outlines = replace(eye, masks=Masks.from_labels(np.zeros((1, 1), np.uint8)))
    draw_boundaries(picture, outlines.to_full_size(view.inverse, _SHAPE))
    return picture
