from dataclasses import replace

import numpy as np
import pytest
import torch

from iriskit.datasets.layouts import read_dataset
from iriskit.datasets.sample import Labelled
from iriskit.geometry.view import View
from iriskit.synthetic.render import render_eye
from iriskit.training.batches import Batches
from iriskit.training.objective import objective, planes
from iriskit.training.planes import CLASSES, PLANES
from iriskit.training.recipe import LOSS_TERMS, PRESETS
from iriskit.training.targets import make_targets, outline_of

SMALL = PRESETS["small"]


def targets_of(eye, labelled):
    view = View.on(eye.limbus.centre, 45 / eye.limbus.radius, (160, 256))
    return make_targets(labelled, outline_of(labelled), view, view.cut(eye.image) / 255)


@pytest.fixture(scope="module")
def batch(data):
    return Batches(read_dataset(data, []), replace(SMALL, batch_size=4))[0]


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
    masks |= {"pupil": np.zeros((480, 640), bool)} if pupil else {}
    known = targets_of(rendered, Labelled(rendered.image, masks)).known
    assert not known[PLANES.index("iris"), 40, 64]


@pytest.mark.parametrize("convex", [False, True, "all"])
def test_the_four_classes_sum_to_one(convex):
    logits = 3 * torch.randn(1, 5, 12, 12, generator=torch.Generator().manual_seed(0))
    classes = planes(logits, convex=convex)[:, : len(CLASSES)]
    assert classes.min() >= 0
    assert classes.sum(1).numpy() == pytest.approx(1, abs=1e-5)


def test_balancing_the_noise_head_favours_lashes(batch):
    def pull(term):
        logits = torch.zeros(4, 5, 64, 80, requires_grad=True)
        objective(logits, batch, replace(SMALL, loss=(), noise_loss=(term,)), 0).backward()
        return -logits.grad[:, 3].min()

    assert pull("Db") > pull("D") > 0


def test_a_batch_depends_only_on_the_seed_and_its_number(data, batch):
    def images(seed, number):
        return Batches(read_dataset(data, []), replace(SMALL, batch_size=4, seed=seed))[
            number
        ].images

    assert torch.equal(images(0, 0), batch.images)
    assert not torch.equal(images(1, 0), batch.images)
    assert not torch.equal(images(0, 1), batch.images)


@pytest.mark.parametrize(
    "changes",
    [
        *({"loss": (term,), "noise_loss": (term,)} for term in LOSS_TERMS),
        {"loss": LOSS_TERMS, "convex": "all"},
        {"architecture": replace(SMALL.architecture, noise=())},
    ],
    ids=str,
)
def test_every_objective_leads_downhill_and_ignores_what_is_unknown(changes, batch):
    recipe, logits = replace(SMALL, **changes), torch.full((4, 5, 64, 80), -0.1, requires_grad=True)
    loss = objective(logits, batch, recipe, 0.5)
    loss.backward()
    assert objective(logits - 0.05 * logits.grad.sign(), batch, recipe, 0.5) < loss
    assert (logits.grad.abs().sum((0, 2, 3)) > 0).all()
    if not recipe.convex:  # the prior smooths, which spreads the gradient
        assert not logits.grad.permute(1, 0, 2, 3)[:, batch.known.sum(1) == 0].any()
