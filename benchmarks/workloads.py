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
from pathlib import Path

import psutil
from distributed import LocalCluster
from inputs import USUAL, recording, repeated, write_jpegs, write_video
from timing import Yardstick, command_seconds, seconds

from iriskit.parallel.threads import usable_cores

FRAMES = 1200
THEIRS = """
import av
from pupil_detectors import Detector2D
detector = Detector2D()
for frame in av.open("a.mp4").decode(video=0):
    detector.detect(frame.to_ndarray(format="gray").copy())
"""


def watched(line):
    """The seconds that a command takes, and the peak memory of each of its processes."""
    shutil.rmtree("out", ignore_errors=True)
    start, peaks = time.perf_counter(), {}
    run = psutil.Popen([sys.executable, "-m", "iriskit", *line.split()], stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error):
            for process in (run, *run.children()):
                peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
        time.sleep(0.2)
    assert run.returncode == 0
    return time.perf_counter() - start, peaks[run.pid], sum(peaks.values())


def folders(images):
    print(
        "| images | seconds | MB, the main process | MB, all | KB written an image | report, MB |"
    )
    print("|" + " ---: |" * 6)
    for count in (2000, 20_000):
        taken, main, total = watched(
            f"segment {repeated(Path(str(count)), images, count)} --out out"
        )
        written = sum(path.stat().st_size for path in Path("out").rglob("*") if path.is_file())
        report = Path("out/report.html").stat().st_size
        print(
            f"| {count:,} | {taken:.1f} | {main / 1e6:.0f} | {total / 1e6:.0f} "
            f"| {written / count / 1e3:.1f} | {report / 1e6:.1f} |",
            flush=True,
        )


def cluster():
    print("\n| 2,000 images on Dask | images a second and core | client, ms an image | scheduler |")
    print("| --- |" + " ---: |" * 3)
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=usable_cores(), **local) as workers:  # its scheduler runs here
        for line in ("segment 2000 --out out", "enroll out/people.db --people 2000"):
            before = os.times()
            taken = command_seconds(f"{line} --scheduler {workers.scheduler_address}", 1)
            spent = [after - earlier for after, earlier in zip(os.times(), before, strict=True)]
            rate, client, scheduler = 2000 / taken / usable_cores(), sum(spent[2:4]), sum(spent[:2])
            print(f"| `{line.split()[0]}` | {rate:.1f} | {client / 2:.2f} | {scheduler / 2:.2f} |")


def videos(python):
    write_video(Path("a.mp4"), recording(FRAMES))
    yardstick, rows = Yardstick(), {}
    for title, time_it in {
        "`iriskit segment`": lambda: command_seconds("segment a.mp4 --out out", 3),
        "the same with `--workers 1`": lambda: command_seconds(
            "segment a.mp4 --out out --workers 1", 3
        ),
        "`pupil-detectors`": lambda: seconds(
            lambda: subprocess.run([python, "-c", THEIRS], check=True), 3
        ),
    }.items():
        yardstick.sample()
        rows[title] = time_it() / FRAMES
        yardstick.sample()
    print(
        f"\n| {FRAMES:,} frames | ms a frame | times the yardstick's speed |\n| --- | ---: | ---: |"
    )
    for title, taken in rows.items():
        print(f"| {title} | {1000 * taken:.1f} | {yardstick.seconds / taken:.0f} |", flush=True)


if __name__ == "__main__":
    theirs = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        videos(theirs)
        print()
        folders(write_jpegs(Path("images"), USUAL, 40))
        cluster()
