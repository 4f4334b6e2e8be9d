"""From all that is drawn on an image to its masks. COCO's and LabelMe's readers share this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from iriskit.datasets.json_files import explaining_bad_fields
from iriskit.datasets.mask_files import CLASS_WORDS, check_size, mask_named
from iriskit.datasets.shapes import Drawing
from iriskit.geometry.shapes import Box, Mask


@dataclass
class LeftOut:
    """What was passed over. It is no fault, but the user should hear of it."""

    images: list[Path] = field(default_factory=list)  # not drawn yet
    shapes: list[str] = field(default_factory=list)  # stray ones, each described


def class_of(label: str) -> str:
    """The mask that a label stands for, or else the label itself."""
    return mask_named(label) or label


def without_unknown(
    drawings: Sequence[Drawing], source: Path, problems: list[str]
) -> list[Drawing]:
    """The shapes in the file `source`, less those of an unknown class, which adds to `problems`.

    A point such as `pupil_center` outlines nothing, so it may have any label. It is a stray.
    """
    kept = []
    for drawing in drawings:
        label = drawing.mask
        if mask_named(label) or drawing.is_stray_click:
            kept.append(drawing)
        elif label.strip("_").lower() != "background":
            problem = f"{source} uses the unknown class {label!r}. The classes are: {CLASS_WORDS}."
            if problem not in problems:
                problems.append(problem)
    return kept


def without_strays(drawings: Sequence[Drawing], image: Path, left_out: LeftOut) -> list[Drawing]:
    """An image's shapes, less those that enclose nothing and boxes beside a proper outline.

    A box that is all its class has stays, to be refused: it was meant as the label.
    """
    outlined = {drawing.mask for drawing in drawings if drawing.is_outline}
    kept = []
    for drawing in drawings:
        is_beside_an_outline = drawing.mask in outlined and not drawing.is_outline
        if drawing.is_stray_click or is_beside_an_outline:
            left_out.shapes.append(f"a {drawing.kind} of the {drawing.mask} in {image}")
        else:
            kept.append(drawing)
    if not kept:  # not drawn yet, or a closed eye: there is no telling which
        left_out.images.append(image)
    return kept


def rasterise(
    source: Path,
    image_name: str,
    drawn_shape: tuple[int, int],
    drawings: Sequence[Drawing],
    image_shape: tuple[int, ...],
) -> dict[str, Mask]:
    """The union of each class's shapes. With all but its last argument, it is a `MaskReader`."""
    check_size(f"The drawing of {image_name} in {source}", drawn_shape, image_shape)
    frame = Box.of(image_shape)
    masks: dict[str, Mask] = {}
    for drawing in drawings:
        name = drawing.mask
        with explaining_bad_fields(f"{source}: the {name} of {image_name} cannot be drawn"):
            masks[name] = masks.get(name, False) | drawing.raster(frame)
    return masks
