"""Time segmentation beside the yardstick, and print a Markdown table.

The yardstick is open-iris's architecture with random weights: a baseline for time only. It is run
before each row, and the median of those times is used, so that one slow spell flatters no ratio.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import segmentation_models_pytorch
import torch
from PIL import Image

import iriskit
from iriskit.engines.neural.network import open_session
from iriskit.parallel import usable_cores
from iriskit.synthetic.clutter import clutter
from iriskit.synthetic.render import render_eye
from iriskit.training.model_files import to_onnx

FOLDER_SIZE = 400


def yardstick():
    network = segmentation_models_pytorch.UnetPlusPlus(
        "mobilenet_v2", encoder_weights=None, classes=4, decoder_attention_type="scse"
    )
    image = torch.rand(1, 3, 480, 640)
    session = open_session(to_onnx(network, image, "image", "logits").SerializeToString(), 1)
    return lambda _: session.run(None, {"image": image.numpy()})


def milliseconds(function, inputs):
    """The mean over the inputs of the median of three runs."""

    def once(item):
        start = time.perf_counter()
        function(item)
        return 1000 * (time.perf_counter() - start)

    return statistics.fmean(statistics.median(once(item) for _ in range(3)) for item in inputs)


def write_jpegs(folder, size, count):
    """Colour JPEGs, as cameras save them, of eyes that nothing was tuned on."""
    folder.mkdir()
    for number in range(count):
        grey = render_eye(5000 + number, difficulty=0.6).image
        colour = np.dstack([cv2.resize(grey, size)] * 3)
        Image.fromarray(colour).save(folder / f"{number}.jpg", quality=92)
    return sorted(folder.iterdir())


def main(folder):
    cv2.setNumThreads(1)
    usual = write_jpegs(folder / "usual", (640, 480), 40)
    small = write_jpegs(folder / "small", (160, 120), 10)
    large = write_jpegs(folder / "large", (4000, 3000), 3)
    (folder / "many").mkdir()
    for number in range(FOLDER_SIZE):
        (folder / "many" / f"{number}.jpg").write_bytes(usual[number % len(usual)].read_bytes())

    def usable(**options):
        segmenter = iriskit.Segmenter(threads=1, **options)
        return lambda path: [eye.masks.usable for eye in segmenter.all(path)]

    def command(path, *options):
        call = [
            sys.executable,
            "-m",
            "iriskit",
            "segment",
            path,
            "--out",
            folder / "out",
            "--overwrite",
            *options,
        ]
        subprocess.run(call, check=True, capture_output=True)

    cores = f"{usable_cores()} cores"
    rows = [
        ("640x480 JPEG to ellipses and `usable`, one thread", usable(), usual, 1),
        ("the same with `convex=True`", usable(convex=True), usual, 1),
        ('the same with `convex="all"`', usable(convex="all"), usual, 1),
        *(
            (f'the same with `{option}="{name}"`', usable(**{option: name}), usual, 1)
            for option, name in (("model", "fast"), ("engine", "boundary"), ("engine", "pushpull"))
        ),
        (
            "640x480 without an eye",
            usable(),
            [clutter(np.random.default_rng(n), (480, 640)) for n in range(10)],
            1,
        ),
        (
            "`encode`, 640x480 JPEG, one thread",
            lambda path: iriskit.encode(path, threads=1),
            usual,
            1,
        ),
        ("160x120 JPEG, one thread", usable(), small, 1),
        ("4000x3000 JPEG, one thread", usable(), large, 1),
        (
            f"`segment_files`, 640x480, {cores}",
            lambda paths: list(iriskit.segment_files(paths)),
            [usual],
            len(usual),
        ),
        (
            f"`iriskit segment`, {FOLDER_SIZE} images, {cores}, with start-up",
            command,
            [folder / "many"],
            FOLDER_SIZE,
        ),
        ("`iriskit segment`, one image, with start-up", command, usual[:1], 1),
        (
            "the same with `--engine boundary`",
            lambda path: command(path, "--engine", "boundary"),
            usual[:1],
            1,
        ),
    ]
    baseline, theirs, ours = yardstick(), [], {}
    for title, function, inputs, images in rows:
        theirs.append(milliseconds(baseline, [None]))
        ours[title] = milliseconds(function, inputs) / images
    middle = statistics.median(theirs)
    print("| task | ms an image | times the yardstick's speed |\n| --- | ---: | ---: |")
    for title, time_taken in {"the yardstick, one thread": middle, **ours}.items():
        print(f"| {title} | {time_taken:.1f} | {middle / time_taken:.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
