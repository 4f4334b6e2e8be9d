"""How well `segment` and `analyze` measure a known light reflex, warped into real eyes at 60 Hz."""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from inputs import write_video
from markdown_table import print_header, print_row

import iriskit
from iriskit.geometry.shapes import Box
from iriskit.io.image import read_grey

SETS = ("interval", "iitd", "africa", "mmu1", "lamp", "mmu2")  # the near-infrared ones
RATE = 60  # frames a second
EVENT_S = 0.6
TIMES = np.arange(3 * RATE) / RATE
SHARE = 0.3  # of the pupil's diameter, by which it constricts
CONSTRICTION_S = 0.7
RECOVERY_S = 0.8  # the time constant
SENSOR_NOISE = 2  # grey levels
TARGET_LATENCY_MS = 25
TARGET_AMPLITUDE_PERCENT = 5
# How a constriction runs from 0 to 1, as its time does. The measure must suit each.
SHAPES = {
    "sudden": lambda time: (1 - np.exp(-3 * time)) / (1 - np.exp(-3)),
    "smooth": lambda time: (1 - np.cos(np.pi * time)) / 2,
    "skewed": lambda time: (time * np.exp(1 - time)) ** 2,
}


def pupil_scales(shape, latency):
    elapsed = TIMES - EVENT_S - latency
    constriction = SHAPES[shape](np.clip(elapsed / CONSTRICTION_S, 0, 1))
    since_peak = np.maximum(elapsed - CONSTRICTION_S, 0) / RECOVERY_S
    recovery = np.exp(-(since_peak**2) / (since_peak + 0.3))  # exponential, after a gentle start
    return 1 - SHARE * constriction * recovery


def warped(grey, eye, scales, rng):
    """The pupil shrinks about its centre, the iris stretches, and the limbus stays."""
    x, y = Box.of(grey.shape).grid()
    reach = np.maximum(eye.pupil.reach(x, y), 1e-6)  # in pupil radii
    offset = np.hypot(eye.pupil.x - eye.limbus.x, eye.pupil.y - eye.limbus.y)
    still_from = 0.95 * (eye.limbus.b - offset) / eye.pupil.a
    for scale in scales:
        source_reach = np.interp(reach, [0, scale, still_from], [0, 1, still_from])
        stretch = np.where(reach < still_from, source_reach / reach, 1)
        source_x = (eye.pupil.x + (x - eye.pupil.x) * stretch).astype(np.float32)
        source_y = (eye.pupil.y + (y - eye.pupil.y) * stretch).astype(np.float32)
        frame = cv2.remap(grey, source_x, source_y, cv2.INTER_CUBIC)
        noise = SENSOR_NOISE * rng.standard_normal(grey.shape, np.float32)
        yield np.clip(frame + noise, 0, 255).round().astype(np.uint8)


def run(*arguments):
    command = [sys.executable, "-m", "iriskit", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def main(corpus, split, count):
    with (corpus / "index.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    chosen = [
        row
        for name in SETS
        for row in random.Random(0).sample([row for row in rows if row["set"] == name], count)
    ]
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        truths = {}
        for number, row in enumerate(chosen):
            grey = read_grey(corpus / row["image"])
            eye = iriskit.segment(grey)
            shape = list(SHAPES)[number % len(SHAPES)]
            latency = rng.uniform(0.2, 0.3)
            frames = warped(grey, eye, pupil_scales(shape, latency), rng)
            video = write_video(folder / f"{number:03}.mp4", frames, RATE)
            truths[video.name] = (row["set"], shape, latency)
        events = folder / "events.tsv"
        events.write_text(f"onset\tduration\n{EVENT_S}\t0.1\n", encoding="utf-8")
        run("segment", folder, "--out", folder / "results")
        run("analyze", folder / "results", "--out", folder / "analysis", "--events", events)
        with (folder / "analysis/responses.csv").open(encoding="utf-8") as file:
            report(list(csv.DictReader(file)), truths)


def report(responses, truths):
    """The true amplitude is the known share of the baseline, since no eye's true size is known."""
    print_header("set", "start", "latency's error (ms)", "amplitude's error (%)")
    on_target = 0
    for response in responses:
        name, shape, latency = truths[Path(response["file"]).name]
        unit = "mm" if response["baseline_mm"] else "px"
        baseline, amplitude, found_latency = (
            float(response.get(column) or "nan")
            for column in (f"baseline_{unit}", f"amplitude_{unit}", "latency_s")
        )
        latency_error = 1000 * (found_latency - latency)
        amplitude_error = 100 * (amplitude / (SHARE * baseline) - 1)
        print_row(name, shape, f"{latency_error:+.0f}", f"{amplitude_error:+.1f}")
        on_target += (
            abs(latency_error) <= TARGET_LATENCY_MS
            and abs(amplitude_error) <= TARGET_AMPLITUDE_PERCENT
        )
    target = f"{TARGET_LATENCY_MS} ms and {TARGET_AMPLITUDE_PERCENT}%"
    print(f"\n{on_target} of {len(truths)} are within {target}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--count", type=int, default=2, help="images of each set")
    main(**vars(parser.parse_args()))
