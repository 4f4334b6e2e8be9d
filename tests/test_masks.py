import numpy as np
import pytest

from iriskit.geometry.regions import Between
from iriskit.geometry.shapes import Box, Ellipse, Parabola
from iriskit.masks import IRIS, MASK_NAMES, PUPIL, REFLECTION, Masks

SHAPE = (60, 80)
FRAME = Box.of(SHAPE)
LIMBUS = Ellipse(40, 30, 20, 20, 0)
PUPIL_DISC = Ellipse(40, 30, 8, 8, 0)
GLINT = Ellipse(50, 34, 2, 2, 0)
OPENING = Between(Parabola(40, 25, 0, 0), None, FRAME)  # which hides a part of the pupil


def masks_of(limbus, pupil, **options):
    lash = Ellipse(10, 10, 3, 1, 0)
    return Masks(
        SHAPE,
        opening=OPENING,
        limbus=limbus,
        pupil=pupil,
        lashes=lash,
        reflections=GLINT,
        **options,
    )


def test_without_a_pupil_the_iris_is_the_whole_visible_disc():
    masks = masks_of(LIMBUS, None)
    disc = LIMBUS.raster(FRAME) & OPENING.raster(FRAME)
    assert masks.pupil is None
    assert np.array_equal(masks.iris, disc)
    assert np.array_equal(masks.usable, disc & ~GLINT.raster(FRAME))
    assert np.array_equal(masks.labels() % 4 == IRIS, disc)


def test_without_a_limbus_neither_iris_nor_sclera_is_stated():
    masks = masks_of(None, PUPIL_DISC)
    visible = PUPIL_DISC.raster(FRAME) & OPENING.raster(FRAME)
    assert masks.iris is None
    assert masks.usable is None
    assert masks.eyeball is None
    assert np.array_equal(masks.pupil, visible)
    assert np.array_equal(masks.labels() % 4, PUPIL * visible)
    assert np.array_equal(masks.labels() & REFLECTION > 0, GLINT.raster(FRAME))


@pytest.mark.parametrize("on_iris_only", [False, True])
@pytest.mark.parametrize(("limbus", "pupil"), [(LIMBUS, None), (None, PUPIL_DISC)])
def test_labels_give_the_masks_back(limbus, pupil, on_iris_only):
    masks = masks_of(limbus, pupil, on_iris_only=on_iris_only)
    again = Masks.from_labels(
        masks.labels(), on_iris_only=on_iris_only, has_pupil=bool(pupil), has_limbus=bool(limbus)
    )
    for name in MASK_NAMES:
        assert np.array_equal(getattr(again, name), getattr(masks, name))


def test_a_missing_part_stays_missing_at_full_size():
    halved = np.array([[0.5, 0, 0], [0, 0.5, 0]])
    assert masks_of(LIMBUS, None).to_full_size(halved, (120, 160)).pupil is None
    assert masks_of(None, PUPIL_DISC).to_full_size(halved, (120, 160)).iris is None
