"""Encode a data set, compare all pairs, and sum up the errors."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from iriskit.datasets.sample import Sample
from iriskit.errors import InvalidFile, UnfitImage
from iriskit.evaluation.metrics.recognition import decidability, equal_error_rate, fnmr_at
from iriskit.geometry.shapes import Floats
from iriskit.io.atomic import replacing
from iriskit.measurements.quality import measure
from iriskit.parallel.threads import map_in_threads
from iriskit.recognition.encoder import Encoder
from iriskit.recognition.encoding import encode_eye
from iriskit.recognition.matching import distances
from iriskit.recognition.template import Template
from iriskit.recognition.threshold import FALSE_MATCH_RATE, match_threshold
from iriskit.segmentation.segmenter import Segmenter
from iriskit.visualization import plots

MOST_IMAGES = 10_000  # in one set; all its pairs are held in memory
TITLES = {
    "images": ("images", "d"),
    "failure_to_enrol": ("failure to enrol", ".2%"),
    "genuine_pairs": ("genuine pairs", ",d"),
    "impostor_pairs": ("impostor pairs", ",d"),
    "eer": ("EER", ".2%"),
    "fnmr_1e-3": ("FNMR at FMR 1e-3", ".2%"),
    "fnmr_1e-4": ("FNMR at FMR 1e-4", ".2%"),
    "d_prime": ("d'", ".2f"),
    "default_fnmr": ("FNMR by default", ".2%"),
    "default_false_matches": ("false matches by default", "d"),
    "best_fnmr": ("FNMR by default, less the worst tenth", ".2%"),
    "rank_1": ("rank 1", ".2%"),
    "searches_found": ("searches: found", ".2%"),
    "searches_wrong": ("searches: wrong names", "d"),
}
REPORT = ("recognition.json", "det.png", "cmc.png", "distances.png")
_RANKS = 10


@dataclass(frozen=True)
class Encoded:
    sample: Sample
    template: Template | None
    quality: float


def encode_all(
    segmenter: Segmenter, samples: Iterable[Sample], encoder: Encoder, *, lashes: bool = True
) -> Iterator[Encoded]:
    """Each sample's template, on every core. Without `lashes`, they and glints are left in it."""

    def run(sample: Sample) -> Encoded:
        grey = sample.read_image()
        if (eye := segmenter.surest(grey)) is None:
            return Encoded(sample, None, 0)
        mask = eye.masks.usable if lashes else eye.masks.iris
        try:
            template = encode_eye(grey, eye, encoder.name, str(sample.image), mask)
        except UnfitImage:
            return Encoded(sample, None, 0)
        return Encoded(sample, template, measure(grey, eye).score)

    return map_in_threads(run, samples)


def require_pairs(name: str, samples: Sequence[Sample]) -> None:
    eyes = {(sample.subject, sample.eye) for sample in samples}
    if not 1 < len(eyes) < len(samples):
        raise InvalidFile(f"The set {name} needs two eyes or more, one of them in two images.")
    if len(samples) > MOST_IMAGES:
        raise InvalidFile(f"The set {name} has {len(samples)} images; the limit is {MOST_IMAGES}.")


class Comparisons:
    """Every pair of one set's images. An image without a template matches nothing."""

    def __init__(self, images: Sequence[Encoded], encoder: Encoder) -> None:
        self._images, self._encoder = images, encoder
        numbers: dict[tuple[str, str], int] = {}
        self._eyes = np.array(
            [numbers.setdefault((i.sample.subject, i.sample.eye), len(numbers)) for i in images]
        )
        made = [number for number, image in enumerate(images) if image.template]
        templates = [image.template for image in images if image.template]
        self._table = np.ones((len(images),) * 2, np.float32)
        self._table[np.ix_(made, made)] = distances(templates, templates)
        self.genuine, self.impostor = self._pairs(np.arange(len(images)))
        self._firsts = np.unique(self._eyes, return_index=True)[1]
        self._later = np.setdiff1d(np.arange(len(images)), self._firsts)

    def summary(self) -> dict[str, float]:
        genuine, impostor = self.genuine, self.impostor
        threshold = partial(match_threshold, self._encoder)
        limit = threshold(FALSE_MATCH_RATE)
        order = np.argsort([image.quality for image in self._images], kind="stable")
        best, _ = self._pairs(order[len(order) // 10 :])
        # The first image of every second eye is enrolled, and each other image is searched for.
        enrolled = self._firsts[::2]
        probes = np.setdiff1d(np.arange(len(self._eyes)), enrolled)
        named = self._table[np.ix_(probes, enrolled)] <= threshold(FALSE_MATCH_RATE / len(enrolled))
        right = self._eyes[probes, None] == self._eyes[enrolled]
        at_1e3, at_1e4 = fnmr_at(genuine, impostor, np.array([1e-3, 1e-4])).tolist()
        return {
            "images": len(self._images),
            "failure_to_enrol": float(np.mean([not image.template for image in self._images])),
            "genuine_pairs": len(genuine),
            "impostor_pairs": len(impostor),
            "eer": equal_error_rate(genuine, impostor),
            "fnmr_1e-3": at_1e3,
            "fnmr_1e-4": at_1e4,
            "d_prime": decidability(genuine, impostor),
            "default_fnmr": float(np.mean(genuine > limit)),
            "default_false_matches": int(np.sum(impostor <= limit)),
            **({"best_fnmr": float(np.mean(best > limit))} if len(best) else {}),
            "rank_1": self.cumulative_matches()[0],
            **({"searches_found": float(named[right].mean())} if right.any() else {}),
            "searches_wrong": int(named[~right].sum()),
        }

    def cumulative_matches(self) -> list[float]:
        """With each eye's first image enrolled, how often the right one is within each rank."""
        found = self._table[np.ix_(self._later, self._firsts)]
        right = found[np.arange(len(found)), self._eyes[self._later]]
        ranks = np.where(right < 1, (found <= right[:, None]).sum(axis=1), np.inf)
        return [float(np.mean(ranks <= rank)) for rank in range(1, _RANKS + 1)]

    def _pairs(self, chosen: np.ndarray) -> tuple[Floats, Floats]:
        table, eyes = self._table[np.ix_(chosen, chosen)], self._eyes[chosen]
        once, same = np.tri(len(chosen), k=-1, dtype=bool), eyes[:, None] == eyes
        return table[once & same], table[once & ~same]


def write_report(out: Path, sets: dict[str, Comparisons]) -> None:
    """Write the summary, the DET and CMC curves, and histograms of the distances."""
    with replacing(out / REPORT[0]) as draft:
        draft.write_text(json.dumps({n: one.summary() for n, one in sets.items()}, indent=2) + "\n")
    rates, edges = np.geomspace(1e-5, 1, 60), np.linspace(0, 0.55, 111)
    det = {
        n: (rates.tolist(), fnmr_at(c.genuine, c.impostor, rates).tolist()) for n, c in sets.items()
    }
    plots.lines(out / REPORT[1], {"DET": det}, xlabel="FMR", ylabel="FNMR", xscale="log")
    cmc = {n: (range(1, _RANKS + 1), one.cumulative_matches()) for n, one in sets.items()}
    plots.lines(out / REPORT[2], {"CMC": cmc}, xlabel="rank", ylabel="share of searches")
    middles = ((edges[1:] + edges[:-1]) / 2).tolist()
    histograms = {
        name: {
            kind: (
                middles,
                (np.histogram(found.clip(max=edges[-1]), edges)[0] / len(found)).tolist(),
            )
            for kind, found in (("genuine", one.genuine), ("impostor", one.impostor))
        }
        for name, one in sets.items()
    }
    plots.lines(out / REPORT[3], histograms, xlabel="distance", ylabel="share of pairs")
