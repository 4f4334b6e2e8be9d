"""Distillation: a larger network fills in what the labels leave open, for a smaller one."""

import torch
from lightning.fabric import Fabric
from torch import Tensor
from torch.nn import functional

from iriskit.models.weights import ModelInfo
from iriskit.training.batches import Batch
from iriskit.training.model_files import Trained
from iriskit.training.network import STRIDE, TwoHeadedNetwork
from iriskit.training.planes import PLANES
from iriskit.training.probabilities import plane_probabilities

# Gaps in probability from which the teacher's answer is dropped; chosen by trial.
_CONTRADICTION = 0.2  # between the teacher and a label
_DISAGREEMENT = 0.5  # between two showings of a picture


class Teacher:
    def __init__(self, trained: Trained, student: ModelInfo, fabric: Fabric) -> None:
        network = TwoHeadedNetwork(trained.architecture).eval()
        network.load_state_dict(trained.weights)
        self._network = network.to(fabric.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._fabric = fabric
        # It is shown an iris at the size that it was trained on.
        zoom = trained.info.iris_radius / student.iris_radius
        self._shape = [STRIDE * round(side * zoom / STRIDE) for side in student.input_shape]

    @torch.no_grad()
    def complete(self, batch: Batch) -> Batch:
        """The batch, with the teacher's answer wherever its labels have none."""
        first, second = self._two_answers(batch)
        in_frame = batch.images[..., ::2, ::2] != 0
        is_trusted = in_frame & ((first - second).abs() < _DISAGREEMENT)
        answer = ((first + second) / 2).to(batch.values)
        # Where it contradicts a label, the teacher's other planes would outvote that label.
        gaps = (answer - batch.values).abs() * batch.known
        for plane in ("iris", "usable"):
            is_trusted &= gaps[:, PLANES.index(plane), None] < _CONTRADICTION
        values = torch.where(batch.known, batch.values, answer)
        return Batch(batch.images, values, batch.known | is_trusted)

    def _two_answers(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The planes for each picture as it is, and for it mirrored and with its tones bent."""
        images = functional.interpolate(batch.images, self._shape, mode="bilinear")
        bent = images - 0.12 * images.clamp(-2, 2) ** 2
        with self._fabric.autocast():
            logits: Tensor = self._network(torch.cat([images, bent.flip(-1)]))
        probabilities = plane_probabilities(logits, outlines=True)
        answers = functional.interpolate(
            probabilities, batch.values.shape[-2:], mode="bilinear", antialias=True
        )
        plain, mirrored = answers.chunk(2)
        return plain, mirrored.flip(-1)
