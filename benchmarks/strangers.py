"""How often strangers match when both pictures share a fault, by default. Prints Markdown.

strangers.py CORPUS

It takes the first picture of each eye of `lamp` and `mmu2`, in `test` and `val`, and segments it
anew under each fault. It should still match the clean first picture, and the eye's second.
"""

import sys
from pathlib import Path

import faults
import numpy as np

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.io.image import read_grey
from iriskit.parallel.threads import map_in_threads
from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.encoding import encode_eye
from iriskit.recognition.threshold import FALSE_MATCH_RATE, match_threshold
from iriskit.segmentation.cache import cached_segmenter

ENCODERS = ("learnt-2", "learnt-1", "gabor-1")


def templates_of(grey):
    """By encoder. One that gives no template is left out."""
    found = {}
    if eye := cached_segmenter(threads=1).surest(grey):
        quality = iriskit.assess(grey, eye)
        for encoder in ENCODERS:
            try:
                found[encoder] = encode_eye(grey, eye, quality, encoder, "the picture")
            except iriskit.UnfitImage:
                continue
    return found


def false_matches(encoder, made, eyes):
    """Among pictures of different `eyes`."""
    kept = [number for number, templates in enumerate(made) if encoder in templates]
    templates = [made[number][encoder] for number in kept]
    owners = np.array(eyes)[kept]
    threshold = match_threshold(load_encoder(encoder), FALSE_MATCH_RATE)
    matches = iriskit.distances(templates, templates) <= threshold
    return np.count_nonzero(matches & (owners[:, None] != owners)) // 2


def found_share(encoder, made, clean):
    """A picture without a template counts as missed."""
    found = [
        encoder in one and encoder in other and iriskit.compare(one[encoder], other[encoder])
        for one, other in zip(made, clean, strict=True)
    ]
    return np.mean([bool(match) for match in found])


def under_faults(samples, kinds):
    shots = {}
    for sample in samples:
        if sample.set in ("lamp", "mmu2") and sample.split != "train":
            shots.setdefault((sample.set, sample.subject, sample.eye), []).append(sample.image)
    firsts = [read_grey(paths[0]) for paths in shots.values()]
    eyes = [iriskit.segment(grey) for grey in firsts]
    originals = [templates_of(grey) for grey in firsts]
    clean = [templates_of(read_grey(paths[1])) for paths in shots.values()]
    numbers = range(len(shots))
    print(f"{len(shots)} eyes, {len(shots) * (len(shots) - 1) // 2:,} pairs of strangers.\n")
    titles = [f"{what}, `{name}`" for what in ("strangers", "% found") for name in ENCODERS]
    print(f"| fault | {' | '.join(titles)} |\n| --- |{' ---: |' * len(titles)}")
    for title, fault in kinds.items():

        def spoilt(number, fault=fault):
            rng = np.random.default_rng(number)
            return templates_of(faults.with_fault(fault, firsts[number], eyes[number], rng))

        made = list(map_in_threads(spoilt, numbers))
        cells = [f"{false_matches(encoder, made, numbers):,}" for encoder in ENCODERS]
        cells += [
            " / ".join(f"{100 * found_share(encoder, made, own):.0f}" for own in (originals, clean))
            for encoder in ENCODERS
        ]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def in_colour(samples):
    own = [sample for sample in samples if sample.set == "ubiris"]
    made = list(map_in_threads(lambda sample: templates_of(read_grey(sample.image)), own))
    eyes = np.array([f"{sample.subject}/{sample.eye}" for sample in own])
    counts = ", ".join(f"{name} {false_matches(name, made, eyes)}" for name in ENCODERS)
    print(f"\n`ubiris`, of {np.sum(eyes[:, None] != eyes) // 2:,} pairs of strangers: {counts}.")


def main(corpus):
    samples = read_dataset(corpus, [])
    no_fault = {"none": lambda picture, eye, rng: picture}
    under_faults(samples, no_fault | faults.CALIBRATED | faults.IRIS_LIKE | faults.UNSEEN)
    in_colour(samples)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
