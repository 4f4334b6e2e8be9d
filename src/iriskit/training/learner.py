"""One step of learning: the network, its optimiser and the schedule of its learning rates."""

import math
from collections.abc import Mapping

import torch
from lightning.fabric import Fabric
from torch import Tensor, nn

from iriskit.errors import IriskitError
from iriskit.training.batches import Batch
from iriskit.training.echo import Echo
from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.objective import objective
from iriskit.training.recipe import Recipe

_WARM_UP = 0.015  # the share of the budget over which the rates rise; chosen by trial
_POLYNOMIAL_POWER = 0.9  # DeepLab's; the paper gives none
_CONTEXT_RATE = 6e-5  # a peak learning rate; faster, a transformer forgets what it was chosen for
_MAX_GRADIENT_NORM = 5.0  # so that one odd batch cannot throw the weights; chosen by trial


class Learner:
    """A network and its optimiser on their device. `weights` may cover part of the network."""

    def __init__(
        self,
        recipe: Recipe,
        fabric: Fabric,
        weights: Mapping[str, Tensor],
        *,
        pretrained: bool,
    ) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe = recipe
        self.fabric = fabric
        self.network = TwoHeadedNetwork(recipe.architecture, pretrained=pretrained)
        self.network.load_state_dict(self.network.state_dict() | dict(weights))
        self.network.to(memory_format=torch.channels_last)
        if recipe.freeze:
            self.network.freeze()
        self._model = fabric.setup_module(self.network)
        self._echo = Echo(recipe.batch_size) if recipe.echoes > 1 else None
        self.optimiser = _optimiser(self.network, recipe)

    def step(self, batch: Batch, done: float) -> float:
        """Learn from one batch when the share `done` of the budget is spent. Returns the loss."""
        batch = self.fabric.to_device(batch)
        self.network.train(not self.recipe.freeze)  # which decides whether batch norm adapts
        if self._echo:
            batch = self._echo.fill(batch)
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * rate_factor(self.recipe, done)
        loss = objective(self._model(batch.images), batch, self.recipe, done)
        self.optimiser.zero_grad()
        self.fabric.backward(loss)
        gradient_norm = nn.utils.clip_grad_norm_(
            self.network.parameters(), _MAX_GRADIENT_NORM, foreach=True
        )
        self.optimiser.step()
        if not gradient_norm.isfinite():
            raise IriskitError("Training diverged. Try another --seed, --loss or --noise-weight.")
        return loss.item()


def _optimiser(network: TwoHeadedNetwork, recipe: Recipe) -> torch.optim.Optimizer:
    """AdamW with a peak rate for each part. Without weight decay it is plain Adam.

    A checkpoint numbers the parameters in this order.
    """
    groups = [{"params": list(network.encoder.parameters()), "peak": recipe.encoder_rate}]
    if network.context:
        groups.append({"params": list(network.context.parameters()), "peak": _CONTEXT_RATE})
    heads = list(network.geometry.parameters())
    if network.noise:
        heads.extend(network.noise.parameters())
    groups.append({"params": heads, "peak": recipe.decoder_rate})
    if network.sightings:
        groups.append({"params": list(network.sightings.parameters()), "peak": recipe.decoder_rate})
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)


def rate_factor(recipe: Recipe, done: float) -> float:
    """The learning rate as a share of its peak. It reaches zero as the budget runs out."""
    if recipe.decay == "polynomial":
        return math.pow(1 - done, _POLYNOMIAL_POWER)
    mid_step = min(done + 0.5 / recipe.steps, 1)  # at its start, the first step's rate would be 0
    warm_up = min(mid_step / _WARM_UP, 1)
    return warm_up * (1 + math.cos(math.pi * mid_step)) / 2
