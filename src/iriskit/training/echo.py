"""Show each example several times, for a GPU that learns faster than the cores can prepare."""

import torch

from iriskit.training.batches import Batch

_KEPT = 48  # batches' worth of examples, so that an example's showings lie far apart


class Echo:
    """Keeps the latest examples on their device, and fills batches up with them."""

    def __init__(self, batch_size: int) -> None:
        self._batch_size, self._room = batch_size, _KEPT * batch_size
        self._kept: Batch | None = None
        self._seen = 0

    def fill(self, fresh: Batch) -> Batch:
        """A whole batch: the fresh examples, then earlier ones, half of them mirrored."""
        count, device = len(fresh.images), fresh.images.device
        if self._kept is None:
            self._kept = Batch(*(part.new_empty((self._room, *part.shape[1:])) for part in fresh))
        places = torch.arange(self._seen, self._seen + count, device=device) % self._room
        for kept, part in zip(self._kept, fresh, strict=True):
            kept[places] = part
        self._seen += count
        drawn = torch.randint(
            min(self._seen, self._room), (self._batch_size - count,), device=device
        )
        mirrored, plain = drawn.tensor_split(2)
        return Batch(
            *(
                torch.cat([part, kept[mirrored].flip(-1), kept[plain]])
                for kept, part in zip(self._kept, fresh, strict=True)
            )
        )
