"""How time and memory grow with a folder, what Dask adds, and video beside pupil-detectors.

The argument is a Python that has `pupil-detectors` and `av`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import checks
import psutil
from distributed import LocalCluster
from inputs import USUAL, recording, repeated, write_jpegs, write_video
from markdown_table import print_header, print_row
from timing import Yardstick, command_seconds, seconds

from iriskit.parallel.threads import usable_cores

FRAMES = 1200  # as in the middle column of speed.py
FOLDER_SIZES = (2000, 20_000)  # images; tenfold, to show how time and memory grow
THEIRS = """
import av
from pupil_detectors import Detector2D
detector = Detector2D()
for frame in av.open("a.mp4").decode(video=0):
    detector.detect(frame.to_ndarray(format="gray").copy())
"""


class Usage(NamedTuple):
    seconds: float
    main_bytes: int  # the peak memory of the command's own process
    all_bytes: int  # the sum of the peaks of it and its children


def watched(line):
    """Run a command, and look at its memory five times a second."""
    shutil.rmtree("out", ignore_errors=True)
    peaks = {}
    start = time.perf_counter()
    run = psutil.Popen([sys.executable, "-m", "iriskit", *line.split()], stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error):
            for process in (run, *run.children()):
                peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
        time.sleep(0.2)
    checks.require(run.returncode == 0, f"`iriskit {line}` exited with {run.returncode}.")
    return Usage(time.perf_counter() - start, peaks[run.pid], sum(peaks.values()))


def folders(images):
    print_header(
        "images",
        "seconds",
        "MB, the main process",
        "MB, all",
        "KB written an image",
        "report, MB",
        first_is_text=False,
    )
    for count in FOLDER_SIZES:
        folder = repeated(Path(str(count)), images, count)
        usage = watched(f"segment {folder} --out out")
        written = sum(path.stat().st_size for path in Path("out").rglob("*") if path.is_file())
        report = Path("out/report.html").stat().st_size
        print_row(
            f"{count:,}",
            f"{usage.seconds:.1f}",
            f"{usage.main_bytes / 1e6:.0f}",
            f"{usage.all_bytes / 1e6:.0f}",
            f"{written / count / 1e3:.1f}",
            f"{report / 1e6:.1f}",
        )


def processor_seconds():
    """Those of this process so far, and those of its children that have ended."""
    times = os.times()
    return times.user + times.system, times.children_user + times.children_system


def cluster():
    count = FOLDER_SIZES[0]  # `folders` has left a folder of that name
    lines = {
        "`segment`": f"segment {count} --out out",
        "`enroll`": f"enroll out/people.db --people {count} --skip-checks",
    }
    print_header(
        f"{count:,} images on Dask", "images a second and core", "client, ms an image", "scheduler"
    )
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=usable_cores(), **local) as workers:
        for title, line in lines.items():
            # The scheduler runs in this process, and the client is its child.
            scheduler_before, client_before = processor_seconds()
            taken = command_seconds(f"{line} --scheduler {workers.scheduler_address}", repeats=1)
            scheduler_after, client_after = processor_seconds()
            print_row(
                title,
                f"{count / taken / usable_cores():.1f}",
                f"{1000 * (client_after - client_before) / count:.2f}",
                f"{1000 * (scheduler_after - scheduler_before) / count:.2f}",
            )


def time_ours(options=""):
    check = partial(checks.tracked_video, count=FRAMES)
    return command_seconds(f"segment a.mp4 --out out {options}", repeats=3, check=check)


def time_theirs(python):
    return seconds(lambda: subprocess.run([python, "-c", THEIRS], check=True), repeats=3)


def videos(python):
    write_video(Path("a.mp4"), recording(FRAMES))
    timers = {
        "`iriskit segment`": time_ours,
        "the same with `--workers 1`": partial(time_ours, "--workers 1"),
        "`pupil-detectors`": partial(time_theirs, python),
    }
    yardstick = Yardstick()
    seconds_a_frame = {}
    for title, timer in timers.items():
        yardstick.sample()
        seconds_a_frame[title] = timer() / FRAMES
        yardstick.sample()
    print_header(f"{FRAMES:,} frames", "ms a frame", "times the yardstick's speed")
    for title, taken in seconds_a_frame.items():
        print_row(title, f"{1000 * taken:.1f}", f"{yardstick.seconds / taken:.0f}")


if __name__ == "__main__":
    their_python = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        videos(their_python)
        print()
        folders(write_jpegs(Path("images"), USUAL, 40))
        print()
        cluster()
