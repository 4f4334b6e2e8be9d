"""Pixel measures: counts first, then the ratios made of them."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from iriskit.geometry.shapes import Mask


def _share(part: int, whole: int, *, empty: float) -> float:
    return part / whole if whole else empty


@dataclass(frozen=True)
class Counts:
    """How the pixels of a mask stand against its label."""

    hits: int  # true positives
    extra: int  # false positives
    missed: int  # false negatives
    total: int

    @classmethod
    def of(cls, found: Mask, truth: Mask) -> Self:
        hits = int(np.count_nonzero(found & truth))
        extra = int(np.count_nonzero(found)) - hits
        missed = int(np.count_nonzero(truth)) - hits
        return cls(hits, extra, missed, truth.size)

    @property
    def iou(self) -> float:
        """1 where both are empty."""
        return _share(self.hits, self.hits + self.extra + self.missed, empty=1)

    @property
    def precision(self) -> float:
        return _share(self.hits, self.hits + self.extra, empty=float(not self.missed))

    @property
    def recall(self) -> float:
        return _share(self.hits, self.hits + self.missed, empty=float(not self.extra))

    @property
    def e1(self) -> float:
        """The share of all pixels that are wrong (NICE.I)."""
        return (self.extra + self.missed) / self.total

    @property
    def e2(self) -> float:
        """The mean of the false positive and the false negative rate (NICE.I)."""
        positives = self.hits + self.missed
        negatives = self.total - positives
        false_positive_rate = _share(self.extra, negatives, empty=0)
        false_negative_rate = _share(self.missed, positives, empty=0)
        return (false_positive_rate + false_negative_rate) / 2


def class_scores(found: list[Mask], truth: list[Mask]) -> dict[str, float]:
    """Accuracy, and precision, recall and IoU averaged over the classes (Lazarski et al.).

    Each list holds exclusive classes. All other pixels form one more class, the background.
    """
    pairs = zip(_with_background(found), _with_background(truth), strict=True)
    counts = [Counts.of(found_mask, true_mask) for found_mask, true_mask in pairs]
    return {
        "accuracy": sum(count.hits for count in counts) / counts[0].total,
        "precision": sum(count.precision for count in counts) / len(counts),
        "recall": sum(count.recall for count in counts) / len(counts),
        "miou": sum(count.iou for count in counts) / len(counts),
    }


def _with_background(classes: list[Mask]) -> list[Mask]:
    return [*classes, ~np.logical_or.reduce(classes)]


def convexity_rate(region: Mask) -> float:
    """ICRate: a region's pixels over the pixels of its convex hull; 0 for an empty region."""
    outlines, _ = cv2.findContours(
        region.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if not outlines:
        return 0.0
    hull = cv2.convexHull(np.concatenate(outlines))[:, 0]
    sides = hull - np.roll(hull, 1, axis=0)
    pixels_on_edge = np.gcd(sides[:, 0], sides[:, 1]).sum()
    # Pick's theorem counts the hull's pixels exactly; drawing it would add some along its sides.
    pixels_in_hull = cv2.contourArea(hull) + pixels_on_edge / 2 + 1
    return float(np.count_nonzero(region) / pixels_in_hull)
