"""The options of a run over many files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

from iriskit.batch.segmenter_spec import SegmenterSpec
from iriskit.measurements.millimetres import Scale
from iriskit.tracking.frames import VideoOptions

Settings: TypeAlias = dict[str, object]  # by name, in values that can be written as JSON

_SPEED_OPTIONS = ("threads", "device")  # a run may carry on with others


@dataclass(frozen=True)
class RunOptions:
    spec: SegmenterSpec
    video: VideoOptions
    overlays: bool  # whether to draw each result
    explain: bool  # whether to draw the stages of the boundary engine

    @classmethod
    def of(
        cls,
        spec: SegmenterSpec,
        scale: Scale,
        frame_rate: float | None = None,
        *,
        overlays: bool = False,
        explain: bool = False,
    ) -> Self:
        return cls(spec, VideoOptions(spec.options, scale, frame_rate), overlays, explain)

    @property
    def scale(self) -> Scale:
        return self.video.scale

    @property
    def settings(self) -> Settings:
        """All that shapes the results. The progress file stores it, and the report shows it."""
        settings: Settings = {"release": self.spec.fingerprint.release}
        for name, value in self.spec.options.items():
            if name not in _SPEED_OPTIONS:
                settings[name] = value
        model = self.spec.options.get("model")
        # The weights tell trained models apart, wherever they lie.
        settings["model"] = "trained" if isinstance(model, Path) else model
        return settings | {
            "weights": self.spec.fingerprint.weights,
            "mm_per_pixel": self.scale.mm_per_pixel,
            "iris_mm": self.scale.assumed_iris_mm,
            "frame_rate": self.video.frame_rate,
            "overlays": self.overlays,
            "explain": self.explain,
        }
