import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import iriskit
from iriskit.io.image import read_grey
from iriskit.synthetic.render import render_eye


def test_segmenting_loads_neither_torch_nor_numba_and_stays_under_250_mb(data):
    pytest.importorskip("resource")
    script = f"""
import sys, iriskit, iriskit.cli
from PIL import Image
picture = Image.open({str(data / "images" / "eye-0020-0.png")!r}).resize((640, 480))
iriskit.segment(picture, convex=True).masks.labels()
assert not {{"torch", "numba", "matplotlib"}} & set(sys.modules)
if sys.platform == "linux":  # getrusage would report this test's own peak
    peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
    assert int(peak.split()[1]) * 1024 < 250e6, peak
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_threads_that_share_a_segmenter_get_their_own_results():
    segmenter = iriskit.Segmenter(convex=True)
    images = [render_eye(identity, size=(320, 240)).image for identity in range(4)] * 4

    with ThreadPoolExecutor(8) as pool:
        eyes = list(pool.map(segmenter, images))
    for image, eye in zip(images, eyes, strict=True):
        alone = segmenter(image)
        assert eye.pupil == alone.pupil
        assert eye.limbus == alone.limbus
        assert np.array_equal(eye.masks.labels(), alone.masks.labels())


@pytest.mark.parametrize(
    "options", [{"engine": "magic"}, {"device": "tpu"}, {"threads": 0}, {"convex": "iris"}]
)
def test_an_unknown_option_is_refused(options):
    with pytest.raises(ValueError, match=str(*options.values())):
        iriskit.Segmenter(**options)


def test_a_model_of_version_1_still_segments():
    run = Path(__file__).parents[1] / "stored" / "run-v1"
    segmenter = iriskit.Segmenter(model=run)
    picture = read_grey(run / "seen.png")
    assert segmenter(picture).limbus.radius == pytest.approx(56.2, abs=1)  # as it was


def test_a_wrong_model_is_explained(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"bundled model \(default, fast, synthetic\)"):
        iriskit.Segmenter(model="best")
    (tmp_path / "model.onnx").write_text("not a model")
    with pytest.raises(iriskit.InvalidFile, match="not an ONNX model"):
        iriskit.Segmenter(model=tmp_path)


def test_segment_files_gives_a_row_to_every_input_in_order(data, tmp_path):
    (tmp_path / "empty.png").touch()
    paths = [tmp_path / "empty.png", data / "images", tmp_path / "gone.png"]
    rows = list(iriskit.segment_files(paths))
    assert [row["status"] for row in rows] == ["unreadable", *["ok"] * 12, "unreadable"]
    assert rows[5]["pupil_x"] == pytest.approx(iriskit.segment(rows[5]["file"]).pupil.x, abs=0.01)
    assert len({tuple(row) for row in rows}) == 1
