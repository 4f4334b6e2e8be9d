"""From what a user asks of a run to its recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from iriskit.datasets.names import spelled_as
from iriskit.datasets.sample import Sample
from iriskit.training.model_files import Trained
from iriskit.training.recipe import PRESETS, Recipe, fine_tuning
from iriskit.training.sources import MADE_SOURCES


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """Fields of `Recipe` that a user may set. None keeps the recipe's own value."""

    steps: int | None = None
    batch_size: int | None = None
    echoes: int | None = None
    encoder_rate: float | None = None
    decoder_rate: float | None = None
    loss: tuple[str, ...] | None = None
    noise_loss: tuple[str, ...] | None = None
    noise_weight: float | None = None
    ellipse_weight: float | None = None
    convex: bool | Literal["all"] | None = None
    pretrained: bool | None = None
    freeze: bool | None = None
    seed: int | None = None
    shares: Mapping[str, float] = field(default_factory=dict)


def choose_recipe(
    overrides: Overrides,
    samples: Sequence[Sample],
    *,
    start: Trained | None = None,
    preset: str | None = None,
    single_head: bool = False,
) -> Recipe:
    """The recipe that tunes `start`, or else a preset, with the user's changes.

    A share may name a set of the `samples` in another letter case or Unicode form.
    """
    recipe = fine_tuning(start.architecture, start.info) if start else PRESETS[preset or "compact"]
    if single_head:
        recipe = replace(recipe, architecture=recipe.architecture.with_one_head())
    given = {name: value for name, value in asdict(overrides).items() if value is not None}
    sources = {sample.set for sample in samples} | set(MADE_SOURCES)
    given["shares"] = {spelled_as(name, sources): share for name, share in overrides.shares.items()}
    return replace(recipe, **given)
