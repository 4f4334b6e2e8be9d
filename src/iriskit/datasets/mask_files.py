"""Read masks from files: one binary mask, or a label image that holds every class."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidFile
from iriskit.geometry.shapes import Mask
from iriskit.io.image import read_grey, read_raw
from iriskit.masks import HIGHEST_LABEL, IRIS, PUPIL, SCLERA, Masks, has_class

# What people call each mask, in the names of classes, folders and columns.
_SYNONYMS = {
    "eyeball": ("eyeball", "eye", "sclera", "opening"),
    "iris": ("iris", "limbus"),
    "pupil": ("pupil",),
    "eyelashes": ("eyelashes", "eyelash", "lashes", "lash"),
    "reflections": ("reflections", "reflection", "glints", "glint"),
    "usable": ("usable",),
}
CLASS_WORDS = ", ".join(_SYNONYMS)  # for messages
# Of a binary mask's pixels above a quarter of its top value, at least this share lies within a
# quarter of the top. A rule of thumb: soft or lossy edges are thin, and other classes are wide.
_MIN_BRIGHT_SHARE = 0.4


def mask_named(word: str) -> str | None:
    """The mask that a class or folder name such as "Sclera" or "iris_masks" stands for, if any."""
    word = word.strip().lower().removesuffix("masks").removesuffix("mask").rstrip(" _-")
    singular = word.removesuffix("s")
    for name, synonyms in _SYNONYMS.items():
        if word in synonyms or singular in synonyms:
            return name
    return None


def check_size(
    what: object, found: tuple[int, ...], expected: tuple[int, ...], against: str = "its image"
) -> None:
    """Refuse a mask whose (height, width) differs from that of what it is held `against`."""
    if found != expected:
        raise InvalidFile(f"{what} is {_size(found)} pixels, but {against} is {_size(expected)}.")


def _size(shape: tuple[int, ...]) -> str:
    """Width x height."""
    return " x ".join(str(length) for length in reversed(shape))


def read_binary(path: Path) -> Mask:
    """A mask that is bright where it holds, whether saved as 0/1, 0/255 or lossy JPEG."""
    grey = _read_npy(path) if _is_npy(path) else read_grey(path)
    top = grey.max()
    looks_blank = top == grey.min()
    if looks_blank and not _is_npy(path):
        stored, _ = read_raw(path)
        if (stored != stored[0, 0]).any():
            raise InvalidFile(f"{path} holds its mask in transparency. Save it as white on black.")
    half = top / 2 if grey.dtype.kind == "f" else int(top) // 2
    quarter = top / 4 if grey.dtype.kind == "f" else int(top) // 4
    bright = np.count_nonzero(grey >= top - quarter)
    not_dark = np.count_nonzero(grey > quarter)
    if bright < _MIN_BRIGHT_SHARE * not_dark:
        raise InvalidFile(
            f"{path} holds several grey levels, where a mask of one class is expected."
        )
    return np.asarray(grey > half)


def read_binary_mask(name: str, path: Path, shape: tuple[int, ...]) -> dict[str, Mask]:
    """The mask of one class. Given its `name` and `path`, this is a `MaskReader`."""
    mask = read_binary(path)
    check_size(path, mask.shape, shape)
    fills_every_corner = mask[0, 0] and mask[0, -1] and mask[-1, 0] and mask[-1, -1]
    if fills_every_corner and name != "eyeball":
        raise InvalidFile(f"{path} has the {name} in every corner. Save it as white on black.")
    return {name: mask}


def read_labels(path: Path) -> NDArray[np.uint8]:
    """A label image or `.npy` array with the values of `Masks.labels`. OpenEDS uses the same."""
    if path.suffix.lower() in (".jpg", ".jpeg"):
        raise InvalidFile(f"{path} is a JPEG, which garbles label values. Save it as PNG.")
    labels = _read_npy(path) if _is_npy(path) else _read_label_image(path)
    if labels.ndim == 3:  # grey saved as colour
        has_rgb = labels.shape[2] > 2
        if has_rgb and (labels[..., :3] != labels[..., :1]).any():
            raise InvalidFile(f"{path} is in colour. Save its classes as grey values or a palette.")
        labels = labels[..., 0]
    unknown = ~np.isin(labels, np.arange(HIGHEST_LABEL + 1))
    if unknown.any():
        values = ", ".join(f"{value:g}" for value in np.unique(labels[unknown])[:5])
        raise InvalidFile(
            f"{path} holds the unknown label value {values}. Labels are 0 background, 1 sclera, "
            "2 iris and 3 pupil; masks of one class go in a folder named after it."
        )
    if labels.max() == 1:
        raise InvalidFile(
            f"{path} holds only 0 and 1, which as labels is a sclera without an iris. Masks of one "
            "class go in a folder named after it, and are voted on with --binary."
        )
    return labels.astype(np.uint8)


def read_label_masks(path: Path, shape: tuple[int, ...]) -> dict[str, Mask]:
    """The masks in a label image. Given its `path`, this is a `MaskReader`."""
    labels = read_labels(path)
    check_size(path, labels.shape, shape)
    masks = Masks.from_labels(labels)
    # A file without lashes or reflections more likely left them out than saw none.
    noise = [name for name in ("eyelashes", "reflections") if getattr(masks, name).any()]
    # A pupil with nothing around it, as iriskit writes where no limbus shows, denies no iris.
    has_surround = has_class(labels, IRIS) or has_class(labels, SCLERA)
    has_only_a_pupil = has_class(labels, PUPIL) and not has_surround
    parts = ("pupil",) if has_only_a_pupil else ("eyeball", "iris", "pupil")
    return {name: getattr(masks, name) for name in (*parts, *noise)}


def _read_label_image(path: Path) -> NDArray[Any]:
    """A palette's indices, unless the palette lists label values, as PNG optimisers make it."""
    stored, _ = read_raw(path)
    shown = read_grey(path)
    shows_label_values = stored.ndim == 2 and 0 < shown.max() <= HIGHEST_LABEL
    return shown if shows_label_values else stored


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def _read_npy(path: Path) -> NDArray[Any]:
    try:
        # Unlike `np.load`, this never unpickles, nor trusts the header's size.
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError) as error:
        raise InvalidFile(f"{path} is not a NumPy array of numbers.") from error
    if array.ndim != 2 or array.size == 0 or array.dtype.kind not in "buif":
        raise InvalidFile(f"{path} is not a 2-D array of numbers.")
    return np.array(array)
