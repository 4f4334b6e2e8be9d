"""From a data set's samples to the comparisons of each of its sets."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from iriskit.datasets.sample import Sample
from iriskit.errors import UnfitImage
from iriskit.evaluation.recognition import refusals
from iriskit.evaluation.recognition.comparisons import NO_MATCH, Comparisons, Images
from iriskit.measurements.quality import measure
from iriskit.parallel.threads import map_in_threads
from iriskit.recognition.encoder import Encoder
from iriskit.recognition.encoding import encode_eye
from iriskit.recognition.matching import distances
from iriskit.recognition.template import Template
from iriskit.segmentation.segmenter import Segmenter


class Encoded(NamedTuple):
    """What became of one image."""

    template: Template | None = None
    quality: float = 0  # `Quality.score`
    passes_gate: bool = False  # whether it could be enrolled


# Passes the images on as they come. It is given their number and a description too.
Progress: TypeAlias = Callable[[Iterable[Encoded], int, str], Iterable[Encoded]]


def compare_sets(
    samples: Iterable[Sample],
    segmenter: Segmenter,
    encoder: Encoder,
    progress: Progress,
    *,
    lash_mask: bool = True,
) -> dict[str, Comparisons]:
    """Each set's comparisons. Without `lash_mask`, lashes and glints stay in the templates."""
    sets: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        sets[sample.set].append(sample)
    for name, members in sets.items():
        refusals.require_pairs(name, members)
        refusals.require_all_sides_or_none(members)
    encode = partial(_encode, segmenter=segmenter, encoder=encoder, lash_mask=lash_mask)
    compared = {}
    for name, members in sets.items():
        encoded = list(progress(map_in_threads(encode, members), len(members), "Encoding"))
        compared[name] = compare_all(members, encoded, encoder)
        refusals.require_one_eye_to_a_subject(name, members, compared[name])
    return compared


def _encode(sample: Sample, segmenter: Segmenter, encoder: Encoder, lash_mask: bool) -> Encoded:
    grey = sample.read_image()
    eye = segmenter.surest(grey)
    if eye is None:
        return Encoded()
    mask = eye.masks.usable if lash_mask else eye.masks.iris
    quality = measure(grey, eye)
    try:
        template = encode_eye(grey, eye, quality, encoder.name, str(sample.image), mask)
    except UnfitImage:
        return Encoded()
    return Encoded(template, quality.score, passes_gate=not quality.faults)


def compare_all(
    samples: Sequence[Sample], encoded: Sequence[Encoded], encoder: Encoder
) -> Comparisons:
    """The distances between all images of one set."""
    images = Images(
        eye=_numbered([(sample.subject, sample.eye) for sample in samples]),
        person=_numbered([sample.subject for sample in samples]),
        has_template=np.array([image.template is not None for image in encoded]),
        quality=np.array([image.quality for image in encoded]),
        passes_gate=np.array([image.passes_gate for image in encoded]),
    )
    templates = [image.template for image in encoded if image.template]
    table = np.full((len(samples), len(samples)), NO_MATCH, np.float32)
    table[np.ix_(images.has_template, images.has_template)] = distances(templates, templates)
    return Comparisons(images, table, encoder)


def _numbered(names: Sequence[object]) -> np.ndarray:
    """A number for each name, in the order in which the names first appear."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return np.array([numbers[name] for name in names])
