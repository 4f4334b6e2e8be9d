"""Gaze on rendered recordings, beside pye3d; and how the two agree on real headset videos."""

import argparse
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from inputs import write_video
from markdown_table import print_header, print_row

import iriskit
from iriskit.io.video import read_frames
from iriskit.synthetic.eyeball import (
    Camera,
    Eyeball,
    EyeballRenderer,
    Pose,
    head_axes,
    looking_around,
)
from iriskit.tracking.gaze import Observation, with_gaze

RATE = 30
FRAMES = 20 * RATE
WARM_UP = 10 * RATE  # frames that are not scored; twice pye3d's `model_warmup_duration`
CONFIDENT = 0.6  # pye3d is scored only on frames of at least this confidence, as Pupil Labs advise
CAMERAS = (
    Camera((192, 192), 283, (1.0, -1.0, 42.0)),
    Camera((320, 240), 310, (-3.0, 2.0, 36.0)),
    Camera((320, 240), 500, (2.0, 1.0, 55.0)),
    Camera((320, 240), 1200, (-2.0, -1.5, 120.0)),
)
FIRST_IDENTITY = 100  # nothing was tuned on the eyes from here on
HEADSET = Camera((192, 192), 283)  # Pupil Core's eye camera
THEIRS = """
import json, sys
import av
from pupil_detectors import Detector2D
from pye3d.detector_3d import CameraModel, Detector3D
video, focal_length, width, height = sys.argv[1], *map(float, sys.argv[2:])
detector = Detector2D()
model = Detector3D(CameraModel(focal_length, (width, height)))
for frame in av.open(video).decode(video=0):
    grey = frame.to_ndarray(format="gray").copy()
    found = model.update_and_detect(detector.detect(grey) | {"timestamp": frame.time}, grey)
    normal = found["circle_3d"]["normal"]
    print(json.dumps([*normal, *found["sphere"]["center"], found["confidence"]]))
"""


def observations(video):
    """For each frame, its first eye or None."""
    tracker = iriskit.Tracker(threads=1)
    found = []
    for frame in read_frames(video):
        eyes = [] if frame.grey is None else [eye for eye in tracker(frame.grey) if eye.pupil]
        if eyes:
            size = frame.grey.shape[::-1]
            found.append(Observation(eyes[0].pupil, eyes[0].limbus, frame.time, size))
        else:
            found.append(None)
    return found


def ours(found, **options):
    """(frames, 3) unit vectors, in axes that face the eye; NaN where there is no gaze."""
    gazes = [gaze for _, gaze in with_gaze(found, lambda seen: seen, **options)]
    return np.array([Pose(*gaze[:2]).direction if gaze else [np.nan] * 3 for gaze in gazes])


def theirs(python, video, camera):
    """pye3d's unit vectors in the camera's axes, and in axes that face its own eye model."""
    arguments = map(str, [video, camera.focal_length, *camera.size])
    printed = subprocess.check_output([python, "-c", THEIRS, *arguments], text=True)
    table = np.array([json.loads(line) for line in printed.splitlines()])
    normals = np.where(table[:, 6:] >= CONFIDENT, table[:, :3], np.nan)
    facing = [
        normal @ head_axes(camera._replace(pivot=centre))
        for normal, centre in zip(normals, table[:, 3:6], strict=True)
    ]
    return normals, np.array(facing)


def degrees_between(first, second):
    sine = np.linalg.norm(np.cross(first, second), axis=1)
    return np.degrees(np.arctan2(sine, np.sum(first * second, axis=1)))


def without_limbus(found):
    return [seen and seen._replace(limbus=None) for seen in found]


def record(path, identity):
    """Write a recording, and return its camera and its true directions."""
    camera = CAMERAS[identity % len(CAMERAS)]
    poses = list(itertools.islice(looking_around(identity), FRAMES))
    write_video(path, map(EyeballRenderer(Eyeball.of(identity), camera), poses), RATE)
    return camera, np.array([pose.direction for pose in poses])


def rendered_errors(python, video, identity):
    camera, truth = record(video, identity)
    found = observations(video)
    known = {"focal_length": camera.focal_length}
    in_camera_axes, facing = theirs(python, video, camera)
    directions = {
        "iriskit": ours(found),
        "live": ours(found, live=True),
        "focal length given": ours(found, **known),
        "no limbus": ours(without_limbus(found)),
        "no limbus, focal length given": ours(without_limbus(found), **known),
        "pye3d, in the camera's axes": in_camera_axes @ head_axes(camera),
        "pye3d, in axes that face its eye": facing,
    }
    return {name: degrees_between(each, truth)[WARM_UP:] for name, each in directions.items()}


def rendered_table(python, count):
    with tempfile.TemporaryDirectory() as folder:
        identities = range(FIRST_IDENTITY, FIRST_IDENTITY + count)
        results = [rendered_errors(python, Path(folder, "a.mp4"), each) for each in identities]
    print_header("gaze", "frames with one", "mean error", "median", "each recording's mean")
    for name in results[0]:
        errors = np.array([result[name] for result in results])
        means = " ".join(f"{mean:.1f}" for mean in np.nanmean(errors, axis=1))
        share = f"{np.isfinite(errors).mean():.0%}"
        print_row(name, share, f"{np.nanmean(errors):.2f}", f"{np.nanmedian(errors):.2f}", means)


def agreement(first, second):
    """Cells of the table, for two series of directions."""
    both = np.isfinite(first + second).all(axis=1)
    both[:WARM_UP] = False
    cells = [f"{np.isfinite(first[:, 0]).mean():.0%}", f"{both[WARM_UP:].mean():.0%}"]
    if not both.any():
        return [*cells, "", "", ""]
    first = first[both]
    second = second[both]
    centred = second - np.median(second - first, axis=0)
    correlations = [np.corrcoef(first[:, axis], second[:, axis])[0, 1] for axis in (0, 1)]
    return [
        *cells,
        f"{np.median(degrees_between(first, second)):.1f}",
        f"{np.median(degrees_between(first, centred)):.1f}",
        ", ".join(f"{correlation:.3f}" for correlation in correlations),
    ]


def headset_table(python, folder):
    print_header(
        "video", "with a gaze", "in both", "median angle", "less the offset", "correlation in x, y"
    )
    for video in sorted(folder.glob("headset-*.avi")):
        found = observations(video)
        facing = theirs(python, video, HEADSET)[1]
        print_row(f"`{video.stem}`", *agreement(ours(found), facing))
        known = ours(found, focal_length=HEADSET.focal_length)
        print_row("focal length given", *agreement(known, facing))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of an environment with pye3d and pupil-detectors")
    parser.add_argument("--count", type=int, default=8, help="rendered recordings")
    parser.add_argument("--corpus", type=Path)
    options = parser.parse_args()
    rendered_table(options.python, options.count)
    if options.corpus:
        print()
        headset_table(options.python, options.corpus / "videos")
