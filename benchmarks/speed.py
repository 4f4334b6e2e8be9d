"""Time every engine, function and command on a small, a usual and a very large input.

It prints Markdown tables. An argument limits it to the rows whose titles hold that text. It stops
with an error where an eye is lost.
"""

import itertools
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import checks
import cv2
import numpy as np
from inputs import LARGE, SMALL, USUAL, recording, repeated, template, write_jpegs, write_video
from markdown_table import print_header, print_row
from PIL import Image
from timing import Yardstick, command_seconds, run_command, seconds

import iriskit
from iriskit.io.image import read_reduced
from iriskit.io.image_writer import write_picture
from iriskit.io.pixels import to_uint8
from iriskit.synthetic.clutter import clutter

# The three inputs of each table.
IMAGE_SIZES = (SMALL, USUAL, LARGE)
FILE_COUNTS = (10, 800, 3200)
FRAME_COUNTS = (30, 1200, 3600)
TEMPLATE_COUNTS = (10, 10_000, 200_000)
LABELLED_COUNTS = (2, 40, 200)

IMAGES_OF_SIZE = {SMALL: 10, USUAL: 40, LARGE: 2}  # a cell is the mean over so many

# The images, by number, in which an engine without a network finds no eye. They are timed with the
# rest, and the output says so. The small images are under those engines' limit for an iris.
KNOWN_MISSES = {
    ("boundary", SMALL): {7},
    ("boundary", USUAL): {24},
    ("pushpull", SMALL): set(range(IMAGES_OF_SIZE[SMALL])),
    ("pushpull", USUAL): {16, 25},
}


# Inputs. Each is made once, in the working folder.


@cache
def images(size):
    width, _ = size
    return write_jpegs(Path(str(width)), size, IMAGES_OF_SIZE[size])


@cache
def folder(count):
    return repeated(Path(f"files-{count}"), images(USUAL), count)


@cache
def video(count):
    return write_video(Path(f"{count}.mp4"), recording(count))


@cache
def written_by(line, out):
    """The folder that a command writes."""
    checks.succeeded(run_command(f"{line} --out {out}"))
    return out


def results(count):
    return written_by(f"segment {folder(count)} --model fast", f"results-{count}")


def labelled(count):
    return written_by(f"render --count {count}", f"eyes-{count}")


def two_mask_folders(count):
    return f"{labelled(count)}/iris {labelled(count)}/usable"


def people(count):
    """Names with random templates."""
    return ((str(number), template()) for number in range(count))


@cache
def gallery_file(count):
    path = f"{count}.db"
    with iriskit.Gallery(path) as gallery:
        gallery.add(people(count))
        gallery.export(f"{count}.jsonl")
    return path


def without_eye(image):
    """A picture of the same size that shows no eye."""
    size = Image.open(image).size
    picture = clutter(np.random.default_rng(int(image.stem)), USUAL[::-1])
    path = image.with_name(f"no-{image.name}")
    write_picture(path, cv2.resize(to_uint8(picture), size))
    return path


def saved_eye(image):
    path = f"{image}.png"
    iriskit.segment(image).save(path)
    return path


def is_known_miss(engine, size, image):
    return int(image.stem) in KNOWN_MISSES.get((engine, size), ())


# Timers. Each takes one of a table's three sizes, and gives seconds.


def on_each_image(function, prepare=lambda image: image):
    """For a function that needs no eye, or raises `EyeNotFound` itself."""

    def timer(size):
        inputs = [prepare(image) for image in images(size)]
        return statistics.fmean(seconds(partial(function, item)) for item in inputs)

    return timer


def segmenting(*, with_mask=True, **options):
    def find(image):
        eyes = iriskit.segment_all(image, threads=1, **options)
        return [eye.masks.usable for eye in eyes] if with_mask else eyes

    def time_image(size, image):
        def check(found):
            is_excused = is_known_miss(options.get("engine"), size, image)
            checks.require(found or is_excused, f"no eye was found in {image} with {options}.")

        return seconds(partial(find, image), check=check)

    return lambda size: statistics.fmean(time_image(size, image) for image in images(size))


def time_tracker(size):
    tracker = iriskit.Tracker(threads=1)
    frames = list(recording(12, size)) * 4

    def check(eyes_by_frame):
        checks.require(all(eyes_by_frame), f"the tracker lost the eye in frames of {size}.")

    return seconds(lambda: [tracker(frame) for frame in frames], check=check) / len(frames)


def command_on_image(line, check=checks.succeeded):
    return lambda size: command_seconds(line.format(images(size)[0]), check=check)


def command_with_engine(engine):
    def timer(size):
        image = images(size)[0]
        is_excused = is_known_miss(engine, size, image)
        check = checks.said_no_eye_at_worst if is_excused else checks.succeeded
        return command_seconds(f"segment {image} --out out --engine {engine}", check=check)

    return timer


def command_on(make_input, line, check=checks.succeeded):
    return lambda count: command_seconds(line.format(make_input(count)), check=check)


def time_segment_files(count):
    rows = iriskit.segment_files(folder(count))
    check = partial(checks.found_in_every_file, count=count)
    return seconds(lambda: list(rows), repeats=1, check=check)


def time_rerun(count):
    return command_seconds(f"segment {folder(count)} --model fast --out {results(count)}")


def time_track(count):
    rows = iriskit.track(video(count))
    check = partial(checks.found_in_every_open_frame, count=count)
    return seconds(lambda: list(rows), repeats=1, check=check)


def command_on_video(options=""):
    def timer(count):
        check = partial(checks.tracked_video, count=count)
        return command_seconds(f"segment {video(count)} --out out {options}", check=check)

    return timer


def time_distances(count):
    templates = [template() for _ in range(count)]
    return seconds(lambda: iriskit.distances(templates[:100], templates))


def on_gallery(function):
    """The function is given the gallery, and each time another of its names."""

    def timer(count):
        with iriskit.Gallery(shutil.copy(gallery_file(count), "copy.db")) as gallery:
            gallery.identify(template())  # the first search reads the file
            numbers = itertools.count()
            return seconds(lambda: function(gallery, str(next(numbers))))

    return timer


def time_gallery_add(count):
    shutil.rmtree("out", ignore_errors=True)
    with iriskit.Gallery("out/new.db") as gallery:
        return seconds(lambda: gallery.add(people(count)), repeats=1)


def command_on_gallery(line, check=checks.succeeded):
    def timer(count):
        shutil.copy(gallery_file(count), "copy.db")
        filled_in = line.format(image=images(USUAL)[0], count=count)
        return command_seconds(filled_in, repeats=1, check=check)

    return timer


def time_render(count):
    return command_seconds(f"render --count {count} --out out")


def save_and_load_template():
    template().save("a.iris")
    iriskit.Template.load("a.iris")


class Table(NamedTuple):
    title: str
    sizes: tuple
    images_in_middle: int | None  # for the ratio to the yardstick, which takes one image
    timers: dict[str, Callable]  # by the titles of their rows


TABLES = (
    Table(
        "on one thread",
        IMAGE_SIZES,
        images_in_middle=1,
        timers={
            "decoding the JPEG, which is the floor": on_each_image(read_reduced),
            "`segment`": segmenting(with_mask=False),
            "`segment`, and its `usable` mask": segmenting(),
            "the same with `convex=True`": segmenting(convex=True),
            'the same with `convex="all"`': segmenting(convex="all"),
            'the same with `model="fast"`': segmenting(model="fast"),
            'the same with `engine="boundary"`': segmenting(engine="boundary"),
            'the same with `engine="pushpull"`': segmenting(engine="pushpull"),
            "`segment_all`, without an eye": on_each_image(
                partial(iriskit.segment_all, threads=1), without_eye
            ),
            "`encode`": on_each_image(partial(iriskit.encode, threads=1)),
            "`assess`": on_each_image(partial(iriskit.assess, threads=1)),
            "`Eye.save`": on_each_image(lambda eye: eye.save("eye.png"), iriskit.segment),
            "`Eye.load`": on_each_image(iriskit.Eye.load, saved_eye),
            "`Tracker`, a decoded frame": time_tracker,
        },
    ),
    Table(
        "one image, from a cold process",
        IMAGE_SIZES,
        images_in_middle=1,
        timers={
            "`iriskit --version`, which is the floor": command_on_image("--version"),
            "`iriskit segment`": command_on_image("segment {} --out out"),
            "the same with `--overlays`": command_on_image("segment {} --out out --overlays"),
            "the same with `--engine boundary`": command_with_engine("boundary"),
            "the same with `--engine pushpull`": command_with_engine("pushpull"),
            "`iriskit assess`": command_on_image("assess {}"),
            "`iriskit compare`": command_on_image("compare {0} {0}"),
            "`iriskit enroll`": command_on_image(
                "enroll out/new.db ada {}", checks.enrolled_or_too_small
            ),
        },
    ),
    Table(
        "files of 640x480",
        FILE_COUNTS,
        images_in_middle=FILE_COUNTS[1],
        timers={
            "`segment_files`": time_segment_files,
            "`iriskit segment`, a folder": command_on(folder, "segment {} --out out"),
            "the same again, with nothing to do": time_rerun,
            "`iriskit encode`": command_on(folder, "encode {} --out out"),
            "`iriskit enroll --people --skip-checks`": command_on(
                folder, "enroll out/new.db --people {} --skip-checks"
            ),
            "`iriskit export coco`": command_on(results, "export coco {} --out out"),
            "`iriskit export iso`": command_on(results, "export iso {} --out out"),
            "`iriskit export osiris`": command_on(results, "export osiris {} --out out"),
            "`iriskit export unwrapped`": command_on(results, "export unwrapped {} --out out"),
        },
    ),
    Table(
        "frames of 640x480",
        FRAME_COUNTS,
        images_in_middle=FRAME_COUNTS[1],
        timers={
            "`track`": time_track,
            "`iriskit segment`, a video": command_on_video(),
            "the same with `--model default`": command_on_video("--model default"),
            "the same with an overlay video": command_on_video("--overlays"),
        },
    ),
    Table(
        "templates",
        TEMPLATE_COUNTS,
        images_in_middle=None,
        timers={
            "`distances`, to as many or to 100": time_distances,
            "`Gallery.identify`": on_gallery(lambda gallery, _: gallery.identify(template())),
            "`Gallery.verify`": on_gallery(lambda gallery, name: gallery.verify(name, template())),
            "`Gallery.enroll`": on_gallery(lambda gallery, name: gallery.enroll(name, template())),
            "`Gallery.remove`": on_gallery(lambda gallery, name: gallery.remove(name)),
            "`Gallery.add`": time_gallery_add,
            "`iriskit identify`": command_on_gallery("identify copy.db {image}", checks.searched),
            "`iriskit gallery list`": command_on_gallery("gallery list copy.db"),
            "`iriskit gallery remove`": command_on_gallery("gallery remove copy.db 1"),
            "`iriskit gallery export`": command_on_gallery("gallery export copy.db out/all.jsonl"),
            "`iriskit gallery import`": command_on_gallery(
                "gallery import out/new.db {count}.jsonl"
            ),
        },
    ),
    Table(
        "labelled images",
        LABELLED_COUNTS,
        images_in_middle=None,
        timers={
            "`iriskit render`": time_render,
            "`iriskit evaluate`": command_on(labelled, "evaluate {} --split all", checks.evaluated),
            "`iriskit experiment`": command_on(
                labelled, "experiment {} --split all --out out", checks.experimented
            ),
            "`iriskit labels vote`": command_on(
                two_mask_folders, "labels vote {} --binary --out out"
            ),
            "`iriskit labels align`": command_on(labelled, "labels align {}/eyelashes --out out"),
        },
    ),
)


def heading(size):
    if size in IMAGE_SIZES:
        width, height = size
        return f"{width}x{height}"
    return f"{size:,}"


def milliseconds(taken):
    decimals = 1 if taken < 0.1 else 0
    return f"{1000 * taken:,.{decimals}f}"


def time_table(table, only, yardstick):
    """The three times of each row that is asked for."""
    rows = {}
    for title, timer in table.timers.items():
        if only in f"{table.title} {title}":
            yardstick.sample()
            rows[title] = [timer(size) for size in table.sizes]
            print(title, rows[title], file=sys.stderr)
    return rows


def print_table(table, rows, yardstick):
    columns = [table.title, *map(heading, table.sizes)]
    if table.images_in_middle:
        columns.append("times the yardstick's speed")
    print()
    print_header(*columns)
    for title, times in rows.items():
        cells = [milliseconds(taken) for taken in times]
        if table.images_in_middle:
            ratio = table.images_in_middle * yardstick.seconds / times[1]
            cells.append(f"{ratio:.1f}")
        print_row(title, *cells)


def main(only=""):
    cv2.setNumThreads(1)
    yardstick = Yardstick()
    timed = [time_table(table, only, yardstick) for table in TABLES]
    template_seconds = seconds(save_and_load_template, repeats=99)
    print(f"The yardstick takes {1000 * yardstick.seconds:,.0f} ms.")
    print(f"Saving and loading a `Template` takes {1000 * template_seconds:.1f} ms.")
    for (engine, size), misses in KNOWN_MISSES.items():
        share = f"{len(misses)} of the {IMAGES_OF_SIZE[size]} images of {heading(size)}"
        print(f"`{engine}` is known to miss the eye in {share}, which are timed all the same.")
    for table, rows in zip(TABLES, timed, strict=True):
        if rows:
            print_table(table, rows, yardstick)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(*sys.argv[1:])
