"""Data echoing: show each example several times, for a GPU that outruns the cores."""

import torch

from iriskit.training.batches import Batch
from iriskit.training.planes import TARGETS

_KEPT_BATCHES = 48  # batches' worth of examples, so that an example's showings lie far apart


class Echo:
    """Keeps the latest examples on their device, and fills batches up with them."""

    def __init__(self, batch_size: int) -> None:
        self._batch_size = batch_size
        self._capacity = _KEPT_BATCHES * batch_size
        self._kept: Batch | None = None  # a ring buffer
        self._seen = 0

    def fill(self, fresh: Batch) -> Batch:
        """A whole batch: the fresh examples, then earlier ones, half of them mirrored."""
        kept = self._remember(fresh)
        available = min(self._seen, self._capacity)
        missing = self._batch_size - len(fresh.images)
        drawn = torch.randint(available, (missing,), device=fresh.images.device)
        mirrored, plain = drawn.tensor_split(2)
        parts = []
        mirror_images = _mirrored(Batch(*(part[mirrored] for part in kept)))
        for new, flipped, earlier in zip(fresh, mirror_images, kept, strict=True):
            parts.append(torch.cat([new, flipped, earlier[plain]]))
        return Batch(*parts)

    def _remember(self, fresh: Batch) -> Batch:
        """Put the fresh examples in place of the oldest, and return all that are kept."""
        if self._kept is None:
            buffers = [part.new_empty((self._capacity, *part.shape[1:])) for part in fresh]
            self._kept = Batch(*buffers)
        count = len(fresh.images)
        numbers = torch.arange(self._seen, self._seen + count, device=fresh.images.device)
        places = numbers % self._capacity
        for buffer, new in zip(self._kept, fresh, strict=True):
            buffer[places] = new
        self._seen += count
        return self._kept


def _mirrored(batch: Batch) -> Batch:
    """In a mirror, a left eye is a right one."""
    images, values, known = (part.flip(-1) for part in batch)
    left = TARGETS.index("left")
    values[:, left] = 1 - values[:, left]
    return Batch(images, values, known)
