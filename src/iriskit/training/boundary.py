"""Train the boundary engine's detectors. It needs no torch."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from iriskit.datasets.sample import Labelled, Sample
from iriskit.errors import InvalidFile
from iriskit.evaluation.run import note_training
from iriskit.eye import Eye
from iriskit.models.weights import DETECTORS
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.boundary.detector import NAMES, Detector, save_detectors
from iriskit.segmentation.segmenter import Segmenter
from iriskit.synthetic.clutter import clutter
from iriskit.synthetic.render import render_eye
from iriskit.training.boosting import Scene, train_detector
from iriskit.training.scenes import Truth, scenes_of
from iriskit.training.selection import by_set

_Source: TypeAlias = Sample | Literal["rendered", "clutter"]

# These values were chosen by trial.
VIEWS_A_SET = 300  # a larger set is sampled, and a smaller one's images are varied again
ROUNDS = (16, 48, 112)  # trees before and after each mining of hard negatives
DEPTH = 3  # levels of splits in a tree
_MADE_SHARE = 0.08  # rendered eyes, and as many pictures of clutter, for each real image
_LEAST_CONFIDENCE = 0.75  # of a network's guess that serves as a label


def train_boundary(samples: Sequence[Sample], out: Path, *, seed: int = 0) -> Iterator[str]:
    """Write `out/detectors.npz` from the `train` samples, yielding each detector's name when done.

    The bundled network supplies the outlines that the labels leave out.
    """
    if (out / DETECTORS).exists():
        raise InvalidFile(f"{out} holds finished detectors. Choose another folder.")
    drawn = _draw_samples(samples, np.random.default_rng(seed))
    sources: list[_Source] = list(drawn)
    for _ in range(round(_MADE_SHARE * len(drawn))):
        sources.extend(("rendered", "clutter"))
    network = Segmenter(threads=1)

    def prepare(number: int) -> dict[str, Scene]:
        return _scenes_from(sources[number], np.random.default_rng([seed, number]), network)

    prepared = list(map_in_threads(prepare, range(len(sources))))
    if not any(prepared[: len(drawn)]):
        raise InvalidFile("No training image has both ellipses, or an eye that the network finds.")

    def boost(name: str) -> Detector:
        rng = np.random.default_rng([seed, NAMES.index(name), 0])
        scenes = [by_detector[name] for by_detector in prepared if name in by_detector]
        return train_detector(scenes, rng, ROUNDS, DEPTH)

    detectors = {}
    for name, detector in zip(NAMES, map_in_threads(boost, NAMES), strict=True):
        detectors[name] = detector
        yield name
    note_training(out, dict.fromkeys(drawn))
    save_detectors(out / DETECTORS, detectors)


def _draw_samples(samples: Sequence[Sample], rng: np.random.Generator) -> list[Sample]:
    """Equally many `train` samples of each set. A small set's come up several times."""
    training = [sample for sample in samples if sample.split == "train"]
    drawn = []
    for members in by_set(training).values():
        for number in np.resize(rng.permutation(len(members)), VIEWS_A_SET):
            drawn.append(members[number])
    return drawn


def _scenes_from(source: _Source, rng: np.random.Generator, network: Segmenter) -> dict[str, Scene]:
    """A scene for each detector, or none where the outlines are not known."""
    if source == "clutter":
        return scenes_of(rng, clutter(rng, (216, 288)), None)
    guesses: list[Eye] = []
    if isinstance(source, Sample):
        labelled = source.load()
        guesses = [eye for eye in network.all(labelled.image) if eye.confidence > _LEAST_CONFIDENCE]
    else:
        rendering = render_eye(int(rng.integers(2**20, 2**40)), size=(480, 360), difficulty=0.6)
        labelled = Labelled(rendering.image, rendering.masks, rendering.pupil, rendering.limbus)
    if len(guesses) > 1:  # the second eye's boundaries would be taught as negatives
        return {}
    truth = Truth.of(labelled, guesses[0] if guesses else None)
    return scenes_of(rng, labelled.image, truth) if truth else {}
