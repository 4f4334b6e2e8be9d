import math
from dataclasses import replace

import numpy as np
import pytest

from iriskit.datasets.sample import Sample
from iriskit.geometry.view import View, standardise
from iriskit.io.image_writer import write_picture
from iriskit.synthetic.render import render_eye
from iriskit.synthetic.rodent import render_rodent
from iriskit.training.examples import stage
from iriskit.training.marks import set_sightings
from iriskit.training.source_image import SourceImage

MIDDLE = (48, 64)  # of the targets


def sightings(source, *, mirrored=False):
    """The targets of a close look, in which the iris has a radius of 64 pixels."""
    place = source.marks[0].place
    view = View.on(place.centre, 64 / place.radius, (192, 256))
    picture, targets, marks, inside = stage(source, view.mirrored() if mirrored else view)
    set_sightings(targets, marks, standardise(picture, inside), inside)
    return targets


def test_an_open_eye_is_marked_at_its_middle_with_its_size(rendered):
    targets = sightings(SourceImage.of_rendering(rendered))
    for plane in ("open", "pupil_shows", "limbus_shows"):
        assert targets[plane][MIDDLE] == 1, plane
    assert targets["log_radius"][MIDDLE] == pytest.approx(math.log(8))
    assert targets["open"][0, 0] == 0
    assert not targets["shut"].any()


def test_a_shut_eye_is_marked_as_shut():
    targets = sightings(SourceImage.of_rendering(render_eye(1, closed=True)))
    assert targets["shut"][MIDDLE] == 1
    assert not targets["open"].any()


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_mirror_changes_the_side(mirrored, rendered):
    targets = sightings(SourceImage.of_rendering(rendered), mirrored=mirrored)
    assert targets["left"][MIDDLE] == ((rendered.side == "left") != mirrored)


def test_a_pupil_that_was_painted_over_is_neither_shown_nor_taught(rendered):
    disc = rendered.masks["iris"] | rendered.masks["pupil"]
    painted = replace(rendered, image=np.where(disc, np.uint8(25), rendered.image))
    targets = sightings(SourceImage.of_rendering(painted))
    assert targets.is_known("pupil_shows")[MIDDLE]
    assert targets["pupil_shows"][MIDDLE] == 0
    assert not targets.is_known("pupil_disc")[MIDDLE]


def test_a_rodent_shows_no_limbus():
    targets = sightings(SourceImage.of_rendering(render_rodent(0)))
    assert targets.is_known("limbus_shows")[MIDDLE]
    assert targets["limbus_shows"][MIDDLE] == 0


def test_an_eye_of_which_only_lashes_are_labelled_is_not_taught_as_none(rendered, tmp_path):
    write_picture(tmp_path / "eye.png", rendered.image)
    reader = lambda shape: {"eyelashes": rendered.masks["eyelashes"]}  # noqa: E731
    source = SourceImage.of_sample(Sample(tmp_path / "eye.png", "lab", readers=(reader,)))
    assert not sightings(source).is_known("open")[MIDDLE]
