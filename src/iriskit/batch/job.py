"""What is done to each file, wherever that runs. It reads the file, and writes nothing."""

import functools
import hashlib
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, Unpack

from iriskit.batch import layout
from iriskit.errors import InvalidImage, Unavailable
from iriskit.io.files import checksum
from iriskit.io.image import ReducedImage, read_grey, read_reduced
from iriskit.io.image_writer import picture_bytes
from iriskit.io.video import is_video
from iriskit.measurements.pupillometry import Scale, require_positive
from iriskit.measurements.rows import Row, empty_row, eye_row
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.options import SegmenterOptions
from iriskit.segmentation.segmenter import Segmenter, model_file, no_eye
from iriskit.tracking.recording import Meter, Stretch
from iriskit.version import VERSION
from iriskit.visualization.overlay import Picture, overlay
from iriskit.visualization.report.thumbnails import THUMBNAIL, thumbnail


@dataclass(frozen=True)
class Setup:
    """The options of `Segmenter`, and a mark by which another machine can tell that it agrees."""

    options: SegmenterOptions
    mark: str

    @classmethod
    def of(cls, **options: Unpack[SegmenterOptions]) -> Self:
        model = model_file(options.get("engine", "neural"), options.get("model"))
        if model and str(options.get("model") or model.stem) != model.stem:
            options["model"] = model.absolute()  # a worker has another working folder
        return cls({"threads": 1, **options}, _mark(model))

    @property
    def segmenter(self) -> Segmenter:
        segmenter = cached_segmenter(**self.options)
        if (own := _mark(segmenter.model)) != self.mark:
            raise Unavailable(f"This run began with {self.mark}, but a worker has {own}.")
        return segmenter


def _mark(model: Path | None) -> str:
    digest = model and f", model {_digest(model.absolute(), model.stat().st_mtime_ns)}"
    return f"iriskit {VERSION}{digest or ''}"


@functools.lru_cache(maxsize=8)
def _digest(model: Path, modified: int) -> str:
    return hashlib.sha256(model.read_bytes()).hexdigest()[:12]


@dataclass(frozen=True)
class Outcome:
    """An image's rows, and its outputs under their paths. A video has neither yet."""

    rows: list[Row] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    source: int | None = None  # the image's checksum


@dataclass(frozen=True)
class Digest:
    """What is kept of a stretch of frames."""

    rows: list[Row]
    overlays: list[tuple[float | None, Picture]]  # each with its time
    progress: float


@dataclass(frozen=True)
class Job:
    setup: Setup
    scale: Scale
    frame_rate: float | None = None
    overlays: bool = False
    explain: bool = False

    def __post_init__(self) -> None:
        require_positive("The frame rate", self.frame_rate)

    @property
    def meter(self) -> Meter:
        return Meter(self.setup.options, self.scale, self.frame_rate)

    @property
    def settings(self) -> dict[str, Any]:
        """All that shapes the results."""
        options = {n: v for n, v in self.setup.options.items() if n not in ("threads", "device")}
        model = options.get("model")  # the mark tells trained ones apart, wherever they lie
        release, _, weights = self.setup.mark.partition(", model ")
        return {
            "release": release,
            **options | {"model": "trained" if isinstance(model, Path) else model},
            "weights": weights,
            "mm_per_pixel": self.scale.mm_per_pixel,
            "iris_mm": self.scale.assumed_iris_mm,
            **{"frame_rate": self.frame_rate, "overlays": self.overlays, "explain": self.explain},
        }

    def __call__(self, path: Path, name: str | None = None) -> Outcome:
        """Segment an image. With a `name` for its outputs, make those too."""
        segmenter = self.setup.segmenter
        try:
            require_file(path)
            if is_video(path):
                return Outcome()
            # First, so that a file which changes meanwhile is segmented again by the next run.
            source = checksum(path) if name else None
            draft = read_reduced(path)
            is_drawn = name and (self.overlays or self.explain)
            grey = read_grey(path) if is_drawn and draft.step > 1 else draft.grey
        except (InvalidImage, OSError) as error:
            return Outcome([unreadable(path, error)])
        eyes, files = segmenter.all_in(draft), {}
        rows = [eye_row(str(path), number, eye, self.scale) for number, eye in enumerate(eyes)]
        rows = rows or [empty_row(str(path), "no_eye", str(no_eye(str(path))))]
        if name is None:
            return Outcome(rows)
        for eye, row in zip(eyes, rows, strict=False):
            labels, row["mask"] = eye.masks.labels(), layout.mask(name, row["eye"])
            files[row["mask"]], row[THUMBNAIL] = (
                eye.to_png(labels, **{layout.SOURCE: str(source)}),
                thumbnail(draft, (eye, labels)),
            )
        if not eyes:
            rows[0][THUMBNAIL] = thumbnail(draft)
        elif self.overlays:
            files[layout.overlay(name)] = picture_bytes(overlay(grey, *eyes), ".jpg")
        if self.explain:
            from iriskit.visualization.boundary_stages import explanation  # it imports Numba

            files[layout.stages(name)] = picture_bytes(explanation(grey, segmenter), ".jpg")
        return Outcome(rows, files, source)

    def digest(self, stretch: Stretch) -> Digest:
        """Measure some frames. The middle one and the least sure eye get a thumbnail."""
        measured = self.meter.measure_stretch("", stretch)
        seen = [
            (one, ReducedImage.whole(one.frame.grey))
            for one in measured
            if one.frame.grey is not None
        ]
        middle = seen[len(seen) // 2 :][:1]
        eyes = [
            (eye, row, image)
            for one, image in seen
            for eye, row in zip(one.eyes, one.rows, strict=False)
        ]
        for eye, row, image in sorted(eyes, key=lambda found: found[0].confidence)[:1]:
            row[THUMBNAIL] = thumbnail(image, (eye, eye.masks.labels()))
        for one, image in middle:
            result = (one.eyes[0], one.eyes[0].masks.labels()) if one.eyes else None
            one.rows[0][THUMBNAIL] = thumbnail(image, result)
        pictures = [
            (one.rows[0]["time_s"], overlay(image.grey, *one.eyes))
            for one, image in (seen if self.overlays else ())
        ]
        return Digest(
            [row for one in measured for row in one.rows], pictures, stretch[-1][1].progress
        )


def require_file(path: Path) -> None:
    if path.is_dir():
        raise InvalidImage(f"{path} is a folder that cannot be listed.")
    if not stat.S_ISREG(path.stat().st_mode):  # reading a pipe could take for ever
        raise InvalidImage(f"{path} is a pipe or a device, not a file.")


def unreadable(path: Path, error: InvalidImage | OSError) -> Row:
    message = f"{path}: {error.strerror}." if isinstance(error, OSError) else str(error)
    return empty_row(str(path), "unreadable", message)


def segment_files(
    paths: layout.Paths,
    *,
    workers: int | None = None,
    mm_per_pixel: float | None = None,
    iris_mm: float | None = None,
    frame_rate: float | None = None,
    **options: Unpack[SegmenterOptions],
) -> Iterator[Row]:
    """The rows of `results.csv` for these images, videos and folders, in order. It writes nothing.

    Each eye gets a row, and so does a file or a frame that cannot be read or shows none. `workers`
    images are segmented at once, by default one for each core. The options are those of `track`.
    """
    job = Job(Setup.of(**options), Scale(mm_per_pixel, iris_mm), frame_rate)
    meter, _ = job.meter, job.setup.segmenter  # a wrong option is refused at once

    def rows() -> Iterator[Row]:
        files = layout.inputs(paths)
        for path, outcome in map_in_threads(lambda path: (path, job(path)), files, workers):
            try:
                yield from outcome.rows or meter.rows_of_file(path, workers)
            except (InvalidImage, OSError) as error:
                yield unreadable(path, error)

    return rows()
