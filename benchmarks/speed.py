"""Time every engine, function and command on a small, a usual and a very large input.

It prints Markdown tables. An argument limits it to the rows whose titles hold that text.
"""

import itertools
import shutil
import statistics
import sys
import tempfile
from contextlib import chdir
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from inputs import LARGE, SMALL, USUAL, recording, repeated, template, write_jpegs, write_video
from PIL import Image
from timing import Yardstick, command, command_seconds, seconds

import iriskit
from iriskit.io.image import read_reduced
from iriskit.io.image_writer import write_picture
from iriskit.io.pixels import to_uint8
from iriskit.synthetic.clutter import clutter

IMAGES = {SMALL: 10, USUAL: 40, LARGE: 2}  # how many of each size
FILES, FRAMES, PEOPLE = (10, 800, 3200), (30, 1200, 3600), (10, 10_000, 200_000)


@cache
def images(size):
    return write_jpegs(Path(f"{size[0]}"), size, IMAGES[size])


@cache
def folder(count):
    return repeated(Path(f"files-{count}"), images(USUAL), count)


@cache
def video(count):
    return write_video(Path(f"{count}.mp4"), recording(count))


@cache
def made(line, out):
    """The folder that a command writes."""
    command(f"{line} --out {out}")()
    return out


def results(count):
    return made(f"segment {folder(count)} --model fast", f"results-{count}")


def labelled(count):
    return made(f"render --count {count}", f"eyes-{count}")


@cache
def gallery(count):
    with iriskit.Gallery(path := f"{count}.db") as people:
        people.add((str(number), template()) for number in range(count))
        people.export(f"{count}.jsonl")
    return path


def each_image(function, prepare=lambda path: path):
    def time(size):
        inputs = list(map(prepare, images(size)))
        return statistics.fmean(seconds(partial(function, item)) for item in inputs)

    return time


def usable(**options):
    find = partial(iriskit.segment_all, threads=1, **options)
    return each_image(lambda path: [eye.masks.usable for eye in find(path)])


def without_eye(path):
    size = Image.open(path).size
    picture = clutter(np.random.default_rng(int(path.stem)), USUAL[::-1])
    write_picture(path := path.with_name(f"no-{path.name}"), cv2.resize(to_uint8(picture), size))
    return path


def saved(path):
    iriskit.segment(path).save(path := f"{path}.png")
    return path


def tracked(size):
    tracker, frames = iriskit.Tracker(threads=1), list(recording(12, size))
    return seconds(lambda: list(map(tracker, frames * 4))) / (4 * len(frames))


def searching(function):
    def time(count):
        with iriskit.Gallery(shutil.copy(gallery(count), "copy.db")) as people:
            people.identify(template())
            numbers = itertools.count()
            return seconds(lambda: function(people, str(next(numbers))))

    return time


def filled(function):
    def time(count):
        gallery(count)
        shutil.rmtree("out", ignore_errors=True)
        with iriskit.Gallery("out/new.db") as people:
            return seconds(lambda: function(people, count), 1)

    return time


def on_gallery(line):
    def time(count):
        shutil.copy(gallery(count), "copy.db")
        return command_seconds(line.format(image=images(USUAL)[0], count=count), 1)

    return time


def crossed(count):
    some = [template() for _ in range(count)]
    return seconds(lambda: iriskit.distances(some[:100], some))


def on_image(line):
    return lambda size: command_seconds(line.format(images(size)[0]))


def on(make, line):
    return lambda count: command_seconds(line.format(make(count)))


def twice(count):
    return " ".join(f"{labelled(count)}/{name}" for name in ("iris", "usable"))


ONE = {"threads": 1}
TABLES = {
    ("on one thread", "160x120", "640x480", "8000x6000"): (
        IMAGES,
        {
            "decoding the JPEG, which is the floor": each_image(read_reduced),
            "`segment`": each_image(partial(iriskit.segment_all, **ONE)),
            "`segment`, and its `usable` mask": usable(),
            "the same with `convex=True`": usable(convex=True),
            'the same with `convex="all"`': usable(convex="all"),
            'the same with `model="fast"`': usable(model="fast"),
            'the same with `engine="boundary"`': usable(engine="boundary"),
            'the same with `engine="pushpull"`': usable(engine="pushpull"),
            "`segment_all`, without an eye": each_image(
                partial(iriskit.segment_all, **ONE), without_eye
            ),
            "`encode`": each_image(partial(iriskit.encode, **ONE)),
            "`assess`": each_image(partial(iriskit.assess, **ONE)),
            "`Eye.save`": each_image(lambda eye: eye.save("eye.png"), iriskit.segment),
            "`Eye.load`": each_image(iriskit.Eye.load, saved),
            "`Tracker`, a decoded frame": tracked,
        },
    ),
    ("one image, from a cold process", "160x120", "640x480", "8000x6000"): (
        IMAGES,
        {
            "`iriskit --version`, which is the floor": on_image("--version"),
            "`iriskit segment`": on_image("segment {} --out out"),
            "the same with `--overlays`": on_image("segment {} --out out --overlays"),
            "the same with `--engine boundary`": on_image("segment {} --out out --engine boundary"),
            "the same with `--engine pushpull`": on_image("segment {} --out out --engine pushpull"),
            "`iriskit assess`": on_image("assess {}"),
            "`iriskit compare`": on_image("compare {0} {0}"),
            "`iriskit enroll`": on_image("enroll out/new.db ada {}"),
        },
    ),
    ("files of 640x480", *(f"{count:,}" for count in FILES)): (
        FILES,
        {
            "`segment_files`": lambda n: seconds(
                partial(list, iriskit.segment_files(folder(n))), 1
            ),
            "`iriskit segment`, a folder": on(folder, "segment {} --out out"),
            "the same again, with nothing to do": lambda n: command_seconds(
                f"segment {folder(n)} --model fast --out {results(n)}"
            ),
            "`iriskit enroll --people`": on(folder, "enroll out/new.db --people {}"),
            "`iriskit export coco`": on(results, "export coco {} --out out"),
            "`iriskit export osiris`": on(results, "export osiris {} --out out"),
            "`iriskit export unwrapped`": on(results, "export unwrapped {} --out out"),
        },
    ),
    ("frames of 640x480", *(f"{count:,}" for count in FRAMES)): (
        FRAMES,
        {
            "`track`": lambda n: seconds(partial(list, iriskit.track(video(n))), 1),
            "`iriskit segment`, a video": on(video, "segment {} --out out"),
            "the same with `--model default`": on(video, "segment {} --out out --model default"),
            "the same with an overlay video": on(video, "segment {} --out out --overlays"),
        },
    ),
    ("templates", *(f"{count:,}" for count in PEOPLE)): (
        PEOPLE,
        {
            "`distances`, to as many or to 100": crossed,
            "`Gallery.identify`": searching(lambda people, _: people.identify(template())),
            "`Gallery.verify`": searching(lambda people, name: people.verify(name, template())),
            "`Gallery.enroll`": searching(lambda people, name: people.enroll(name, template())),
            "`Gallery.remove`": searching(lambda people, name: people.remove(name)),
            "`Gallery.add`": filled(lambda new, n: new.add((str(k), template()) for k in range(n))),
            "`iriskit identify`": on_gallery("identify copy.db {image}"),
            "`iriskit gallery list`": on_gallery("gallery list copy.db"),
            "`iriskit gallery remove`": on_gallery("gallery remove copy.db 1"),
            "`iriskit gallery export`": on_gallery("gallery export copy.db out/all.jsonl"),
            "`iriskit gallery import`": on_gallery("gallery import out/new.db {count}.jsonl"),
        },
    ),
    ("labelled images", "2", "40", "200"): (
        (2, 40, 200),
        {
            "`iriskit render`": lambda n: command_seconds(f"render --count {n} --out out"),
            "`iriskit evaluate`": on(labelled, "evaluate {} --split all"),
            "`iriskit experiment`": on(labelled, "experiment {} --split all --out out"),
            "`iriskit labels vote`": on(twice, "labels vote {} --binary --out out"),
            "`iriskit labels align`": on(labelled, "labels align {}/eyelashes --out out"),
        },
    ),
}


def main(only=""):
    cv2.setNumThreads(1)
    yardstick, tables = Yardstick(), {}
    for header, (sizes, rows) in TABLES.items():
        for title, time in rows.items():
            if only in f"{header[0]} {title}":
                yardstick.sample()
                tables.setdefault(header, {})[title] = [time(size) for size in sizes]
                print(title, tables[header][title], file=sys.stderr)
    stored = seconds(lambda: (template().save("a.iris"), iriskit.Template.load("a.iris")), 99)
    print(f"The yardstick takes {1000 * yardstick.seconds:,.0f} ms.")
    print(f"Saving and loading a `Template` takes {1000 * stored:.1f} ms.")
    for header, rows in tables.items():
        sizes = TABLES[header][0]
        count = {FILES: FILES[1], FRAMES: FRAMES[1], tuple(IMAGES): 1}.get(tuple(sizes))
        columns = [*header, *["times the yardstick's speed"] * bool(count)]
        print(f"\n| {' | '.join(columns)} |\n| --- |{' ---: |' * (len(columns) - 1)}")
        for title, times in rows.items():
            cells = [f"{1000 * t:,.{int(t < 0.1)}f}" for t in times]
            cells += [f"{count * yardstick.seconds / times[1]:.1f}"] if count else []
            print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(*sys.argv[1:])
