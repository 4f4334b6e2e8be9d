"""How fast `iriskit segment` tracks real recordings. The argument is a folder of videos.

Real eyes blink, look aside and get lost, and each search for one costs more than a tracked frame.
So these rates are the ones to expect, rather than those of the rendered clip of speed.py.
"""

import csv
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from markdown_table import print_header, print_row
from timing import command_seconds

from iriskit.io.listing import VIDEO_SUFFIXES


def time_and_print(title, path):
    """A row of the table. The command fails the benchmark if a video shows no eye at all."""
    taken = command_seconds(f"segment {path} --out out", repeats=1)
    with Path("out/results.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    eye_rows = [row for row in rows if row["status"] == "ok"]
    sizes = {f"{row['width']}x{row['height']}" for row in eye_rows}
    frames = count_frames(rows)
    print_row(
        title,
        sizes.pop() if len(sizes) == 1 else "",
        f"{frames:,}",
        f"{count_frames(eye_rows) / frames:.0%}",
        f"{taken:.1f}",
        f"{frames / taken:.0f}",
    )


def count_frames(rows):
    """A frame with two eyes has two rows."""
    return len({(row["file"], row["frame"]) for row in rows})


def main(folder):
    videos = sorted(path for path in folder.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES)
    if not videos:
        raise SystemExit(f"{folder} holds no video.")
    print_header("video", "size", "frames", "with an eye", "seconds", "frames a second")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        copies = Path("videos")  # without the folder's still images, and without spaces in names
        copies.mkdir()
        for number, video in enumerate(videos):
            copy = shutil.copyfile(video, copies / f"{number}{video.suffix}")
            time_and_print(f"`{video.stem}`", copy)
        time_and_print("all, in one command", copies)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
