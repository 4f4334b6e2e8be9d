"""`segment_files`: the rows of many files, without a folder of results."""

from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

from iriskit.batch.image_task import ImageResult, segment_image, unreadable_row
from iriskit.batch.inputs import Paths, find_inputs
from iriskit.batch.options import RunOptions
from iriskit.batch.segmenter_spec import SegmenterSpec
from iriskit.errors import InvalidImage
from iriskit.measurements.millimetres import Scale
from iriskit.measurements.rows import Row, RowDict
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.options import SegmenterOptions
from iriskit.tracking.frame_times import Timestamps
from iriskit.tracking.recording import rows_of_video


def segment_files(
    paths: Paths,
    *,
    workers: int | None = None,
    mm_per_pixel: float | None = None,
    iris_mm: float | None = None,
    frame_rate: float | None = None,
    timestamps: Timestamps | None = None,
    sequence: bool = False,
    gaze: bool = False,
    torsion: bool = False,
    **options: Unpack[SegmenterOptions],
) -> Iterator[RowDict]:
    """The rows of `results.csv` for these images, videos and folders, in order. It writes nothing.

    Each eye gets a row, and so does a file or a frame that cannot be read or shows none. `workers`
    images are segmented at once, by default one for each core. With `sequence`, each folder's
    images are one video. The other options are those of `track`.
    """
    spec = SegmenterSpec.of(**options)
    run_options = RunOptions.of(
        spec,
        Scale(mm_per_pixel, iris_mm),
        frame_rate,
        sequence=sequence,
        timestamps=timestamps,
        gaze=gaze,
        torsion=torsion,
    )
    cached_segmenter(**spec.options)  # so that a wrong option is refused at once
    return (row.to_dict() for row in _rows_of_files(paths, run_options, workers))


def _rows_of_files(paths: Paths, options: RunOptions, workers: int | None) -> Iterator[Row]:
    def segment(path: Path) -> tuple[Path, ImageResult | None]:
        return path, segment_image(options, path)

    inputs = find_inputs(paths, sequence=options.sequence)
    for path, image_result in map_in_threads(segment, inputs, workers):
        if image_result:
            yield from image_result.rows
            continue
        try:
            yield from rows_of_video(path, options.video, options.timestamps, workers)
        except (InvalidImage, OSError) as error:
            yield unreadable_row(path, error)
