"""Have the official validator, whose path is the argument, check what `analyze --bids` writes."""

import subprocess
import sys
import tempfile
from pathlib import Path

import iriskit


def rows_of(file, *, has_gaze=False, **cells):
    for frame in range(400):
        is_blink = 300 <= frame < 320
        gaze = 5.0 * (frame > 50) if has_gaze and not is_blink else None
        yield {
            "file": file,
            "eye": 0,
            "frame": frame,
            "time_s": 100 + frame / 120,
            "blink": int(is_blink),
            "pupil_x": None if is_blink else 320.5,
            "pupil_y": None if is_blink else 240.5,
            "pupil_diameter": None if is_blink else 80.0,
            "pupil_diameter_mm": None if is_blink else 4.0,
            "gaze_x_degrees": gaze,
            "gaze_y_degrees": gaze,
            "torsion_degrees": gaze,
            **cells,
        }


def main(validator):
    rows = [
        *rows_of("sub-ann_ses-1_task-plr_run-01.mp4", side="right", has_gaze=True),
        *rows_of("sub-ann_ses-1_task-plr_run-01.mp4", side="left", has_gaze=True, eye=1),
        *rows_of("a mouse, without a side or a scale.mp4", pupil_diameter_mm=None),
        *rows_of("left.mp4"),
        *rows_of("right.mp4", blink=0),
    ]
    events = [{"onset": 0.5, "duration": 0.1, "trial_type": '=a\t"flash"'}, {"onset": 2}]
    with tempfile.TemporaryDirectory() as folder:
        iriskit.analyze(
            rows, folder, events=events, left="left", right="right", pair=True, bids=True
        )
        return subprocess.run([validator, Path(folder, "bids")]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
