import av
import numpy as np
import pytest
from PIL import Image

from iriskit.batch.options import RunOptions
from iriskit.batch.segmenter_spec import SegmenterSpec
from iriskit.batch.video_task import chunk_task
from iriskit.measurements.millimetres import Scale
from iriskit.tracking.chunks import ChunkReader

ORANGE = np.full((48, 64, 3), (200, 120, 40), np.uint8)


@pytest.fixture(params=["yuv420p", "yuv444p10le", "folder"])
def orange_video(request, tmp_path):
    if request.param == "folder":
        Image.fromarray(ORANGE).save(tmp_path / "1.png")
        return tmp_path
    with av.open(str(tmp_path / "a.mkv"), "w") as file:
        stream = file.add_stream("ffv1", 25)
        stream.codec_context.height, stream.codec_context.width = ORANGE.shape[:2]
        stream.codec_context.pix_fmt = request.param
        file.mux(stream.encode(av.VideoFrame.from_ndarray(ORANGE, "rgb24")))
        file.mux(stream.encode())
    return tmp_path / "a.mkv"


def test_an_overlay_keeps_the_videos_colours(orange_video):
    options = RunOptions.of(SegmenterSpec.of(), Scale(), overlays=True)
    (chunk,) = ChunkReader(orange_video, with_rgb=True)
    (drawn,) = chunk_task(options, orange_video)(chunk).overlays
    red, green, blue = drawn.picture[20, 20].tolist()
    assert red > green + 60
    assert green > blue + 60


def test_colours_are_decoded_only_on_request(orange_video):
    ((_, frame),) = next(iter(ChunkReader(orange_video)))
    assert frame.rgb is None
