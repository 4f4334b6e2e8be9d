import numpy as np
import pytest
import torch

from iriskit.geometry.pieces import filled_hull
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.models.weights import CONVEX_PRIOR
from iriskit.segmentation.neural.network import open_session
from iriskit.training.convex import ConvexPrior

X, Y = Box.of((70, 90)).grid()


def logits(ellipse):
    return 3 * (1 - ellipse.reach(X, Y)) * ellipse.radius


OVAL = logits(Ellipse(45, 35, 32, 24, 0.4))
DENTED = np.minimum(OVAL, -logits(Ellipse(47, 12, 9, 7)))


def completed(scores):
    return ConvexPrior()(torch.tensor(scores)[None])[0].numpy()


def test_a_dent_is_filled_up_to_the_convex_hull(iou):
    hull = filled_hull(DENTED > 0)
    assert iou(DENTED > 0, hull) < 0.96
    assert iou(completed(DENTED) > 0.5, hull) > 0.98


@pytest.mark.parametrize(
    "scores", [OVAL, np.minimum(OVAL, 3 * (Y - 0.2 * X - 15.3))], ids=["oval", "cut by a lid"]
)
def test_a_convex_shape_is_left_alone(scores, iou):
    assert iou(completed(scores) > 0.5, scores > 0) > 0.995


def test_a_gradient_passes_through():
    scores = torch.tensor(DENTED)[None].requires_grad_()
    ConvexPrior()(scores).sum().backward()
    assert scores.grad.isfinite().all()
    assert (scores.grad[0][np.abs(DENTED) < 1] > 0.1).all()


def test_the_engine_runs_the_same_algorithm():
    (cover,) = open_session(CONVEX_PRIOR.read_bytes(), 1).run(None, {"logits": DENTED[None]})
    assert cover[0] == pytest.approx(completed(DENTED), abs=5e-3)
