"""The review app in Chromium, on rendered eyes: its start, its steps, and what a kill loses."""

import argparse
import csv
import http.client
import itertools
import random
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from markdown_table import print_header, print_row
from playwright.sync_api import sync_playwright
from review_client import IRISKIT, Review

from iriskit.io.image_writer import write_picture
from iriskit.io.video import video_writer
from iriskit.synthetic.render import render_eye

IMAGES = 100
IDENTITIES = 5
FRAMES = 150
STEPS = 40
PAUSE = 0.25  # seconds between two keys, as of somebody who only glances
KILLS = 5
IS_SHOWN = "document.querySelector('#facts').textContent && !document.querySelector('.loading')"
# Milliseconds from a key until the frame after the one in which its picture was drawn.
TIME_KEY = f"""async (key) => {{
  const nextFrame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", {{ key, bubbles: true }}));
  do await nextFrame(); while (!({IS_SHOWN}));
  await nextFrame();
  return performance.now() - start;
}}"""


def segmented(folder):
    """A folder of results with images, and one with a video."""
    eyes = [render_eye(identity, size=(640, 480)).image for identity in range(IDENTITIES)]
    for number in range(IMAGES):
        write_picture(folder / f"in/{number}.png", np.roll(eyes[number % IDENTITIES], number // 5))
    with video_writer(folder / "eye.mp4") as add:
        for number in range(FRAMES):
            add(number / 30, np.dstack([np.roll(eyes[0], number // 5)] * 3))
    for source, out in (("in", "images"), ("eye.mp4", "video")):
        command = [*IRISKIT, "segment", folder / source, "--out", folder / out]
        subprocess.run(command, capture_output=True, check=True)
    return folder / "images", folder / "video"


def enlarged(results, row_count):
    """A copy with further rows and inputs, as if segmented. They are sure, so none is opened."""
    large = shutil.copytree(results, results.with_name("large"))
    with (large / "results.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    names = [f"{results.parent}/in/{n // 200}/eye-{n}.png" for n in range(row_count - len(rows))]
    sureness = random.Random(0)
    with (large / "results.csv").open("a", newline="") as file:
        writer = csv.DictWriter(file, rows[0], quoting=csv.QUOTE_ALL)
        for name, row in zip(names, itertools.cycle(row for row in rows if row["mask"])):
            writer.writerow(row | {"file": name, "confidence": f"{sureness.uniform(0.999, 1):.7}"})
    with closing(sqlite3.connect(large / ".iriskit-progress")) as database, database:
        database.executemany(
            "INSERT INTO files (path, place, rank, done_at, source, status) "
            "VALUES (:path, :path, :path, '0:0', 0, 'ok')",
            ({"path": name.encode()} for name in names),
        )
    return large


def wait_for_picture(page):
    page.locator("#stage:not(.loading) ~ .actions .accept:enabled").wait_for(timeout=120_000)


def seconds_to_first_picture(browser, results):
    page = browser.new_page()
    start = time.perf_counter()
    with Review(results) as review, closing(page):
        page.goto(review.address)
        wait_for_picture(page)
        return time.perf_counter() - start


def step_times(browser, results, keys):
    """For each key, the median and the 90th percentile in milliseconds."""
    with Review(results) as review, closing(browser.new_page()) as page:
        page.goto(review.address)
        wait_for_picture(page)
        for key in keys:
            times = []
            for _ in range(STEPS):
                time.sleep(PAUSE)
                times.append(page.evaluate(TIME_KEY, key))
            yield f"{statistics.median(times):.0f} ms; {np.percentile(times, 90):.0f} ms"


def corrections_lost(results):
    """Kills the server amid corrections. Gives how many were answered as saved, and were lost."""
    with Review(results) as review:
        files = [entry["file"] for entry in review.get("list", status="ok")["entries"]]
    radii = itertools.count(10_000)  # in thousandths of a pixel; each correction has its own
    saved_count = 0
    lost = 0
    delays = random.Random(0)
    for _ in range(KILLS):
        saved = {}
        with Review(results) as review, suppress(OSError, http.client.HTTPException):
            threading.Timer(delays.uniform(0.5, 1.5), review.process.kill).start()
            for file in itertools.cycle(files):
                x, y, _ = review.get("picture", file=file)["eyes"][0]["place"]
                radius = next(radii) / 1000
                shape = {"x": x, "y": y, "a": radius, "b": radius, "angle": 0}
                review.correct(file, [{"do": "set", "eye": 0, "part": "pupil", "shape": shape}])
                saved[file] = radius
                saved_count += 1
        with Review(results) as review:
            for file, radius in saved.items():
                eye = review.get("picture", file=file)["eyes"][0]
                pupil = eye["shapes"]["pupil"]
                # A later one may have been stored just before the kill, without an answer.
                lost += not radius <= pupil["a"] <= next(radii) / 1000 or not eye["is_edited"]
    return f"{lost} of {saved_count}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--starts", type=int, default=3, help="of which the median is taken")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        small, video = segmented(Path(folder))
        large = enlarged(small, options.rows)
        print_header("measure", "result")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count, results in ((IMAGES, small), (options.rows, large)):
            times = [seconds_to_first_picture(browser, results) for _ in range(options.starts)]
            print_row(f"first picture, at {count:,} rows", f"{statistics.median(times):.2f} s")
        steps = [
            *step_times(browser, large, ["ArrowDown"]),
            *step_times(browser, video, ["ArrowRight", "ArrowLeft"]),
        ]
        names = "the next picture", "a frame on", "a frame back"
        for name, times in zip(names, steps, strict=True):
            print_row(f"{name}: median; 90th percentile", times)
        browser.close()
        print_row(f"saved corrections lost in {KILLS} kills", corrections_lost(small))


if __name__ == "__main__":
    main()
