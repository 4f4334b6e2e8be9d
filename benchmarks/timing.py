"""Clocks, and the yardstick."""

import shutil
import statistics
import subprocess
import sys
import time

import checks

USUAL_REPEATS = 3  # the fewest whose median sheds a slow spell
FUNCTION_BUDGET = 4  # seconds, after which a function is not run again
SLOW_COMMAND = 2  # seconds, from which a command is run only once


def seconds(function, repeats=None, check=None):
    """The median of several runs: three, unless they are slow. `check` is given each result."""
    times = []
    for _ in range(repeats or USUAL_REPEATS):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
        if check:
            check(result)
        del result  # or the next run would start with its memory still taken
        if repeats is None and sum(times) >= FUNCTION_BUDGET:
            break
    return statistics.median(times)


def run_command(line):
    """Run `iriskit` in a new process. The folder `out` is its to write to."""
    call = [sys.executable, "-m", "iriskit", *line.split()]
    process = subprocess.run(call, capture_output=True, text=True)
    checks.require("Traceback" not in process.stderr, process.stderr)
    return process


def command_seconds(line, repeats=None, check=checks.succeeded):
    """As `seconds`, for a command. `check` is given each finished process."""

    def once():
        shutil.rmtree("out", ignore_errors=True)
        return seconds(lambda: run_command(line), repeats=1, check=check)

    times = [once()]
    if repeats is None:
        repeats = USUAL_REPEATS if times[0] < SLOW_COMMAND else 1
    while len(times) < repeats:
        times.append(once())
    return statistics.median(times)


class Yardstick:
    """open-iris's architecture with random weights, on one thread: a baseline for time only.

    `sample` it between other timings. Their median counts, so that no slow spell flatters a ratio.
    """

    def __init__(self):
        import segmentation_models_pytorch
        import torch

        from iriskit.segmentation.neural.network import open_session
        from iriskit.training.onnx_export import to_onnx

        network = segmentation_models_pytorch.UnetPlusPlus(
            "mobilenet_v2", encoder_weights=None, classes=4, decoder_attention_type="scse"
        )
        self._image = torch.rand(1, 3, 480, 640)
        model = to_onnx(network, self._image, "image", "logits")
        self._session = open_session(model.SerializeToString(), 1)
        self._times = []
        self._run()  # the first run is slower

    def _run(self):
        self._session.run(None, {"image": self._image.numpy()})

    def sample(self):
        self._times.append(seconds(self._run, repeats=1))

    @property
    def seconds(self):
        return statistics.median(self._times)
