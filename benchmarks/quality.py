"""Which real pictures the quality gate refuses, as they are and spoilt. Prints Markdown.

Every spoilt picture is segmented anew. Lengths are in % of the iris's radius.
"""

import argparse
import time
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean, median

import cv2
import numpy as np
from markdown_table import print_header, print_row

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.io.image import read_grey
from iriskit.measurements.quality import measure
from iriskit.recognition.fitness import faults_of

SETS = ["lamp", "mmu2", "interval", "iitd", "mmu1"]
OLD_ENCODERS = ["learnt-1", "gabor-1"]  # whose templates may come without their faults
MATES = 4  # other pictures of an eye that a picture is compared with


@dataclass
class Scene:
    """What a change to a picture may use."""

    eye: iriskit.Eye
    rng: np.random.Generator

    def pixels(self, length):
        return length * self.eye.limbus.radius / 100


def to_bytes(image):
    return np.clip(image, 0, 255).round().astype(np.uint8)


def blur(image, scene, sigma):
    return cv2.GaussianBlur(image, (0, 0), scene.pixels(sigma))


def motion(image, scene, length):
    side = round(scene.pixels(length)) | 1
    line = np.zeros((side, side), np.float32)
    line[side // 2] = 1
    turn = cv2.getRotationMatrix2D((side // 2, side // 2), scene.rng.uniform(0, 180), 1)
    kernel = cv2.warpAffine(line, turn, line.shape)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def enlarged(image, scene, radius, interpolation):
    """From a picture whose iris has this radius in pixels."""
    scale = radius / scene.eye.limbus.radius
    tiny = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(tiny, image.shape[::-1], interpolation=interpolation)


def blank(image, scene):
    iris = scene.eye.masks.iris
    return np.where(iris, np.median(image[iris]), image)


def noise(image, scene, sigma):
    return image + sigma * scene.rng.standard_normal(image.shape, np.float32)


def grain(image, scene, sigma):
    """Noise that neighbouring pixels share."""
    grains = blur(scene.rng.standard_normal(image.shape, np.float32), scene, 1)
    return image + sigma * grains / grains.std()


def demosaiced(image, scene, sigma):
    return cv2.cvtColor(to_bytes(noise(image, scene, sigma)), cv2.COLOR_BayerBG2GRAY)


def jpeg(image, scene):
    _, content = cv2.imencode(".jpg", to_bytes(image), [cv2.IMWRITE_JPEG_QUALITY, 40])
    return cv2.imdecode(content, cv2.IMREAD_GRAYSCALE)


def stripes(image, scene, period, angle):
    """Of 6 grey levels, with a period in pixels."""
    y, x = np.indices(image.shape, np.float32)
    phase = (x * np.cos(angle) + y * np.sin(angle)) / period + scene.rng.random()
    return image + 6 * np.sin(2 * np.pi * phase)


def ring_light(image, scene):
    lamps = np.zeros_like(image)
    for angle in np.arange(16) * np.pi / 8:
        place = scene.eye.limbus.centre + scene.pixels(65) * np.array(
            [np.cos(angle), np.sin(angle)]
        )
        cv2.circle(
            lamps, place.round().astype(int).tolist(), round(scene.pixels(4)), 80, cv2.FILLED
        )
    return image + blur(lamps, scene, 1.5)


banding = partial(stripes, period=12, angle=np.pi / 2)
moire = partial(stripes, period=10, angle=0.5)
blur_4 = partial(blur, sigma=4)
blur_7 = partial(blur, sigma=7)
noise_5 = partial(noise, sigma=5)
noise_15 = partial(noise, sigma=15)
grain_8 = partial(grain, sigma=8)
demosaiced_15 = partial(demosaiced, sigma=15)

TO_PASS = {
    "unchanged": [],
    "noise 5": [noise_5],
    "noise 15": [noise_15],
    "grain 8": [grain_8],
    "demosaiced noise 15": [demosaiced_15],
    "noise 15, JPEG": [noise_15, jpeg],
    "banding": [banding],
    "moiré": [moire],
    "ring light": [ring_light],
}
TO_REFUSE = {
    "blur 4": [blur_4],
    "blur 4, noise 15": [blur_4, noise_15],
    "blur 4, grain 8": [blur_4, grain_8],
    "blur 4, demosaiced noise 15": [blur_4, demosaiced_15],
    "blur 4, noise 15, JPEG": [blur_4, noise_15, jpeg],
    "blur 4, noise 5, banding": [blur_4, noise_5, banding],
    "blur 7": [blur_7],
    "blur 7, noise 5": [blur_7, noise_5],
    "blur 7, moiré": [blur_7, moire],
    "blur 12, noise 15": [partial(blur, sigma=12), noise_15],
    "motion 25, noise 5": [partial(motion, length=25), noise_5],
    "motion 40, noise 15": [partial(motion, length=40), noise_15],
    "radius 12, enlarged, noise 5": [
        partial(enlarged, radius=12, interpolation=cv2.INTER_CUBIC),
        noise_5,
    ],
    "radius 12, enlarged as blocks": [
        partial(enlarged, radius=12, interpolation=cv2.INTER_NEAREST)
    ],
    "blank iris": [blank],
    "blank iris, noise 5": [blank, noise_5],
    "blank iris, demosaiced noise 15": [blank, demosaiced_15],
    "blank iris, grain 8": [blank, grain_8],
    "blank iris, noise 5, banding": [blank, noise_5, banding],
}


def spoil(grey, steps, scene):
    for step in steps:
        grey = step(np.float32(grey), scene)
    return to_bytes(grey)


def template_or_none(grey, eye, **options):
    try:
        return iriskit.encode(grey, eye, **options)
    except iriskit.UnfitImage:
        return None


def bits_are_refused(grey, eye, encoder):
    template = template_or_none(grey, eye, encoder=encoder)
    return template is None or bool(faults_of(replace(template, faults=None)))


class Corpus:
    def __init__(self, folder, split):
        self.segmenter = iriskit.Segmenter(threads=1)
        self.samples = [s for s in read_dataset(folder, []) if s.split == split and s.set in SETS]
        self.template = cache(self._template)

    def spread(self, name, count):
        """About so many of a set's samples."""
        members = [sample for sample in self.samples if sample.set == name]
        return members[:: max(1, len(members) // count)]

    def eyes(self, samples):
        for sample in samples:
            grey = read_grey(sample.image)
            if eye := self.segmenter.surest(grey):
                yield sample, grey, eye

    def matches(self, sample, grey, eye):
        """Whether a picture matches each of some others of its sample's eye."""
        probe = template_or_none(grey, eye)
        mates = [
            other.image
            for other in self.samples
            if other.set == sample.set
            and other.subject == sample.subject
            and other.eye == sample.eye
            and other is not sample
        ]
        templates = filter(None, map(self.template, mates[:MATES]))
        return [bool(probe and iriskit.compare(probe, mate)) for mate in templates]

    def _template(self, path):
        grey = read_grey(path)
        eye = self.segmenter.surest(grey)
        return eye and template_or_none(grey, eye)


def share(outcomes):
    return f"{fmean(outcomes):.1%}" if outcomes else ""


def print_clean(corpus, count):
    by_bits = [f"refused by `{encoder}` bits" for encoder in OLD_ENCODERS]
    print_header("set", "pictures", "refused", "of which match", *by_bits, "ms")
    for name in SETS:
        refused = []
        matches = []
        bits_refused = {encoder: [] for encoder in OLD_ENCODERS}
        seconds = []
        for sample, grey, eye in corpus.eyes(corpus.spread(name, count)):
            for encoder, outcomes in bits_refused.items():
                outcomes.append(bits_are_refused(grey, eye, encoder))
            start = time.thread_time()  # after encoding, which has drawn the mask that both use
            quality = measure(grey, eye)
            seconds.append(time.thread_time() - start)
            refused.append(bool(quality.faults))
            if quality.faults:
                matches += corpus.matches(sample, grey, eye)
        if refused:
            counts = [sum(outcomes) for outcomes in bits_refused.values()]
            milliseconds = f"{1000 * median(seconds):.1f}"
            print_row(name, len(refused), sum(refused), share(matches), *counts, milliseconds)


def print_spoilt(corpus, count, title, kinds):
    """Pictures in which no eye is found cannot be enrolled, and are left out."""
    originals = [found for name in SETS for found in corpus.eyes(corpus.spread(name, count))]
    scores = [measure(grey, eye).score for _, grey, eye in originals]
    by_bits = [f"refused by `{encoder}` bits" for encoder in OLD_ENCODERS]
    print_header(title, "pictures", "refused", "outrank the original", "match", *by_bits)
    for kind, steps in kinds.items():
        rng = np.random.default_rng(0)
        refused = []
        outranks = []
        matches = []
        bits_refused = {encoder: [] for encoder in OLD_ENCODERS}
        for (sample, original, original_eye), score in zip(originals, scores, strict=True):
            grey = spoil(original, steps, Scene(original_eye, rng))
            if not (eye := corpus.segmenter.surest(grey)):
                continue
            quality = measure(grey, eye)
            refused.append(bool(quality.faults))
            outranks.append(quality.score > score)
            matches += corpus.matches(sample, grey, eye)
            for encoder, outcomes in bits_refused.items():
                outcomes.append(bits_are_refused(grey, eye, encoder))
        counts = [sum(outcomes) for outcomes in bits_refused.values()]
        print_row(kind, len(refused), sum(refused), sum(outranks), share(matches), *counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("split", nargs="?", default="test")
    parser.add_argument("--clean", type=int, default=2000, help="pictures of each set")
    parser.add_argument("--spoilt", type=int, default=40, help="pictures of each set to spoil")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    corpus = Corpus(options.corpus, options.split)
    print_clean(corpus, options.clean)
    print()
    print_spoilt(corpus, options.spoilt, "to pass", TO_PASS)
    print()
    print_spoilt(corpus, options.spoilt, "to refuse", TO_REFUSE)


if __name__ == "__main__":
    main()
