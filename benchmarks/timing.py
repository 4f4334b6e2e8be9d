"""Clocks, and the yardstick."""

import shutil
import statistics
import subprocess
import sys
import time


def seconds(function, repeats=None):
    """The median of several runs: three, unless they are slow."""
    times = []
    while len(times) < (repeats or 3) and (repeats or sum(times) < 4):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(line):
    """A function that runs `iriskit` in a new process. The folder `out` is its to write to."""

    def run():
        call = [sys.executable, "-m", "iriskit", *line.split()]
        result = subprocess.run(call, capture_output=True, text=True)
        assert result.returncode != 2, result.stderr
        assert "Traceback" not in result.stderr, result.stderr

    return run


def command_seconds(line, repeats=None):
    def once():
        shutil.rmtree("out", ignore_errors=True)
        return seconds(command(line), 1)

    first = once()
    more = (repeats or (3 if first < 2 else 1)) - 1
    return statistics.median([first, *(once() for _ in range(more))])


class Yardstick:
    """open-iris's architecture with random weights, on one thread: a baseline for time only.

    `sample` it between other timings. Their median counts, so that no slow spell flatters a ratio.
    """

    def __init__(self):
        import segmentation_models_pytorch
        import torch

        from iriskit.segmentation.neural.network import open_session
        from iriskit.training.model_files import to_onnx

        network = segmentation_models_pytorch.UnetPlusPlus(
            "mobilenet_v2", encoder_weights=None, classes=4, decoder_attention_type="scse"
        )
        image = torch.rand(1, 3, 480, 640)
        session = open_session(to_onnx(network, image, "image", "logits").SerializeToString(), 1)
        self._run, self._times = lambda: session.run(None, {"image": image.numpy()}), []
        self._run()

    def sample(self):
        self._times.append(seconds(self._run, 1))

    @property
    def seconds(self):
        return statistics.median(self._times)
