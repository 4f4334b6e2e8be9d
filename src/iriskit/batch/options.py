"""The options of a run over many files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

from iriskit.batch.segmenter_spec import SegmenterSpec
from iriskit.measurements.millimetres import Scale
from iriskit.tracking.frame_times import FrameTimes, Timestamps, require_one_clock
from iriskit.tracking.frames import VideoOptions

Settings: TypeAlias = dict[str, object]  # by name, in values that can be written as JSON

_SPEED_OPTIONS = ("threads", "device")  # a run may carry on with others
_DRAWINGS = ("overlays", "explain")  # those that are missing are made, and the others stay
_APPLIED_AT_THE_END = ("timestamps", "gaze")  # to the stored rows, so they can be added to a run


@dataclass(frozen=True)
class RunOptions:
    spec: SegmenterSpec
    video: VideoOptions
    overlays: bool  # whether to draw each result
    explain: bool  # whether to draw the stages of the boundary engine
    sequence: bool = False  # whether each folder's images are one video
    timestamps: Timestamps | None = None  # in place of each video's own

    @classmethod
    def of(
        cls,
        spec: SegmenterSpec,
        scale: Scale,
        frame_rate: float | None = None,
        *,
        overlays: bool = False,
        explain: bool = False,
        gaze: bool = False,
        torsion: bool = False,
        sequence: bool = False,
        timestamps: Timestamps | None = None,
    ) -> Self:
        require_one_clock(frame_rate, timestamps)
        video = VideoOptions(spec.options, scale, frame_rate, gaze, torsion)
        return cls(spec, video, overlays, explain, sequence, timestamps)

    @property
    def scale(self) -> Scale:
        return self.video.scale

    def times_of(self, video: Path) -> FrameTimes | None:
        return None if self.timestamps is None else FrameTimes(self.timestamps, video)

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
            "sequence": self.sequence,
            "timestamps": self.timestamps is not None,
            "gaze": self.video.gaze,
            "torsion": self.video.torsion,
        }


def changed_settings(before: Settings, now: Settings) -> list[str]:
    """The names of those that differ so that the stored rows no longer hold."""
    # Earlier releases lack the switches that were added since, which were therefore off.
    differing = [name for name, value in now.items() if (before.get(name) or 0) != (value or 0)]
    added = [name for name in _APPLIED_AT_THE_END if now.get(name)]
    return [name for name in differing if name not in (*_DRAWINGS, *added)]
