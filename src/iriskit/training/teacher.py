"""A larger network fills in what the labels leave open, for a smaller one to learn from."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from lightning.fabric import Fabric
from torch import Tensor
from torch.nn import functional

from iriskit.datasets.sample import Sample
from iriskit.models.weights import ModelInfo
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.segmenter import Segmenter
from iriskit.training.batches import Batch
from iriskit.training.model_files import Trained
from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.objective import planes
from iriskit.training.planes import PLANES

_CONTRADICTION = 0.2  # in probability, between the teacher and a label
_DISAGREEMENT = 0.5  # in probability, between two showings of a picture


class Teacher:
    def __init__(self, trained: Trained, student: ModelInfo, fabric: Fabric) -> None:
        network = TwoHeadedNetwork(trained.architecture).eval()
        network.load_state_dict(trained.weights)
        self._network = network.to(fabric.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._fabric = fabric
        zoom = trained.info.iris_radius / student.iris_radius
        self._shape = [16 * round(side * zoom / 16) for side in student.input_shape]

    @torch.no_grad()
    def complete(self, batch: Batch) -> Batch:
        """The batch, with the teacher's answer wherever its labels have none.

        An answer is kept only where it holds for the picture mirrored and with its tones bent.
        """
        images = functional.interpolate(batch.images, self._shape, mode="bilinear")
        bent = images - 0.12 * images.clamp(-2, 2) ** 2
        with self._fabric.autocast():
            logits: Tensor = self._network(torch.cat([images, bent.flip(-1)]))
        answers = functional.interpolate(
            planes(logits, outlines=True), batch.values.shape[-2:], mode="bilinear", antialias=True
        )
        first, second = answers.chunk(2)
        second = second.flip(-1)
        in_frame = batch.images[..., ::2, ::2] != 0
        holds = in_frame & ((first - second).abs() < _DISAGREEMENT)
        answer = ((first + second) / 2).to(batch.values)
        # Where it contradicts a label, the teacher's other planes would outvote that label.
        gaps = (answer - batch.values).abs() * batch.known
        for plane in ("iris", "usable"):
            holds &= gaps[:, PLANES.index(plane), None] < _CONTRADICTION
        values = torch.where(batch.known, batch.values, answer)
        return Batch(batch.images, values, batch.known | holds)


def locate(samples: Sequence[Sample]) -> list[Sample]:
    """The unlabelled samples in which the bundled model finds an eye, each told where it is."""
    segmenter = Segmenter(threads=1)

    def find(sample: Sample) -> Sample | None:
        eye = segmenter.surest(sample.image)
        return replace(sample, near=eye.limbus) if eye else None

    return [sample for sample in map_in_threads(find, samples) if sample]
