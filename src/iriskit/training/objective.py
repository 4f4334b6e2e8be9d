"""The training objective: which losses score which planes, where labels are partial."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from iriskit.models.weights import CELL, OUTPUTS, SIGHTINGS
from iriskit.training import losses
from iriskit.training.batches import Batch
from iriskit.training.planes import CLASSES, DISCS, GEOMETRY, NOISE, PLANES
from iriskit.training.probabilities import plane_probabilities
from iriskit.training.recipe import Recipe

# These values were chosen by trial.
_CROSS_ENTROPY_WEIGHT = 2.0  # against 1 for Dice
_OUTLINE_WEIGHT = 0.6  # against 1 for a mask
_SMOOTHING = 4.0  # pixels; an absent class then pays for a false blob, but not for a faint haze
_WHOLE_SHARE = 0.93  # of the pixels at which anything is known, for a plane to be known in full
_SMALLEST_BAND = 150.0  # pixels; a smaller boundary counts as this large
# Of each cell of a sighting. An eye covers from 4 cells to 30.
_SIGHTING_WEIGHTS = {
    "open": 0.06,
    "shut": 0.04,
    "pupil_shows": 0.04,
    "limbus_shows": 0.03,
    "left": 0.03,
    "log_radius": 0.05,
}
_RADIUS_TOLERANCE = 0.1  # of its logarithm; a smaller error counts by its square

_PIXELS = (-2, -1)  # the axes of a map


class _Maps(NamedTuple):
    """Some planes of a batch, each as (N, planes, H, W)."""

    names: tuple[str, ...]
    probabilities: Tensor
    targets: Tensor
    known: Tensor  # 1 where a target counts

    def only(self, names: tuple[str, ...]) -> "_Maps":
        """Some of the planes, which must lie next to each other."""
        first = self.names.index(names[0])
        chosen = slice(first, first + len(names))
        return _Maps(
            names, self.probabilities[:, chosen], self.targets[:, chosen], self.known[:, chosen]
        )

    def known_anywhere(self) -> Tensor:
        """(N, 1, H, W): 1 where any of the planes is known."""
        return self.known.amax(1, keepdim=True)


def objective(outputs: Sequence[Tensor], batch: Batch, recipe: Recipe, done: float) -> Tensor:
    """The mean loss of a batch, when the share `done` of the training budget is spent."""
    logits = outputs[0]
    probabilities = plane_probabilities(logits, convex=recipe.convex)
    values, sighting_values = batch.values.float().split(len(PLANES), dim=1)
    known, sighting_known = batch.known.float().split(len(PLANES), dim=1)
    maps = _Maps(PLANES, probabilities, values, known)
    if recipe.architecture.noise:
        geometry = _head_loss(maps.only(GEOMETRY), recipe.loss, done, recipe.ellipse_weight)
        noise = _head_loss(maps.only(NOISE), recipe.noise_loss, done)
        loss = losses.total_loss(geometry, noise, noise_weight=recipe.noise_weight)
    else:
        loss = _head_loss(_lashes_as_a_class(maps), recipe.loss, done, recipe.ellipse_weight)
    if recipe.architecture.outlines:
        loss = loss + _head_loss(_outlines(logits, maps), recipe.loss, done, _OUTLINE_WEIGHT)
    if recipe.architecture.sightings:
        loss = loss + _sighting_loss(outputs[1].float(), sighting_values, sighting_known)
    return loss.mean()


def _sighting_loss(logits: Tensor, values: Tensor, known: Tensor) -> Tensor:
    """For each image, the sum over its cells, each weighed by how much of it is known."""
    pixels_to_cell = CELL // 2  # the targets are half the input's size
    share_known = functional.avg_pool2d(known, pixels_to_cell)
    targets = functional.avg_pool2d(values * known, pixels_to_cell) / share_known.clamp(min=1e-6)
    odds = functional.binary_cross_entropy_with_logits(
        logits[:, :-1], targets[:, :-1], reduction="none"
    )
    size = functional.smooth_l1_loss(
        logits[:, -1:], targets[:, -1:], reduction="none", beta=_RADIUS_TOLERANCE
    )
    by_plane = (torch.cat([odds, size], dim=1) * share_known).sum(_PIXELS)
    return by_plane @ _constant(tuple(_SIGHTING_WEIGHTS[name] for name in SIGHTINGS), known.device)


def _outlines(logits: Tensor, maps: _Maps) -> _Maps:
    """Where no ellipse is labelled, the outlines follow the discs that the masks have taught."""
    discs = maps.only(DISCS)
    targets = torch.lerp(discs.probabilities.detach(), discs.targets, discs.known)
    probabilities = logits[:, len(OUTPUTS) :].float().sigmoid()
    return _Maps(DISCS, probabilities, targets, maps.known_anywhere().expand_as(targets))


def _lashes_as_a_class(maps: _Maps) -> _Maps:
    """Fig. 1a: lashes are a fifth class, which takes its pixels from the other four."""

    def give_way(planes: Tensor) -> Tensor:
        classes = planes[:, : len(CLASSES)]
        lashes = (planes * maps.known)[:, PLANES.index("eyelashes"), None]
        return torch.cat([classes * (1 - lashes), planes[:, len(CLASSES) :]], dim=1)

    return maps._replace(probabilities=give_way(maps.probabilities), targets=give_way(maps.targets))


def _head_loss(
    maps: _Maps, terms: tuple[str, ...], done: float, ellipse_weight: float = 1.0
) -> Tensor:
    """The chosen terms, for each image."""
    by_plane = tuple(ellipse_weight if name in DISCS else 1.0 for name in maps.names)
    weights = _constant(by_plane, maps.known.device)
    dice = _dice(maps, terms, weights * _counts_for_dice(maps))
    surface = None
    if "S" in terms:
        surface = losses.surface_loss(
            maps.probabilities, maps.targets, known=maps.known, weights=weights
        )
    boundary, cross_entropy = _cross_entropies(maps, terms, weights)
    scheduled = losses.head_loss(dice=dice, boundary=boundary, surface=surface, done=done)
    return scheduled + _CROSS_ENTROPY_WEIGHT * cross_entropy


def _counts_for_dice(maps: _Maps) -> Tensor:
    """(N, planes): the planes of each image that Dice may score.

    Dice on a plane that is known only in part would push the edge away from the known side. Noise
    on real eyes is never known in full, and counts wherever some of it is.
    """
    is_whole = maps.known.sum(_PIXELS) >= _WHOLE_SHARE * maps.known_anywhere().sum(_PIXELS)
    is_present = (maps.targets * maps.known).sum(_PIXELS) > _SMOOTHING
    is_noise = _constant(tuple(float(name in NOISE) for name in maps.names), maps.known.device) > 0
    return torch.where(is_noise, is_present, is_whole)


def _dice(maps: _Maps, terms: tuple[str, ...], weights: Tensor) -> Tensor:
    """The sum of the terms D and Db, as far as they are chosen."""
    dice = maps.probabilities.new_zeros(())
    if "D" in terms:
        dice = losses.dice_loss(
            maps.probabilities,
            maps.targets,
            known=maps.known,
            weights=weights,
            smoothing=_SMOOTHING,
        )
    if "Db" in terms:
        dice = dice + _balanced_dice(maps, weights)
    return dice


def _balanced_dice(maps: _Maps, weights: Tensor) -> Tensor:
    """The geometry's planes are balanced against each other, and a noise plane against its rest.

    Against reflections, which are rarer still, lashes would lose all their weight.
    """

    def balanced(numbers: list[int], *, against_rest: bool) -> Tensor:
        probabilities = maps.probabilities[:, numbers]
        targets = maps.targets[:, numbers]
        if against_rest:
            probabilities = _with_rest(probabilities).squeeze(1)
            targets = _with_rest(targets).squeeze(1)
        return losses.balanced_dice_loss(
            probabilities,
            targets,
            known=maps.known[:, numbers],
            weights=weights[:, numbers],
            smoothing=_SMOOTHING,
        )

    parts = []
    if geometry := [number for number, name in enumerate(maps.names) if name not in NOISE]:
        parts.append(balanced(geometry, against_rest=False))
    for number, name in enumerate(maps.names):
        if name in NOISE:
            parts.append(balanced([number], against_rest=True))
    return torch.stack(parts).sum(0)


def _cross_entropies(maps: _Maps, terms: tuple[str, ...], weights: Tensor) -> tuple[Tensor, Tensor]:
    """The terms B, along the boundaries, and E, everywhere. One that is not chosen is zero."""
    boundary = everywhere = maps.probabilities.new_zeros(())
    if "B" not in terms and "E" not in terms:
        return boundary, everywhere
    # A partial label tells one plane from all that is not it: two classes at a time.
    probabilities = _with_rest(maps.probabilities)
    targets = _with_rest(maps.targets)
    if "B" in terms:
        # A step from a known to an unknown pixel is no boundary.
        amid_known = losses.boundary_band(maps.known) == 0
        band = losses.boundary_band(maps.targets) * maps.known * amid_known
        by_plane = losses.boundary_loss(probabilities, targets, band=band, floor=_SMALLEST_BAND)
        boundary = by_plane @ weights
    if "E" in terms:
        by_plane = (losses.cross_entropy(probabilities, targets) * maps.known).mean(_PIXELS)
        everywhere = by_plane @ weights
    return boundary, everywhere


def _with_rest(maps: Tensor) -> Tensor:
    """(N, planes, H, W) to (N, planes, 2, H, W): each plane beside all that is not it."""
    return torch.stack([maps, 1 - maps], dim=2)


@functools.cache
def _constant(values: tuple[float, ...], device: torch.device) -> Tensor:
    """Made once, as each copy to a GPU waits for all the work before it."""
    return torch.tensor(values, device=device)
