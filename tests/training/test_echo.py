import torch

from iriskit.training.batches import Batch
from iriskit.training.echo import Echo


def test_echoed_examples_keep_their_own_targets():
    echo = Echo(6)
    ramp = torch.arange(4.0).expand(2, 1, 4, 4)
    for number in range(3):
        images = ramp + 10 * number
        batch = echo.fill(Batch(images, images.half(), images > 11))
        assert len(batch.images) == 6
        assert torch.equal(batch.images[:2], images)
        assert torch.equal(batch.values.float(), batch.images)
        assert torch.equal(batch.known, batch.images > 11)
    assert (batch.images[..., 0] > batch.images[..., -1]).any()
