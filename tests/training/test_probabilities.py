import pytest
import torch

from iriskit.training.planes import CLASSES
from iriskit.training.probabilities import plane_probabilities


@pytest.mark.parametrize("convex", [False, True, "all"])
def test_the_four_classes_sum_to_one(convex):
    logits = 3 * torch.randn(1, 5, 12, 12, generator=torch.Generator().manual_seed(0))
    classes = plane_probabilities(logits, convex=convex)[:, : len(CLASSES)]
    assert classes.min() >= 0
    assert classes.sum(1).numpy() == pytest.approx(1, abs=1e-5)
