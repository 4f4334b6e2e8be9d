"""Fail a timed run that lost the eye. A failure is fast, and would pass for a gain in speed.

Each check is given what the run returned, after the clock has stopped.
"""

import csv
import re
from pathlib import Path

from inputs import is_shut

NO_MATCH = 3  # an exit status
# Of the images of `iriskit render`, the share that each method places within a DR of 0.2. The
# lowest that was measured is 0.935, for Pulling and Pushing on 200 images.
MIN_ACCURACY_RATE = 0.9


def require(holds, failure):
    if not holds:
        raise SystemExit(f"The benchmark failed: {failure}")


def succeeded(process, statuses=(0,)):
    """A command exits with 1 if any of its images shows no eye."""
    call = " ".join(process.args[2:])
    require(
        process.returncode in statuses,
        f"`{call}` exited with {process.returncode}.\n{process.stderr}",
    )


def searched(process):
    """The templates of a timed gallery are random, so that none matches."""
    succeeded(process, statuses=(0, NO_MATCH))


def enrolled_or_too_small(process):
    """The smallest image's iris is found and measured, and then refused for its size."""
    if "the iris is too small" not in process.stderr:
        succeeded(process)


def said_no_eye_at_worst(process):
    """For an image that the engine is known to miss."""
    if "No open eye" not in process.stderr:
        succeeded(process)


def found_in_every_file(rows, count):
    found = {row["file"] for row in rows if row["status"] == "ok"}
    require(len(found) == count, f"an eye was found in {len(found)} of {count} files.")


def found_in_every_open_frame(rows, count):
    """The rows are those of a `recording` of so many frames."""
    found = {int(row["frame"]) for row in rows if row["status"] == "ok"}
    lost = [number for number in range(count) if not is_shut(number) and number not in found]
    require(not lost, f"the eye was lost in {len(lost)} of {count} frames, such as {lost[:5]}.")


def tracked_video(process, count):
    """A command's exit status says only that some frame showed an eye."""
    succeeded(process)
    with Path("out/results.csv").open(encoding="utf-8", newline="") as file:
        found_in_every_open_frame(list(csv.DictReader(file)), count)


def evaluated(process):
    """`iriskit evaluate` succeeds whatever it finds, so its table must tell."""
    succeeded(process)
    found_all = re.search(r"no eye found +0\b", process.stdout)
    require(found_all, f"`iriskit evaluate` lost an eye.\n{process.stdout}")


def experimented(process):
    """So must that of `iriskit experiment`, for each of its methods."""
    succeeded(process)
    (cells,) = re.findall(r"AR at 0\.2 \|(.*)\|", process.stdout)
    lowest = min(float(cell) for cell in cells.split("|"))
    require(lowest >= MIN_ACCURACY_RATE, f"`iriskit experiment` lost eyes.\n{process.stdout}")
