"""Train the boundary engine's detectors. It needs no torch."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from iriskit.datasets.sample import Labelled, Sample
from iriskit.errors import InvalidFile
from iriskit.evaluation.run import note_training
from iriskit.models.weights import DETECTORS
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.boundary.detector import NAMES, Detector, save_detectors
from iriskit.segmentation.segmenter import Segmenter
from iriskit.synthetic.clutter import clutter
from iriskit.synthetic.render import render_eye
from iriskit.training.boosting import Scene, train_detector
from iriskit.training.scenes import Truth, scenes_of, vary

VIEWS_A_SET = 300  # a larger set is sampled, and a smaller one's images are varied again
ROUNDS, DEPTH = (16, 48, 112), 3  # trees before and after each mining; the depth of each
_MADE = 0.08  # rendered eyes, and as many pictures of clutter, for each real image
_SURE = 0.75  # the least confidence of a network's guess that serves as a label


def train_boundary(samples: Sequence[Sample], out: Path, *, seed: int = 0) -> Iterator[str]:
    """Write `out/detectors.npz` from the `train` samples, yielding each detector's name when done.

    The bundled network supplies the outlines that the labels leave out.
    """
    if (out / DETECTORS).exists():
        raise InvalidFile(f"{out} holds finished detectors. Choose another folder.")
    rng, sets = np.random.default_rng(seed), dict[str, list[Sample]]()
    for sample in samples:
        if sample.split == "train":
            sets.setdefault(sample.set, []).append(sample)
    drawn = [
        members[number]
        for members in sets.values()
        for number in np.resize(rng.permutation(len(members)), VIEWS_A_SET)
    ]
    network = Segmenter(threads=1)

    def prepare(job: tuple[int, Sample | str]) -> dict[str, Scene]:
        rng, source = np.random.default_rng([seed, job[0]]), job[1]
        if isinstance(source, Sample):
            labelled = source.load()
            guesses = [eye for eye in network.all(labelled.image) if eye.confidence > _SURE]
        elif source == "rendered":
            eye = render_eye(int(rng.integers(2**20, 2**40)), size=(480, 360), difficulty=0.6)
            labelled, guesses = Labelled(eye.image, eye.masks, eye.pupil, eye.limbus), []
        else:
            return scenes_of(rng, vary(rng, clutter(rng, (216, 288))), None)
        truth = Truth.of(labelled, guesses[0] if guesses else None)
        return (
            scenes_of(rng, vary(rng, labelled.image), truth) if truth and len(guesses) < 2 else {}
        )

    made: list[Sample | str] = ["rendered", "clutter"] * round(_MADE * len(drawn))
    prepared = list(map_in_threads(prepare, enumerate(drawn + made)))
    scenes = {name: [each[name] for each in prepared if name in each] for name in NAMES}
    if not any(prepared[: len(drawn)]):
        raise InvalidFile("No training image has both ellipses, or an eye that the network finds.")

    def boost(name: str) -> Detector:
        rng = np.random.default_rng([seed, NAMES.index(name), 0])
        return train_detector(scenes[name], rng, ROUNDS, DEPTH)

    detectors = {}
    for name, detector in zip(NAMES, map_in_threads(boost, NAMES), strict=True):
        detectors[name] = detector
        yield name
    note_training(out, dict.fromkeys(drawn))
    save_detectors(out / DETECTORS, detectors)
