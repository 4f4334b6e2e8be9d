"""Millimetres, blinks and cost on real recordings. The argument is the corpus's `videos`.

closures.csv is model-labelled, from contact sheets of the frames. It lists each time that the lids
came down over most of the pupil; a glance up or down is not listed. One that lasts at most a second
is a blink. The headsets are timed by the tables beside them, as their containers' times are false.
"""

import argparse
import csv
import functools
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
from inputs import write_video
from markdown_table import print_header, print_row

import iriskit
from iriskit.io.image import read_grey
from iriskit.io.video import read_frames

RATE = 30  # frames a second, of the videos that are made here
LONG_RATE = 10  # the same of the long ones, so that an hour is 36,000 frames
LONGEST_BLINK = 1.0  # seconds
CLOSURES = Path(__file__).with_name("closures.csv")
HEADSETS = ("headset-1.avi", "headset-2.avi")
ZOOMS = np.linspace(0.8, 1.2, 10 * RATE)
TURNS = (0, 0.3, -0.5, 1, -2, 3.3, -5, 8)  # degrees


@functools.cache
def rows_of(video):
    timestamps = None
    if video.name in HEADSETS:
        timestamps = list(np.loadtxt(video.with_suffix(".csv"), delimiter=",", skiprows=1)[:, 1])
    return list(iriskit.track(video, timestamps=timestamps))


def values(rows, column):
    return np.array([row[column] for row in rows if row[column] is not None])


def scale_spread(video):
    """From the 1st to the 99th percentile, over the median."""
    scales = values(rows_of(video), "mm_per_pixel")
    if not scales.size:
        return "no scale"
    low, median, high = np.percentile(scales, [1, 50, 99])
    return f"{(high - low) / median:.1%}"


def blinks_in(rows):
    """The frames of each. Those of both eyes at once count as one."""
    frames = np.unique([row["frame"] for row in rows if row["blink"]])
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    return [range(run[0], run[-1] + 1) for run in runs if run.size]


def listed_closures(video):
    with CLOSURES.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["video"] == video.stem]
    return [range(int(row["first_frame"]), int(row["last_frame"]) + 1) for row in rows]


def blink_outcomes(video):
    """For each listed or reported blink, its first frame and "found", "missed" or "false"."""
    rows = rows_of(video)
    times = {row["frame"]: row["time_s"] for row in rows}
    reported = blinks_in(rows)
    for closure in listed_closures(video):
        if times[closure.stop] - times[closure.start] > LONGEST_BLINK:
            continue
        match = next((blink for blink in reported if set(blink) & set(closure)), None)
        if match:
            reported.remove(match)  # it cannot also stand for the next
        yield closure.start, "found" if match else "missed"
    for blink in reported:
        yield blink.start, "false"


def blink_score(outcomes):
    found = outcomes.count("found")
    listed = found + outcomes.count("missed")
    reported = found + outcomes.count("false")
    return f"{found} of {listed} found; {found} of {reported} true"


def states_in_closures(video):
    """Of their frames but the first and the last, in which the lids are often still moving."""
    frames = {frame for closure in listed_closures(video) for frame in closure[1:-1]}
    states = [row["state"] for row in rows_of(video) if row["frame"] in frames]
    shares = (states.count(state) / len(states) for state in ("closed", "lost", "open"))
    return "; ".join(f"{share:.1%}" for share in shares)


def print_blink_scores(videos):
    halves = {"first": [], "second": []}
    for video in videos:
        outcomes = list(blink_outcomes(video))
        print_row(f"blinks in `{video.stem}`", blink_score([kind for _, kind in outcomes]))
        middle = rows_of(video)[-1]["frame"] / 2
        for frame, kind in outcomes:
            halves["first" if frame < middle else "second"].append(kind)
    for half, kinds in halves.items():
        print_row(f"blinks in the {half} halves of these", blink_score(kinds))
    for video in videos:
        title = f"closed; lost; open, of the listed closures' frames in `{video.stem}`"
        print_row(title, states_in_closures(video))


def warped(grey, degrees=0.0, zoom=1.0):
    """Turned from +x toward +y, about the pupil."""
    matrix = cv2.getRotationMatrix2D(centre_of(grey.tobytes(), grey.shape), -degrees, zoom)
    size = grey.shape[::-1]
    return cv2.warpAffine(grey, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)


@functools.cache
def centre_of(pixels, shape):
    return iriskit.segment(np.frombuffer(pixels, np.uint8).reshape(shape)).place.centre


def zoom_errors(grey, scratch):
    """The largest error of the millimetres, against the eye unzoomed: as a file and as a camera."""
    (still,) = iriskit.track([grey])
    video = write_video(scratch / "zoom.mp4", (warped(grey, zoom=zoom) for zoom in ZOOMS), RATE)
    camera = ((frame.time, frame.grey) for frame in read_frames(video))
    for source in (video, camera):
        sizes = values(list(iriskit.track(source)), "pupil_diameter_mm")
        yield f"{np.abs(sizes / still['pupil_diameter_mm'] - 1).max():.1%}"


def blinks_with_gaps(grey):
    """With five frames that are black, white, of the picture's corner, or dark and blotchy."""
    height, width = grey.shape
    skin = cv2.resize(grey[: height // 5, : width // 5], (width, height))
    gaps = [[gap] * 5 for gap in (np.zeros_like(grey), np.full_like(grey, 255), skin)]
    gaps.append([covered(grey.shape, seed) for seed in range(5)])
    for gap in gaps:
        yield len(blinks_in(iriskit.track([grey] * 10 + gap + [grey] * 10, frame_rate=RATE)))


def covered(shape, seed):
    """What a camera gives under a hand: a little uneven light, and its sensor's noise."""
    rng = np.random.default_rng(seed)
    light = cv2.resize(rng.normal(20, 6, (6, 8)), shape[::-1], interpolation=cv2.INTER_CUBIC)
    return np.clip(light + rng.normal(0, 1, shape), 0, 255).astype(np.uint8)


def share_with_a_pupil(rows):
    measured = {row["frame"] for row in rows if row["pupil_diameter"] is not None}
    return f"{len(measured) / (rows[-1]['frame'] + 1):.1%}"


def torsion_error(grey):
    rows = list(iriskit.track((warped(grey, degrees) for degrees in TURNS), torsion=True))
    found = values(rows, "torsion_degrees")
    return f"{np.abs(found - TURNS).max():.3f}" if len(found) == len(TURNS) else "not all found"


def looped(clip, minutes, path):
    """A video of one minute, repeated without encoding it again."""
    with av.open(str(path), "w") as file:
        for minute in range(minutes):
            with av.open(str(clip)) as source:
                video = source.streams.video[0]
                if not minute:
                    stream = file.add_stream_from_template(video)
                offset = int(60 * minute / video.time_base)
                for packet in source.demux(video):
                    if packet.size:
                        packet.pts += offset
                        packet.dts += offset
                        packet.stream = stream
                        file.mux(packet)
    return path


def seconds_and_megabytes(video):
    """Of `iriskit segment`. The memory is the peak of its largest process, as Linux counts it."""
    command = [sys.executable, "-m", "iriskit", "segment", video, "--out", video.with_suffix("")]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{video} could not be tracked.")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def print_costs(source, minutes, scratch):
    greys = itertools.cycle(frame.grey for frame in read_frames(source))
    minute = itertools.islice(greys, 60 * LONG_RATE)
    clip = write_video(scratch / "minute.mp4", minute, LONG_RATE)
    short_time, short_memory = seconds_and_megabytes(looped(clip, minutes // 10, scratch / "a.mp4"))
    long_time, long_memory = seconds_and_megabytes(looped(clip, minutes, scratch / "b.mp4"))
    title = f"{minutes} minutes of video against {minutes // 10}"
    print_row(f"{title}: time", f"{long_time / short_time:.1f} times ({long_time:.0f} s)")
    print_row(f"{title}: memory", f"{long_memory:.0f} MB against {short_memory:.0f} MB")


def print_measures(folder, scratch):
    for name in ("side-gaze.mp4", *HEADSETS, "reflex-left", "reflex-right"):
        print_row(f"spread of `mm_per_pixel` on `{Path(name).stem}`", scale_spread(folder / name))
    eyes = {
        "three-blinks": next(read_frames(folder / "three-blinks.mp4")).grey,
        "reflex-left": read_grey(folder / "reflex-left/frame1.jpg")[192:832, 352:1152],  # the eye
    }
    for name, grey in eyes.items():
        title = f"millimetres of an eye of `{name}` zoomed from 0.8 to 1.2 in ten seconds"
        print_row(f"{title}: file; camera", "; ".join(zoom_errors(grey, scratch)))
    for name in ("three-blinks.mp4", "mouse.m4v"):
        print_row(f"blinks in `{Path(name).stem}`", len(blinks_in(rows_of(folder / name))))
    print_blink_scores([folder / name for name in (*HEADSETS, "phone.mp4", "face.mp4")])
    gaps = blinks_with_gaps(eyes["three-blinks"])
    print_row("blinks with black; white; eyeless; dark frames", "; ".join(map(str, gaps)))
    mouse = rows_of(folder / "mouse.m4v")
    print_row("frames of `mouse` with a pupil", share_with_a_pupil(mouse))
    print_row("frames of `mouse` with a limbus", len(values(mouse, "limbus_x")))
    for name, grey in eyes.items():
        print_row(f"torsion of an eye of `{name}`: largest error, degrees", torsion_error(grey))


def main(folder, minutes, only):
    print_header("measure", "result")
    with tempfile.TemporaryDirectory() as scratch:
        if only != "cost":
            print_measures(folder, Path(scratch))
        if only != "measures":
            print_costs(folder / HEADSETS[0], minutes, Path(scratch))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=int, default=60, help="of the long video; 10 or more")
    parser.add_argument("--only", choices=["measures", "cost"])
    main(**vars(parser.parse_args()))
