"""Millimetres, blinks and cost on real recordings. The argument is the corpus's `videos`."""

import argparse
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
HEADSETS = ("headset-1.avi", "headset-2.avi")
ZOOMS = np.linspace(0.8, 1.2, 10 * RATE)
TURNS = (0, 0.3, -0.5, 1, -2, 3.3, -5, 8)  # degrees


@functools.cache
def rows_of(video):
    return list(iriskit.track(video))


def values(rows, column):
    return np.array([row[column] for row in rows if row[column] is not None])


def scale_spread(video):
    """From the 1st to the 99th percentile, over the median."""
    scales = values(rows_of(video), "mm_per_pixel")
    if not scales.size:
        return "no scale"
    low, median, high = np.percentile(scales, [1, 50, 99])
    return f"{(high - low) / median:.1%}"


def count_blinks(rows):
    """Those of both eyes at once count as one."""
    by_frame = itertools.groupby(rows, key=lambda row: row["frame"])
    is_blink = (any(row["blink"] for row in frame) for _, frame in by_frame)
    return sum(is_run_of_blinks for is_run_of_blinks, _ in itertools.groupby(is_blink))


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
    """With five frames that are black, white, or of the skin in the picture's corner."""
    height, width = grey.shape
    skin = cv2.resize(grey[: height // 5, : width // 5], (width, height))
    for gap in (np.zeros_like(grey), np.full_like(grey, 255), skin):
        yield count_blinks(iriskit.track([grey] * 10 + [gap] * 5 + [grey] * 10, frame_rate=RATE))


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
    clip = write_video(scratch / "minute.mp4", itertools.islice(greys, 60 * RATE), RATE)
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
        "reflex-left": read_grey(folder / "reflex-left/frame1.jpg")[:896, :1264],  # even, for H.264
    }
    for name, grey in eyes.items():
        title = f"millimetres of an eye of `{name}` zoomed from 0.8 to 1.2 in ten seconds"
        print_row(f"{title}: file; camera", "; ".join(zoom_errors(grey, scratch)))
    for name in ("three-blinks.mp4", "mouse.m4v", *HEADSETS, "phone.mp4", "face.mp4"):
        print_row(f"blinks in `{Path(name).stem}`", count_blinks(rows_of(folder / name)))
    gaps = blinks_with_gaps(eyes["three-blinks"])
    print_row("blinks with black; white; eyeless frames", "; ".join(map(str, gaps)))
    print_row("frames of `mouse` with a pupil", share_with_a_pupil(rows_of(folder / "mouse.m4v")))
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
