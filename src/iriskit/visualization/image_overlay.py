"""`iriskit.overlay`: from any image and its eyes to a picture that can be shown or saved."""

from collections.abc import Iterable

from PIL import Image

from iriskit.eye import Eye, require_shape
from iriskit.io.colour import read_rgb
from iriskit.io.image import ImageSource, describe
from iriskit.visualization.overlay import draw_eye


def overlay(image: ImageSource, eyes: Eye | Iterable[Eye]) -> Image.Image:
    """An RGB copy of an image, with the masks, ellipses and lids of one eye or of several.

    It is in colour where the image is. Raises `ValueError` for an eye from an image of another
    size.
    """
    picture = read_rgb(image)
    for eye in eyes if isinstance(eyes, Iterable) else [eyes]:
        require_shape(eye, picture.shape, describe(image))
        draw_eye(picture, eye)
    return Image.fromarray(picture)
