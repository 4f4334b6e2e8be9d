"""The training objective: the network's maps, as the planes that labels describe, scored."""

import functools
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from iriskit.models.weights import OUTPUTS
from iriskit.training import losses
from iriskit.training.batches import Batch
from iriskit.training.convex import ConvexPrior
from iriskit.training.planes import CLASSES, DISCS, GEOMETRY, NOISE, PLANES
from iriskit.training.recipe import Recipe

_CROSS_ENTROPY_WEIGHT = 2.0
_SMOOTHING = 4.0  # pixels; an absent class then pays for a false blob, but not for a faint haze
_WHOLE = 0.93  # of the pixels at which anything is known
_OUTLINE_WEIGHT = 0.6
_SHORTEST_BAND = 150.0  # pixels


class _Maps(NamedTuple):
    """Some planes of a batch: the network's probabilities, the targets, and where those count."""

    names: tuple[str, ...]
    found: Tensor
    values: Tensor
    known: Tensor

    def only(self, names: tuple[str, ...]) -> "_Maps":
        """Some of the planes, which must lie next to each other."""
        first = self.names.index(names[0])
        return _Maps(names, *(maps.narrow(1, first, len(names)) for maps in self[1:]))


def planes(
    logits: Tensor, *, convex: bool | Literal["all"] = False, outlines: bool = False
) -> Tensor:
    """The probability of each of `PLANES`, from the network's logits.

    With `outlines`, the two discs are those that ellipses are fitted to, if there are such.
    """
    opening, limbus, pupil, lashes, reflections, *own = logits.float().sigmoid().unbind(1)
    discs = own if outlines and own else (limbus, pupil)
    disc = opening * limbus
    hole = disc * pupil
    if convex:
        hole, disc = _convex(hole), _convex(disc)
        disc = torch.maximum(disc, hole)
        opening = torch.maximum(_convex(opening) if convex == "all" else opening, disc)
    named = {
        "background": 1 - opening,
        "sclera": opening - disc,
        "iris": disc - hole,
        "pupil": hole,
        **dict(zip(DISCS, discs, strict=True)),
        "usable": (disc - hole) * (1 - lashes) * (1 - reflections),
        "eyelashes": lashes,
        "reflections": reflections,
    }
    return torch.stack([named[plane] for plane in PLANES], dim=1)


def _convex(region: Tensor) -> Tensor:
    """The region with what the prior adds to it, short of certainty so that logarithms hold."""
    filled: Tensor = ConvexPrior()(torch.logit(region, eps=1e-6))
    return torch.where((filled > 0.5) & (region < 0.5), filled * 0.9, region)


def objective(logits: Tensor, batch: Batch, recipe: Recipe, done: float) -> Tensor:
    """The mean loss of a batch, when the share `done` of the training budget is spent."""
    values, known = batch.values.float(), batch.known.float()
    maps = _Maps(PLANES, planes(logits, convex=recipe.convex), values, known)
    if recipe.architecture.noise:
        loss = losses.total_loss(
            _head(maps.only(GEOMETRY), recipe.loss, done, recipe.ellipse_weight),
            _head(maps.only(NOISE), recipe.noise_loss, done),
            noise_weight=recipe.noise_weight,
        )
    else:
        loss = _head(_lashes_as_a_class(maps), recipe.loss, done, recipe.ellipse_weight)
    if recipe.architecture.outlines:
        # Where no ellipse is labelled, the outlines follow the discs that the masks have taught.
        discs = maps.only(DISCS)
        goal = torch.lerp(discs.found.detach(), discs.values, discs.known)
        found = logits[:, len(OUTPUTS) :].float().sigmoid()
        counted = known.amax(1, keepdim=True).expand_as(goal)
        loss = loss + _head(_Maps(DISCS, found, goal, counted), recipe.loss, done, _OUTLINE_WEIGHT)
    return loss.mean()


def _lashes_as_a_class(maps: _Maps) -> _Maps:
    """Fig. 1a: lashes are a fifth class, which takes its pixels from the other four."""
    lash, classes = PLANES.index("eyelashes"), len(CLASSES)
    found, values = (
        torch.cat(
            [each[:, :classes] * (1 - (each * maps.known)[:, lash, None]), each[:, classes:]], 1
        )
        for each in (maps.found, maps.values)
    )
    return maps._replace(found=found, values=values)


def _head(maps: _Maps, terms: tuple[str, ...], done: float, ellipse_weight: float = 1.0) -> Tensor:
    """The chosen terms, for each image."""
    names, found, values, known = maps
    weights = _constant(tuple(ellipse_weight if n in DISCS else 1.0 for n in names), found.device)
    # Dice on a plane that is known only in part would push the edge away from the known side. Noise
    # on real eyes is never known in full, and counts wherever some of it is.
    is_whole = known.sum((-2, -1)) >= _WHOLE * known.amax(1, keepdim=True).sum((-2, -1))
    is_present = (values * known).sum((-2, -1)) > _SMOOTHING
    is_noise = _constant(tuple(float(name in NOISE) for name in names), found.device) > 0
    counts = torch.where(is_noise, is_present, is_whole)
    dice, counted = found.new_zeros(()), weights * counts
    if "D" in terms:
        dice = losses.dice_loss(found, values, known=known, weights=counted, smoothing=_SMOOTHING)
    if "Db" in terms:
        dice = dice + _balanced_dice(found, values, known, counted, names)
    surface = (
        losses.surface_loss(found, values, known=known, weights=weights) if "S" in terms else None
    )
    boundary = plain = found.new_zeros(())
    if {"B", "E"} & set(terms):
        # A partial label tells one plane from all that is not it: two classes at a time.
        pairs, truths = _with_rest(found), _with_rest(values)
    if "B" in terms:
        # A step from a known to an unknown pixel is no boundary.
        band = losses.boundary_band(values) * known * (losses.boundary_band(known) == 0)
        boundary = losses.boundary_loss(pairs, truths, band=band, floor=_SHORTEST_BAND) @ weights
    if "E" in terms:
        plain = (losses.cross_entropy(pairs, truths) * known).mean((-2, -1)) @ weights
    scheduled = losses.head_loss(dice=dice, boundary=boundary, surface=surface, done=done)
    return scheduled + _CROSS_ENTROPY_WEIGHT * plain


@functools.cache
def _constant(values: tuple[float, ...], device: torch.device) -> Tensor:
    """Made once, as each copy to a GPU waits for all the work before it."""
    return torch.tensor(values, device=device)


def _with_rest(maps: Tensor) -> Tensor:
    """(N, planes, H, W) to (N, planes, 2, H, W): each plane beside all that is not it."""
    return torch.stack([maps, 1 - maps], dim=2)


def _balanced_dice(
    found: Tensor, values: Tensor, known: Tensor, weights: Tensor, names: tuple[str, ...]
) -> Tensor:
    """The geometry's planes are balanced against each other, and a noise plane against its rest.

    Against reflections, which are rarer still, lashes would lose all their weight.
    """
    shapes = [number for number, name in enumerate(names) if name not in NOISE]
    groups = [(shapes, found[:, shapes], values[:, shapes])] if shapes else []
    groups += [
        ([number], _with_rest(found[:, [number]])[:, 0], _with_rest(values[:, [number]])[:, 0])
        for number, name in enumerate(names)
        if name in NOISE
    ]
    each = [
        losses.balanced_dice_loss(
            ours, theirs, known=known[:, chosen], weights=weights[:, chosen], smoothing=_SMOOTHING
        )
        for chosen, ours, theirs in groups
    ]
    return torch.stack(each).sum(0)
