"""The two-headed network: one MobileNetV3 encoder, and an ASPP and a decoder for each head."""

import logging
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from iriskit.models.weights import SIGHTINGS
from iriskit.training.recipe import Architecture

STRIDE = 16  # input pixels to one of the coarsest features; an input's sides are multiples of it
_GEOMETRY_MAPS = 3  # the opening, the limbus disc and the pupil disc
_NOISE_MAPS = 2  # lashes and reflections
_OUTLINE_MAPS = 2  # both discs again, as ellipses label them
_FROZEN_STAGES = 2  # of the encoder, which work at a half and a quarter of the input's size


def _linear(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 1, bias=False)


def _pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_linear(inputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _separable(inputs: int, outputs: int, rate: int = 1) -> nn.Sequential:
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=rate, dilation=rate, groups=inputs, bias=False)
    return nn.Sequential(depthwise, *_pointwise(inputs, outputs))


def _pyramid(inputs: int, outputs: int, rates: tuple[int, ...]) -> nn.ModuleList:
    """The branches of an ASPP: a pointwise one, and an atrous one for each rate."""
    atrous = [_separable(inputs, outputs, rate) for rate in rates]
    return nn.ModuleList([_pointwise(inputs, outputs), *atrous])


def _logits(inputs: int, maps: int) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, maps, 1)
    layer.bias = nn.Parameter(torch.full((maps,), -2.0))  # most pixels belong to no map
    return layer


def _enlarge(maps: Tensor, factor: int) -> Tensor:
    return functional.interpolate(maps, scale_factor=factor, mode="bilinear")


class Encoder(nn.Module):
    """MobileNetV3's features, coarsest first.

    It is cut at stride 16 and gives strides 16, 8, 4 and 2. If `whole`, its last stages are dilated
    to stay at stride 16, and it gives strides 16 and 4, as DeepLabV3+ takes them.
    """

    def __init__(self, name: str, *, pretrained: bool, whole: bool) -> None:
        super().__init__()
        # timm remarks on the classifier that we leave out.
        logging.getLogger("timm").setLevel(logging.ERROR)
        body: Any = timm.create_model(
            name,
            pretrained=pretrained,
            in_chans=1,
            features_only=True,
            output_stride=STRIDE if whole else 32,
            out_indices=(1, 4) if whole else (0, 1, 2, 3),
        )
        stages = body.feature_info.get_dicts()[::-1]
        self.channels = [stage["num_chs"] for stage in stages]
        # timm would still run the stages past the last feature that we ask for.
        body.blocks = body.blocks[: stages[0]["stage"]]
        self.body = body

    def forward(self, images: Tensor) -> list[Tensor]:
        return list(reversed(self.body(images)))


class Context(nn.Module):
    """A vision transformer's tokens as a map. It knows much of the world, but no fine detail."""

    _SHAPE = (192, 256)  # pixels: the preset `teacher`'s input, which its position codes fit

    def __init__(self, name: str, *, pretrained: bool) -> None:
        super().__init__()
        body: Any = timm.create_model(
            name,
            pretrained=pretrained,
            in_chans=1,
            img_size=self._SHAPE,
            patch_size=STRIDE,
            drop_path_rate=0.1,
        )
        self.channels: int = body.num_features
        self.body = body

    def forward(self, images: Tensor, onto: Tensor) -> Tensor:
        images = functional.interpolate(images, self._SHAPE, mode="bilinear")
        (tokens,) = self.body.forward_intermediates(images, 1, norm=True, intermediates_only=True)
        return functional.interpolate(tokens, onto.shape[-2:], mode="bilinear").to(onto.dtype)


class ASPP(nn.Module):
    """Atrous spatial pyramid pooling, with separable branches."""

    def __init__(self, inputs: int, outputs: int, rates: tuple[int, ...]) -> None:
        super().__init__()
        self.branches = _pyramid(inputs, outputs, rates)
        self.pooled = nn.Conv2d(inputs, outputs, 1)
        self.project = _pointwise(outputs * len(self.branches), outputs)

    def forward(self, features: Tensor) -> Tensor:
        local = self.project(torch.cat([branch(features) for branch in self.branches], dim=1))
        return local + self.pooled(features.mean(dim=(2, 3), keepdim=True))


class LightHead(nn.Module):
    """An ASPP and a decoder that adds the encoder's finer features, ending in half-size logits."""

    def __init__(
        self, features: list[int], widths: tuple[int, ...], rates: tuple[int, ...], maps: int
    ) -> None:
        super().__init__()
        self.aspp = ASPP(features[0], widths[0], rates)
        steps = range(1, len(widths))  # each doubles the resolution
        self.narrow = nn.ModuleList(_linear(widths[step - 1], widths[step]) for step in steps)
        self.skips = nn.ModuleList(_linear(features[step], widths[step]) for step in steps)
        self.mix = nn.ModuleList(_separable(widths[step], widths[step]) for step in steps)
        self.logits = _logits(widths[-1], maps)
        self.remaining = 2 ** (len(features) - len(widths))  # the factor up to half size

    def forward(self, features: list[Tensor]) -> Tensor:
        maps = self.aspp(features[0])
        steps = zip(self.narrow, self.skips, self.mix, features[1:], strict=False)
        for narrow, skip, mix, finer in steps:
            maps = mix(_enlarge(narrow(maps), 2) + skip(finer))
        logits: Tensor = self.logits(maps)
        return logits if self.remaining == 1 else _enlarge(logits, self.remaining)


class DeepLabHead(nn.Module):
    """DeepLabV3+'s ASPP and decoder, with separable convolutions, ending in half-size logits."""

    def __init__(
        self, features: list[int], widths: tuple[int, ...], rates: tuple[int, ...], maps: int
    ) -> None:
        super().__init__()
        deep, shallow = features
        width, skip = widths
        self.branches = _pyramid(deep, width, rates)
        self.pooled = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(deep, width, 1), nn.ReLU())
        self.project = _pointwise(width * (len(rates) + 2), width)
        self.skip = _pointwise(shallow, skip)
        self.mix = nn.Sequential(_separable(width + skip, width), _separable(width, width))
        self.logits = _logits(width, maps)

    def forward(self, features: list[Tensor]) -> Tensor:
        deep, shallow = features
        pyramid = [branch(deep) for branch in self.branches]
        pooled = self.pooled(deep).expand_as(pyramid[0])
        context = self.project(torch.cat([*pyramid, pooled], dim=1))
        maps = self.mix(torch.cat([_enlarge(context, 4), self.skip(shallow)], dim=1))
        return _enlarge(self.logits(maps), 2)


class SightingHead(nn.Module):
    """What lies in each cell, as `SIGHTINGS`, from the encoder's features at strides 16 and 8.

    It has no batch norm, so that it can be added to a network whose statistics are frozen.
    """

    _GAIN = 0.2  # a trained encoder's features have a spread of about 5, at which units die
    _SIDE_WIDTH = 16  # channels

    def __init__(self, features: list[int], width: int) -> None:
        super().__init__()
        fine_width = 2 * width // 3
        self.coarse = nn.Conv2d(features[0], width, 1)
        self.context = nn.ModuleList(
            nn.Conv2d(width, width, 3, padding=rate, dilation=rate) for rate in (1, 2)
        )
        self.narrow = _linear(width, fine_width)
        self.skip = nn.Conv2d(features[1], fine_width, 1)
        self.mix = nn.Conv2d(fine_width, fine_width, 3, padding=1)
        self.logits = nn.Conv2d(fine_width, len(SIGHTINGS), 1)
        is_rare = torch.tensor([name in ("open", "shut") for name in SIGHTINGS])
        self.logits.bias = nn.Parameter(-4.0 * is_rare)  # nearly every cell holds no eye
        # The side shows at the eye's corners, far to the left and right of the iris.
        self.corners = nn.Sequential(
            _linear(features[0], self._SIDE_WIDTH),
            nn.Conv2d(self._SIDE_WIDTH, self._SIDE_WIDTH, (3, 11), padding=(1, 5)),
            nn.ReLU(inplace=True),
            _linear(self._SIDE_WIDTH, 1),
        )

    def forward(self, features: list[Tensor]) -> Tensor:
        deep = self._GAIN * features[0]
        coarse = self.coarse(deep).relu()
        for layer in self.context:
            coarse = coarse + layer(coarse).relu()
        fine = _enlarge(self.narrow(coarse), 2) + self.skip(self._GAIN * features[1])
        logits = self.logits(self.mix(fine.relu()).relu())
        left = SIGHTINGS.index("left")
        side = logits[:, left : left + 1] + _enlarge(self.corners(deep), 2)
        return torch.cat([logits[:, :left], side, logits[:, left + 1 :]], dim=1)


class TwoHeadedNetwork(nn.Module):
    """Standardised grey images (N, 1, H, W) to logits (N, maps, H/2, W/2).

    The geometry head gives the opening, the limbus disc and the pupil disc; the noise head gives
    lashes and reflections (after Lazarski et al., Fig. 1b). An architecture without a noise head
    has the first give all five. The two outlines, if there are any, come last.

    The result is a tuple, in which sightings (N, 6, H/8, W/8) follow if there is a head for them.
    """

    def __init__(self, architecture: Architecture, *, pretrained: bool = False) -> None:
        super().__init__()
        self.encoder = Encoder(
            architecture.encoder, pretrained=pretrained, whole=architecture.deeplab
        )
        channels = list(self.encoder.channels)
        self.context = None
        if architecture.context:
            self.context = Context(architecture.context, pretrained=pretrained)
            channels[0] += self.context.channels
        head = DeepLabHead if architecture.deeplab else LightHead
        self._maps_before_outlines = _GEOMETRY_MAPS
        if not architecture.noise:
            self._maps_before_outlines += _NOISE_MAPS
        maps = self._maps_before_outlines
        if architecture.outlines:
            maps += _OUTLINE_MAPS
        self.geometry = head(channels, architecture.geometry, architecture.rates, maps)
        self.noise = None
        if architecture.noise:
            self.noise = head(channels, architecture.noise, architecture.rates, _NOISE_MAPS)
        self.sightings = None
        if architecture.sightings:
            self.sightings = SightingHead(channels, architecture.sightings)

    def freeze(self) -> None:
        """Stop learning where gradients cost a CPU the most, and tuning needs them least."""
        body = self.encoder.body
        for part in (body.conv_stem, body.bn1, body.blocks[:_FROZEN_STAGES]):
            part.requires_grad_(False)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.requires_grad_(False)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        features = self.encoder(images)
        if self.context:
            features[0] = torch.cat([features[0], self.context(images, features[0])], dim=1)
        leading, *outlines = self.geometry(features).split(self._maps_before_outlines, dim=1)
        maps = [leading]
        if self.noise:
            maps.append(self.noise(features))
        logits = torch.cat([*maps, *outlines], dim=1)
        return (logits, self.sightings(features)) if self.sightings else (logits,)
