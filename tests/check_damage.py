"""Give the commands seeded, damaged files, under a cap on memory and time.

Each must end in a result or a message. `check_damage.py 10000` tries so many images, and a tenth as
many of each other kind of file.
"""

import faulthandler
import json
import random
import resource
import shutil
import struct
import sys
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path

import av
import cv2
import numpy as np
import pillow_heif
import tifffile
from PIL import ExifTags, Image
from typer.testing import CliRunner

import iriskit
from iriskit.cli import app
from iriskit.synthetic.render import render_eye

MEMORY = 4 << 30  # bytes, for this process
SECONDS = 60  # for one command
BATCH = 50  # files, for one command
NO_MATCH = 3  # an exit status, and no failure
HEADER_BYTES = 300  # at either end of a file, where half of the damage is done
STORED = Path(__file__).resolve().parent / "stored"
# Four bytes that a length or an offset should not hold: 0, the largest values, and 10,000.
WORDS = b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\0\0\x27\x10", b"\x10\x27\0\0"
# And what a field of text should not.
TEXTS = b"nan", b"1e999", b"-1", b"0", b"null", b"[]", b'"', b",", b"\n", b"9" * 30, b"../"
READERS = {  # a file, and the commands that read it
    "results/results.csv": "export coco results --out out;export iso results --out iso --cropped",
    "results/masks/eye-0000-0.png.png": "export unwrapped results --out out;"
    "export iso results --out iso --cropped",
    "results/.iriskit-progress": "segment eyes/images --out results",
    "eyes/index.csv": "evaluate eyes --split all",
    "a.iris": "identify people.db a.iris",
    "people.db": "identify people.db a.iris;gallery list people.db;gallery export people.db out",
    "people.jsonl": "gallery import out people.jsonl",
}


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 5))):
        at = place_of_damage(len(content), rng)
        length = rng.choice((1, 4, 64))
        # Each kind is how many bytes go, and what comes in their place.
        flipped_bit = 1, bytes([sum(content[at : at + 1]) ^ (1 << rng.randrange(8))])
        noise = length, rng.randbytes(length)
        bad_word = 4, rng.choice(WORDS)
        bad_text = rng.randrange(4), rng.choice(TEXTS)
        cut = rng.choice([len(content) - at, length]), b""
        removed, inserted = rng.choice([flipped_bit, noise, bad_word, bad_text, cut])
        content[at : at + removed] = inserted
    return bytes(content)


def place_of_damage(size, rng):
    in_header = rng.randrange(min(size, HEADER_BYTES) or 1)
    anywhere = rng.randrange(size or 1)
    return rng.choice((in_header, size - in_header, anywhere, anywhere))


def write_images(folder):
    folder.mkdir()
    grey = render_eye(3, size=(160, 120)).image
    picture = Image.fromarray(grey)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 2
    for suffix in ("png", "jpg", "bmp", "tif", "pgm", "webp", "jp2", "gif"):
        picture.save(folder / f"grey.{suffix}")
        picture.convert("RGB").save(folder / f"colour.{suffix}", exif=exif)
    picture.convert("CMYK").save(folder / "progressive.jpg", progressive=True)
    picture.convert("P").save(folder / "palette.png", transparency=0)
    picture.save(
        folder / "stack.tif", save_all=True, append_images=[picture], compression="tiff_lzw"
    )
    for suffix in ("png", "tif"):
        cv2.imwrite(str(folder / f"deep.{suffix}"), np.dstack([grey * np.uint16(16)] * 3))
    frames = np.stack([grey] * 4)
    tifffile.imwrite(folder / "imagej.tif", frames.reshape(2, 2, 120, 160), imagej=True)
    tifffile.imwrite(folder / "ome.tif", frames[:2], ome=True, compression="zlib", tile=(64, 64))
    for suffix in ("gif", "png"):
        second = Image.fromarray(np.roll(grey, 1))
        picture.save(folder / f"animated.{suffix}", save_all=True, append_images=[second])
    cv2.imwrite(str(folder / "double.tif"), grey / 255)
    pillow_heif.from_pillow(picture.convert("RGB")).save(folder / "a.heic", exif=exif.tobytes())


def write_iris_records(folder):
    folder.mkdir()
    grey = render_eye(3, size=(160, 120)).image
    iriskit.write_records(folder / "png.iso", [grey])
    iriskit.write_records(folder / "cropped.iso", [grey], cropped=True, image_format="jpeg2000")
    iriskit.write_records(folder / "two.iso2011", [(grey, "left"), (grey[:, ::-1], "right")])
    for name, code, data in ("raw", 2, grey), ("jpeg", 6, cv2.imencode(".jpg", grey)[1]):
        eye = struct.pack(">BHHBHHI", 1, 1, 1, 80, 0, 0, data.size) + data.tobytes()
        fields = 45 + len(eye), 0, 1, 45, 0, 0, code, 160, 120, 8, 0
        header = b"IIR\x00010\x00" + struct.pack(">IHBHHHHHHBB16x", *fields)  # edition 2005
        (folder / f"{name}.iir").write_bytes(header + eye)


def write_videos(folder):
    folder.mkdir()
    grey = render_eye(3, size=(160, 120)).image
    for name in ("h264.mp4", "h264.mkv", "h264.ts", "h264.h264", "mpeg4.avi", "vp9.webm"):
        with av.open(str(folder / name), "w", container_options={"fflags": "bitexact"}) as file:
            stream = file.add_stream(Path(name).stem, 25)
            stream.codec_context.height, stream.codec_context.width = grey.shape
            for shift in range(4):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(grey, shift), "gray")))
            file.mux(stream.encode())


def run(command):
    faulthandler.dump_traceback_later(SECONDS, exit=True, file=sys.__stderr__)
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    faulthandler.cancel_dump_traceback_later()
    assert result.exit_code in (0, NO_MATCH) or result.stderr.strip(), f"{command} gave no reason"
    return result


def check_media(kind, count):
    sources = sorted(Path(kind).iterdir())
    outcomes = Counter()
    for first in range(0, count, BATCH):
        Path("in").mkdir()
        for seed in range(first, min(first + BATCH, count)):
            source = sources[seed % len(sources)]
            Path(f"in/{seed}-{source.name}").write_bytes(
                damaged(source.read_bytes(), random.Random(seed))
            )
        rows = json.loads(run("segment in --out out --overlays --json").stdout)
        last = {row["file"]: row for row in rows}
        assert set(last) == set(map(str, Path("in").iterdir()))
        for row in last.values():
            assert row["status"] == "ok" or row["message"] or row["frame"] is not None, row
            outcomes[row["status"]] += 1
        shutil.rmtree("in")
        shutil.rmtree("out")
    return outcomes


def check_file(name, count):
    outcomes = Counter()
    for seed in range(count):
        with chdir(shutil.copytree("whole", "copy")):
            Path(name).write_bytes(damaged(Path(name).read_bytes(), random.Random(seed)))
            statuses = {run(command).exit_code for command in READERS[name].split(";")}
        outcomes["a result" if statuses <= {0, NO_MATCH} else "a message"] += 1
        shutil.rmtree("copy")
    return outcomes


def print_outcomes(check, name, count):
    print(f"{count} of {name}: {dict(check(name, count))}", flush=True)


def main(count):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    write_images(Path("images"))
    write_iris_records(Path("records"))
    write_videos(Path("videos"))
    Path("copy").mkdir()  # a journal knows its inputs by their whole paths
    with chdir("copy"):
        shutil.copy(STORED / "template-v1-learnt-1.iris", "a.iris")
        for command in (
            "render --out eyes --count 1 --width 160 --height 120",
            "segment eyes/images --out results",
            "enroll people.db ada a.iris",
            "gallery export people.db people.jsonl",
        ):
            assert run(command).exit_code == 0
    Path("copy").rename("whole")
    tenth = count // 10
    print_outcomes(check_media, "images", count)
    print_outcomes(check_media, "records", tenth)
    print_outcomes(check_media, "videos", tenth)
    for name in READERS:
        print_outcomes(check_file, name, tenth)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(int(sys.argv[1]))
