"""What decides a training run, and the presets that fill it in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeAlias

from iriskit.models.weights import OUTLINES, OUTPUTS, ModelInfo

# Dice, class-balanced Dice, boundary and surface are the paper's; plain cross-entropy is ours.
LOSS_TERMS = ("D", "Db", "B", "S", "E")
# Rendered lashes are labelled exactly, or by two pens and then perhaps aligned.
LashLabels: TypeAlias = Literal["exact", "drawn", "thin", "thicken"]


def loss_terms(text: str) -> tuple[str, ...]:
    """The terms of a loss such as "D+B", in their usual spelling and order."""
    given = {term.strip().lower() for term in text.replace(",", "+").split("+")}
    if unknown := given - {term.lower() for term in LOSS_TERMS}:
        raise ValueError(
            f"{min(unknown)!r} is no loss. Join any of {', '.join(LOSS_TERMS)} with +."
        )
    return tuple(term for term in LOSS_TERMS if term.lower() in given)


@dataclass(frozen=True)
class Architecture:
    """The shape of a network.

    A light head lists the channels of its ASPP, then of each decoder step; every step doubles the
    resolution, starting from a sixteenth of the input's. A `deeplab` head lists those of its ASPP
    and of its skip. Without a noise head, the one decoder gives every map (Fig. 1a of the paper).
    """

    encoder: str  # a timm model name
    geometry: tuple[int, ...]
    noise: tuple[int, ...]
    rates: tuple[int, ...] = (2, 4)  # the dilations of the ASPP's branches
    deeplab: bool = False
    outlines: bool = False  # two more discs, for the ellipses alone
    context: str = ""  # a timm vision transformer, whose tokens join the encoder's features
    sightings: int = 0  # the channels of a third head, which tells open eyes, shut eyes and none

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        arguments = dict(fields)
        for name in ("geometry", "noise", "rates"):
            arguments[name] = tuple(fields[name])
        return cls(**arguments)

    def with_one_head(self) -> Self:
        return replace(self, noise=())


@dataclass(frozen=True)
class Recipe:
    """Everything but the data and the starting weights that decides which weights come out."""

    architecture: Architecture
    info: ModelInfo
    steps: int = 11_000
    batch_size: int = 8
    echoes: int = 1  # how often an example is learnt from, on average
    encoder_rate: float = 1.2e-3  # the peak learning rates
    decoder_rate: float = 4e-3
    weight_decay: float = 0.02
    decay: Literal["cosine", "polynomial"] = "cosine"
    loss: tuple[str, ...] = ("D", "B", "E")
    noise_loss: tuple[str, ...] = ("D", "E")
    noise_weight: float = 0.5
    # An image's ellipses and masks may come from different labellers; below 1, the masks rule.
    ellipse_weight: float = 0.6
    convex: bool | Literal["all"] = False  # train through the convex prior, as in `Segmenter`
    extra_augmentations: bool = True  # ours, on top of the paper's
    lash_labels: LashLabels = "exact"
    pretrained: bool = True  # start the encoder from ImageNet weights
    freeze: bool = False  # keep the first layers, the depthwise kernels and batch norm's statistics
    seed: int = 0
    # How often each source is drawn, relative to the others. A set left unnamed has 1.
    shares: dict[str, float] = field(default_factory=dict)


# The encoders, by timm's names: MobileNetV3 trained on ImageNet, and DINOv2's ViT-S.
_LARGE = "mobilenetv3_large_100.ra_in1k"
_SMALL = "mobilenetv3_small_100.lamb_in1k"
_DINO = "vit_small_patch14_reg4_dinov2.lvd142m"
_OUTLINED = OUTPUTS + OUTLINES
# The values of the presets were chosen by trial, except those of `paper`.
_FOR_GPU = Recipe(
    Architecture(_LARGE, (96, 48, 32, 16), (32, 16, 16, 16), outlines=True, sightings=48),
    ModelInfo((192, 256), 64, _OUTLINED, overview_shape=(96, 128), has_sightings=True),
    steps=10_000,
    batch_size=120,
    echoes=5,
    encoder_rate=2.5e-3,
    decoder_rate=5e-3,
    weight_decay=0.04,
    ellipse_weight=0.1,
)
PRESETS = {
    "large": _FOR_GPU,
    "fast": replace(
        _FOR_GPU,
        architecture=Architecture(
            _SMALL, (64, 48, 32), (32, 16, 16, 8), outlines=True, sightings=48
        ),
        info=ModelInfo((144, 192), 48, _OUTLINED, overview_shape=(96, 128), has_sightings=True),
        batch_size=144,
        echoes=6,
        encoder_rate=4e-3,
        weight_decay=0.02,
    ),
    "teacher": replace(
        _FOR_GPU,
        architecture=Architecture(
            _LARGE, (192, 96, 64, 32), (64, 48, 32, 24), outlines=True, context=_DINO, sightings=96
        ),
        info=replace(_FOR_GPU.info, overview_shape=None),
        steps=2600,
        batch_size=64,
        echoes=4,
        encoder_rate=1.2e-3,
        decoder_rate=3e-3,
    ),
    "compact": Recipe(
        Architecture(_LARGE, (64, 48, 24), (32, 16, 16, 8)), ModelInfo((160, 224), iris_radius=57)
    ),
    "small": Recipe(
        Architecture(_SMALL, (48, 32, 16), (16, 16, 16, 8)), ModelInfo((128, 160), iris_radius=45)
    ),
    # The paper gives no rates, batch size or length of training; these are DeepLabV3+'s or ours.
    "paper": Recipe(
        Architecture(_LARGE, (256, 48), (256, 48), rates=(6, 12, 18), deeplab=True),
        ModelInfo((512, 512), iris_radius=120),
        steps=60_000,
        encoder_rate=1e-4,
        decoder_rate=1e-4,
        weight_decay=0.0,
        decay="polynomial",
        loss=("D", "B"),
        noise_loss=("D",),
        noise_weight=3.0,
        extra_augmentations=False,
    ),
}


def fine_tuning(architecture: Architecture, info: ModelInfo) -> Recipe:
    """The recipe that tunes a trained network to new images."""
    recipe = Recipe(architecture, info, steps=1500, encoder_rate=4e-4, decoder_rate=1.2e-3)
    if architecture.sightings:  # a small batch of close and far views would upset batch norm
        recipe = replace(recipe, freeze=True)
    if architecture.outlines:  # they learn the ellipses, which leaves the other maps to the masks
        return replace(recipe, ellipse_weight=_FOR_GPU.ellipse_weight)
    return recipe
