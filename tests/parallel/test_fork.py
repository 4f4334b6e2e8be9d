import subprocess
import sys

import pytest

# Four threads each, so that both libraries have a pool on a machine of any size.
SCRIPT = """
import gc, multiprocessing, os, signal, sys
import cv2
import iriskit
from iriskit.synthetic.render import render_eye

cv2.setNumThreads(4)
image = render_eye(3).image
segmenter = iriskit.Segmenter(convex=True, threads=4)
unused_in_child = iriskit.Segmenter(threads=4)
tracker = iriskit.Tracker(threads=4)

def measure(_=None):
    template = iriskit.encode(image, threads=4)
    return [
        iriskit.segment(image, threads=4).pupil.x,
        segmenter(image).pupil.x,
        len(tracker(image)),
        iriskit.compare(template, template).distance,
        iriskit.distances([template] * 70, [template] * 70).max(),
        next(iriskit.track([image], threads=4))["pupil_x"],
    ]

expected = measure()
if sys.argv[1] == "pool":
    with multiprocessing.get_context("fork").Pool(2, signal.alarm, [60]) as pool:
        for found in pool.map_async(measure, range(2)).get(60):
            assert found == expected
elif os.fork():
    assert os.wait()[1] == 0
    assert measure() == expected
    assert cv2.getNumThreads() == 4
else:
    signal.alarm(60)
    if sys.argv[1] == "work":
        assert measure() == expected
        del unused_in_child
        gc.collect()
        cv2.setNumThreads(1)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a fork is unsafe, or there is none")
@pytest.mark.parametrize("child", ["pool", "work", "exit"])
def test_a_forked_child_gives_its_parents_results_and_exits(child):
    result = subprocess.run([sys.executable, "-c", SCRIPT, child], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
