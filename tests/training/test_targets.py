import numpy as np
import pytest

from iriskit.datasets.sample import Labelled
from iriskit.geometry.view import View
from iriskit.synthetic.render import render_eye
from iriskit.training.planes import PLANES
from iriskit.training.targets import make_targets, outline_of


def targets_of(eye, labelled):
    view = View.on(eye.limbus.centre, 45 / eye.limbus.radius, (160, 256))
    return make_targets(labelled, outline_of(labelled), None, view, view.cut(eye.image) / 255)


@pytest.mark.parametrize("label", ["iris", "usable"])
@pytest.mark.parametrize("identity", range(3))
def test_what_is_inferred_from_one_mask_is_true(identity, label):
    eye = render_eye(identity)
    full = targets_of(eye, Labelled(eye.image, eye.masks, eye.pupil, eye.limbus))
    partial = targets_of(eye, Labelled(eye.image, {label: eye.masks[label]}))
    assert (np.abs(partial.values - full.values) > 0.5)[partial.known].mean() < 0.005
    sclera_is_known = partial.known[PLANES.index("background")] & (full["sclera"] > 0.5)
    assert 50 < sclera_is_known.sum() < 0.5 * full["sclera"].sum()


@pytest.mark.parametrize("pupil", [True, False], ids=["empty pupil mask", "no pupil mask"])
def test_a_pupil_that_was_left_out_is_not_taught_as_iris(pupil, rendered):
    masks = {"iris": rendered.masks["iris"] | rendered.masks["pupil"]}
    if pupil:
        masks["pupil"] = np.zeros((480, 640), bool)
    known = targets_of(rendered, Labelled(rendered.image, masks)).known
    assert not known[PLANES.index("iris"), 40, 64]
