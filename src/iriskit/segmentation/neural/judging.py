"""Decide from the looks at a candidate whether it is an eye, and of which side.

Values are by trial.
"""

import math
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from iriskit.eye import Eye, Side
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.segmentation import thresholds
from iriskit.segmentation.neural import zoom
from iriskit.segmentation.neural.confidence import expected_iou
from iriskit.segmentation.neural.glimpses import Glimpse, glimpse_near
from iriskit.segmentation.neural.network import Network
from iriskit.segmentation.pupil_edge import pupil_edge_shows

_SIDE_LOGIT = 0.7  # a probability of two thirds, under which no side is given
_MIN_RADIUS = 2.8  # pixels of the image; enlarged further, any dark speck passes for an iris
# For a network without sightings, in pixels of the image.
_MIN_DISC_RADIUS = 6
_MIN_DOUBTFUL_RADIUS = 14  # many a small thing looks somewhat like an eye
_MIRRORED_ZOOM = 0.6  # of the view that checks a doubtful eye, relative to a close view


class Verdict(NamedTuple):
    """There is an eye, in the state that the last look saw."""

    probability: float
    side: Side | None


def judge_sightings(
    network: Network,
    grey: Grey,
    candidate: Glimpse | None,
    looks: list[zoom.Look],
    *,
    is_expected: bool,
) -> Verdict | None:
    """The `candidate` from the search counts as much as all the looks; a tracked eye has none.

    An expected eye needs less proof: one was there a frame ago, or its twin points to it.
    """
    last = looks[-1]
    if last.place.radius < _MIN_RADIUS or _is_blank_disc(last):
        return None
    is_shut = last.glimpse.is_shut
    seen = [look.glimpse for look in looks]

    def evidence() -> float:
        logit = fmean(glimpse.shut if is_shut else glimpse.open for glimpse in seen)
        return (logit + candidate.logit) / 2 if candidate else logit

    least = thresholds.NEURAL_SHUT_LOGIT if is_shut else thresholds.NEURAL_OPEN_LOGIT
    if is_expected:
        least = thresholds.NEURAL_EXPECTED_LOGIT
    elif abs(evidence() - least) < thresholds.NEURAL_DOUBT:
        # A doubtful eye must also show in a mirror, as few other things do.
        view = zoom.far_view(network.info, last.place).mirrored()
        again = glimpse_near(network.predict(grey, view), last.place)
        if again is None:
            return None
        seen.append(replace(again, left=-again.left))
    if evidence() < least:
        return None
    side = _side([candidate, *seen] if candidate else seen)
    return Verdict(1 / (1 + math.exp(-evidence())), side)


def _is_blank_disc(look: zoom.Look) -> bool:
    """Smooth skin under lashes passes for an iris without a pupil, but only weakly."""
    glimpse = look.glimpse
    is_large = look.place.radius >= zoom.SMALL_RADIUS
    is_weak = glimpse.open < thresholds.NEURAL_WITHOUT_PUPIL_LOGIT
    return is_large and is_weak and not glimpse.is_shut and glimpse.pupil_shows < 0


def _side(seen: list[Glimpse]) -> Side | None:
    left = fmean(glimpse.left for glimpse in seen)
    if abs(left) < _SIDE_LOGIT:
        return None
    return "left" if left > 0 else "right"


def judge_discs(network: Network, grey: Grey, eye: Eye) -> Eye | None:
    """For a network without sightings, which gives both discs whatever it sees."""
    assert eye.pupil is not None
    if not _keeps_its_confidence(network, grey, eye):
        return None
    if pupil_edge_shows(grey, eye.pupil, eye.limbus, eye.upper_lid, eye.lower_lid):
        return eye
    return replace(eye, pupil=None, masks=eye.masks.without_pupil())


def _keeps_its_confidence(network: Network, grey: Grey, eye: Eye) -> bool:
    """A doubtful eye must also show mirrored and from further off."""
    radius = eye.place.radius
    if eye.confidence >= thresholds.NEURAL_SURE_CONFIDENCE:
        return radius >= _MIN_DISC_RADIUS
    if eye.confidence < thresholds.NEURAL_MIN_CONFIDENCE or radius < _MIN_DOUBTFUL_RADIUS:
        return False
    scale = _MIRRORED_ZOOM * network.info.iris_radius / radius
    view = View.on(eye.place.centre, scale, network.info.input_shape).mirrored()
    confidence = expected_iou(network.predict(grey, view), eye.pupil, eye.limbus)
    return confidence >= thresholds.NEURAL_MIRRORED_MIN_CONFIDENCE
