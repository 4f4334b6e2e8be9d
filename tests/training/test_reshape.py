from dataclasses import replace

import numpy as np
import pytest

from iriskit.geometry.shapes import Box
from iriskit.masks import IRIS, PUPIL, classes_of
from iriskit.training import reshape
from iriskit.training.source_image import SourceImage
from iriskit.training.teacher import PackedGuess


@pytest.fixture
def source(eye, rendered):
    return replace(SourceImage.of_rendering(rendered), guess=PackedGuess.of(eye).unpacked())


@pytest.mark.parametrize("share", [0.15, 0.85])
@pytest.mark.parametrize("seed", range(2))
def test_a_dilated_pupil_is_dark_where_it_is_labelled(seed, share, source, rendered, iou):
    changed = reshape.dilated(np.random.default_rng(seed), source, share)
    labels = changed.guess.labels
    tones = [np.median(rendered.image[rendered.masks[name]]) for name in ("pupil", "iris")]
    is_dark = changed.labelled.image < tones[0] + 0.3 * (tones[1] - tones[0])
    assert changed.marks[0].pupil.radius == pytest.approx(share * rendered.limbus.radius, rel=0.03)
    assert iou(is_dark & np.isin(labels, (IRIS, PUPIL)), labels == PUPIL) > 0.75


def test_a_lowered_lid_hides_the_top_of_the_pupil_and_leaves_its_outline(source, rendered):
    changed = reshape.lid_lowered(np.random.default_rng(0), source, 0.5)
    shown = classes_of(changed.guess.labels) == PUPIL
    assert changed.labelled.pupil == rendered.pupil
    assert 0.1 < shown.sum() / rendered.masks["pupil"].sum() < 0.8
    hidden = rendered.masks["pupil"] & ~shown
    assert np.median(changed.labelled.image[hidden]) > 1.3 * np.median(rendered.image[hidden])


def test_a_lid_that_is_lowered_all_the_way_shuts_the_eye(source):
    assert reshape.lid_lowered(np.random.default_rng(0), source, 1).marks[0].state == "shut"


def test_a_crop_keeps_the_pupil_in_its_place(source, iou):
    changed = reshape.cropped(np.random.default_rng(0), source)
    disc = changed.marks[0].pupil.raster(Box.of(changed.labelled.image.shape))
    assert disc.size < 0.15 * source.labelled.image.size
    assert iou(disc, changed.labelled.masks["pupil"]) > 0.95
