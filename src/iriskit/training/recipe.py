"""What decides a training run, and the presets that fill it in."""

from dataclasses import dataclass, field

from iriskit.weights import ModelInfo


@dataclass(frozen=True)
class Architecture:
    """The shape of a network.

    A head lists the channels of its ASPP, then of each decoder step. Every step doubles the
    resolution, starting from a sixteenth of the input's.
    """

    encoder: str  # a timm model name
    geometry: tuple[int, ...]
    noise: tuple[int, ...]
    rates: tuple[int, ...] = (2, 4)


@dataclass(frozen=True)
class Recipe:
    """Everything but the data that decides which weights come out."""

    architecture: Architecture
    info: ModelInfo
    steps: int = 14_000
    batch_size: int = 8
    encoder_rate: float = 1.2e-3
    decoder_rate: float = 4e-3
    noise_weight: float = 0.5
    pretrained: bool = True  # start the encoder from ImageNet weights
    seed: int = 0
    # How often each source is drawn, relative to the others. A set left unnamed has 1.
    shares: dict[str, float] = field(default_factory=dict)


PRESETS = {
    "compact": Recipe(
        Architecture("mobilenetv3_large_100.ra_in1k", (64, 48, 24), (32, 16, 16, 8)),
        ModelInfo((160, 224), iris_radius=57),
    ),
    "small": Recipe(
        Architecture("mobilenetv3_small_100.lamb_in1k", (48, 32, 16), (16, 16, 16, 8)),
        ModelInfo((128, 160), iris_radius=45),
    ),
}
