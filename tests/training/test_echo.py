import torch

from iriskit.training.batches import Batch
from iriskit.training.echo import Echo
from iriskit.training.planes import TARGETS

LEFT = TARGETS.index("left")


def test_echoed_examples_keep_their_own_targets_and_change_side_in_a_mirror():
    echo = Echo(6)
    ramp = torch.arange(4.0).expand(2, 1, 4, 4)
    for number in range(3):
        images = ramp + 10 * number
        values = images.repeat(1, len(TARGETS), 1, 1).half()
        values[:, LEFT] = 1
        batch = echo.fill(Batch(images, values, values > 11))
        assert len(batch.images) == 6
        assert torch.equal(batch.images[:2], images)
        assert torch.equal(batch.values[:, :1].float(), batch.images)
        assert torch.equal(batch.known[:, :1], batch.images > 11)
    is_mirrored = batch.images[:, 0, 0, 0] > batch.images[:, 0, 0, -1]
    assert is_mirrored.any()
    assert torch.equal(batch.values[:, LEFT, 0, 0] == 0, is_mirrored)
