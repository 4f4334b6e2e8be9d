from dataclasses import replace

import pytest
import torch

from iriskit.training.objective import objective
from iriskit.training.planes import TARGETS
from iriskit.training.recipe import LOSS_TERMS, PRESETS

SMALL = PRESETS["small"]
FAST = PRESETS["fast"]


def test_balancing_the_noise_head_favours_lashes(batch):
    def pull(term):
        logits = torch.zeros(4, 5, 64, 80, requires_grad=True)
        objective([logits], batch, replace(SMALL, loss=(), noise_loss=(term,)), 0).backward()
        return -logits.grad[:, 3].min()

    assert pull("D") > 0
    assert pull("Db") > pull("D")


@pytest.mark.parametrize(
    "changes",
    [
        *({"loss": (term,), "noise_loss": (term,)} for term in LOSS_TERMS),
        {"loss": LOSS_TERMS, "convex": "all"},
        {"architecture": SMALL.architecture.with_one_head()},
    ],
    ids=str,
)
def test_every_objective_leads_downhill_and_ignores_what_is_unknown(changes, batch):
    recipe = replace(SMALL, **changes)
    logits = torch.full((4, 5, 64, 80), -0.1, requires_grad=True)
    loss = objective([logits], batch, recipe, 0.5)
    loss.backward()
    assert objective([logits - 0.05 * logits.grad.sign()], batch, recipe, 0.5) < loss
    assert (logits.grad.abs().sum((0, 2, 3)) > 0).all()
    if not recipe.convex:  # the prior smooths, which spreads the gradient
        assert not logits.grad.permute(1, 0, 2, 3)[:, batch.known.sum(1) == 0].any()


def test_the_outlines_learn_from_ellipses_and_else_from_the_masks(truth, only_iris):
    logits = torch.zeros(2, 7, 72, 96)
    logits[:, 1] = -4

    def pull(batch):
        free = logits.clone().requires_grad_()
        objective([free, torch.zeros(2, 6, 18, 24)], batch, FAST, 0).backward()
        return -free.grad[0, 5, 36, 48]

    assert pull(truth) > 0
    assert pull(only_iris(truth, truth.values)) < 0


def test_a_sighting_pulls_up_its_own_cell_and_down_the_others(truth):
    values = torch.zeros_like(truth.values)
    known = torch.zeros_like(truth.known)
    known[:, TARGETS.index("open")] = True
    values[:, TARGETS.index("open"), 8:12, 20:24] = 1
    sightings = torch.zeros(2, 6, 18, 24, requires_grad=True)
    batch = truth._replace(values=values, known=known)
    objective([torch.zeros(2, 7, 72, 96), sightings], batch, FAST, 0).backward()
    assert (sightings.grad[0, 0] < 0).nonzero().tolist() == [[2, 5]]
    assert not sightings.grad[:, 1:].any()
