"""Fit an `EyeModel` to the ellipses of a recording, and judge whether it holds.

A turning eye's pupil grows more oval the further it moves from the centre of rotation. That gives
the centre and the scale. The limbus's size, or the focal length, gives the camera's distance.

The samples are cut into spells, each with a centre and a scale of its own, which are tied to their
neighbours' unless the ellipses clearly say that the camera has slipped. The fit is robust least
squares (Cauchy's loss) with priors, by damped Gauss-Newton steps.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Floats
from iriskit.tracking import cornea
from iriskit.tracking.eye_model import Complexes, EyeModel, Values, predict

# Standard deviations. Those without a unit are of logarithms, and so about shares.
_OVALNESS_NOISE = 0.02  # of a measured pupil, by trial on real recordings
_LIMBUS_NOISE = 0.03  # of a measured limbus's long axis, likewise
_LIMBUS_SPREAD = 0.05  # between people, of the limbus's size over the eye's
_OWN_OVALNESS_SPREAD = 0.03  # between people, of the pupil as seen from straight ahead
_FORESHORTENING_SPREAD = 0.07  # between corneas, and between ways to measure an ellipse
_FOCAL_SPREAD = 0.9  # between cameras
_KNOWN_FOCAL_SPREAD = 1e-3
_FOCAL_SPREAD_WITHOUT_LIMBUS = 0.1  # pupils hardly tell of it, so it would wander with any slip
_USUAL_FOCAL_LENGTH = 1.3  # diagonals of the picture; a headset's is about 1
_CREEP_MM = 0.04  # of the centre from one spell to the next; a slip is an outlier from this
_SCALE_CREEP = 0.004

_SPELL = 16  # samples
_OUTLIER = 2.0  # standard deviations at which a residual has half its weight
_SHARED_ERROR = 0.3  # the correlation of the errors of pupils that lie at one place
_STEPS = 4
_FIRST_STEPS = 10
_NUDGE = 1e-5  # for derivatives

# A model holds if all these are met. They are by trial, on rendered and real recordings.
_LEAST_SHAPE_CHANGE = 0.02  # the spread of the pupil's ovalness
_LARGEST_UNEXPLAINED = 0.4  # of that spread
_LARGEST_MISFIT = 0.03  # as much as a head that sways by a millimetre or two leaves
_LARGEST_CENTRE_DOUBT_MM = 0.55  # about 3 degrees
_LARGEST_SCALE_DOUBT = 0.15
_LARGEST_ODDITY = 4.5  # standard deviations of an eye's anatomy from the usual
_LEAST_DISTANCE_MM = 18  # of the camera from the centre of rotation: it would touch the lashes
_LENIENCE = 1.25  # toward a model that held before, so that the gaze does not flicker


class Samples(NamedTuple):
    """Some frames of one eye, in order."""

    seconds: Floats
    pupil: Complexes  # its centre, from the picture's middle
    ovalness: Complexes
    limbus_axis: Floats  # the long semi-axis in pixels; NaN where there is none
    place: NDArray[np.intp]  # the same number for pupils that lie close together


class Traits(NamedTuple):
    """What does not change through a recording."""

    log_focal_length: float
    log_limbus_size: float = 0.0  # over the schematic eye's
    log_foreshortening: float = 0.0  # likewise
    own_ovalness_real: float = 0.0
    own_ovalness_imag: float = 0.0

    def ovalness(self, of_round_pupil: Values) -> Values:
        own = complex(self.own_ovalness_real, self.own_ovalness_imag)
        return math.exp(self.log_foreshortening) * of_round_pupil + own


_TRAITS = len(Traits._fields)


@dataclass(frozen=True, eq=False)
class Fit:
    traits: Traits
    seconds: Floats  # the middle of each spell
    poses: Floats  # for each spell: the centre's x and y, and the log of the scale
    misfit: float = 0.0  # the median error of the samples' ovalness

    def shape_errors(self, samples: Samples) -> Floats:
        model = model_of(self.pose_at(samples.seconds), self.traits.log_focal_length)
        expected = self.traits.ovalness(predict(model, samples.pupil).ovalness)
        return np.abs(expected - samples.ovalness)

    def pose_at(self, seconds: Values) -> Floats:
        return np.stack([np.interp(seconds, self.seconds, column) for column in self.poses.T], -1)


def model_of(pose: Floats, log_focal_length: float) -> EyeModel:
    x, y, log_scale = pose.T
    return EyeModel(x + 1j * y, np.exp(log_scale), math.exp(log_focal_length))


def fit_eye(
    samples: Samples, diagonal: float, focal_length: float | None, earlier: Fit | None
) -> Fit | None:
    """None unless the samples show an eye that turns about a point which the camera keeps still.

    `diagonal` is the picture's, in pixels. The search starts from the `earlier` fit.
    """
    weights = _weights(samples.place)
    shape_change = _spread(samples.ovalness, weights)
    lenience = _LENIENCE if earlier else 1.0
    if shape_change * lenience < _LEAST_SHAPE_CHANGE:
        return None
    problem = _Problem(samples, diagonal, focal_length)
    start = earlier or _first_guess(samples, weights, problem.usual_traits)
    if start is None:
        return None
    traits, poses, doubts = problem.solve(start, _STEPS if earlier else _FIRST_STEPS)

    errors = np.abs(problem.errors(traits, poses)[:2].T @ [1, 1j]) * _OVALNESS_NOISE
    misfit = _weighted_median(errors, weights)
    scales = np.exp(poses[:, 2])
    centre_doubt = np.min(np.hypot(doubts[:, 0], doubts[:, 1]) / scales) / math.sqrt(2)
    oddity = np.abs(problem.oddities(traits)[1:]).max()
    holds = (
        misfit < lenience * min(_LARGEST_UNEXPLAINED * shape_change, _LARGEST_MISFIT)
        and centre_doubt < lenience * _LARGEST_CENTRE_DOUBT_MM
        and doubts[:, 2].min() < lenience * _LARGEST_SCALE_DOUBT
        and oddity < lenience * _LARGEST_ODDITY
        and math.exp(traits.log_focal_length) / scales.max() > _LEAST_DISTANCE_MM
    )
    return Fit(traits, problem.spell_seconds, poses, misfit) if holds else None


def _weights(groups: NDArray[np.intp]) -> Floats:
    """Many samples of one group say little more than a few."""
    return 1 / (1 + _SHARED_ERROR * (np.bincount(groups)[groups] - 1))


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(running, running[-1] / 2)])


def _spread(values: Complexes, weights: Floats) -> float:
    middle = complex(_weighted_median(values.real, weights), _weighted_median(values.imag, weights))
    return _weighted_median(np.abs(values - middle), weights)


def _first_guess(samples: Samples, weights: Floats, traits: Traits) -> Fit | None:
    """Near the centre c, a pupil at z has an ovalness of -k (z - c)**2, which is linear to fit."""
    middle = samples.pupil.mean()
    z = samples.pupil - middle
    ones = np.ones_like(z)
    terms = np.stack([z**2, z, 1j * z, ones, 1j * ones], axis=1)
    design = np.concatenate([terms.real, terms.imag])
    target = np.concatenate([samples.ovalness.real, samples.ovalness.imag])
    trust = weights
    for _ in range(_STEPS):
        root = np.sqrt(np.tile(trust, 2))
        solution = np.linalg.lstsq(design * root[:, None], target * root, rcond=None)[0]
        trust = weights * _trust(np.abs(terms @ solution - samples.ovalness) / _OVALNESS_NOISE)

    # The slope and the height at the middle fix the parabola better than its slight curvature.
    slope = complex(*solution[1:3])
    height = complex(*solution[3:5])
    curvature = -solution[0]
    if abs(height) > 1.5 * _OWN_OVALNESS_SPREAD:
        curvature = abs(slope) ** 2 / (4 * abs(height))
    if curvature * np.abs(z).max() ** 2 < 1e-3:  # the shape does not depend on the place
        return None
    centre = middle + slope / (2 * curvature)
    probe = cornea.appearance(np.array(cornea.LARGEST_OFFSET / 2))
    scale = math.sqrt(probe.ovalness / curvature) / probe.offset
    least_focal_length = 1.5 * _LEAST_DISTANCE_MM * scale
    log_focal_length = max(traits.log_focal_length, math.log(least_focal_length))
    pose = np.array([[centre.real, centre.imag, math.log(scale)]])
    return Fit(Traits(log_focal_length), samples.seconds[:1], pose)


def _trust(deviations: Floats) -> Floats:
    """The weights under which least squares minimise Cauchy's loss."""
    return 1 / (1 + np.square(deviations / _OUTLIER))


class _Problem:
    """The unknowns are the traits, and then each spell's pose."""

    def __init__(self, samples: Samples, diagonal: float, focal_length: float | None) -> None:
        self._samples = samples
        count = len(samples.seconds)
        spells = max(count // _SPELL, 1)
        self._spell = np.arange(count) * spells // count
        self.spell_seconds = np.bincount(self._spell, samples.seconds) / np.bincount(self._spell)
        self._weights = _weights(samples.place * spells + self._spell)
        # A place's error comes back with every visit, so a long recording must not outvote the
        # priors on the strength of it.
        self._prior_root = math.sqrt(self._weights.sum() / _weights(samples.place).sum())
        self.usual_traits = Traits(math.log(focal_length or _USUAL_FOCAL_LENGTH * diagonal))
        has_limbus = np.isfinite(samples.limbus_axis).sum() >= _SPELL // 2
        focal_spread = _FOCAL_SPREAD if has_limbus else _FOCAL_SPREAD_WITHOUT_LIMBUS
        self._trait_spreads = np.array(
            Traits(
                _KNOWN_FOCAL_SPREAD if focal_length else focal_spread,
                _LIMBUS_SPREAD,
                _FORESHORTENING_SPREAD,
                _OWN_OVALNESS_SPREAD,
                _OWN_OVALNESS_SPREAD,
            )
        )

    def oddities(self, traits: Traits) -> Floats:
        return np.subtract(traits, self.usual_traits) / self._trait_spreads

    def errors(self, traits: Traits, poses: Floats) -> Floats:
        """(3, samples), in standard deviations: the two parts of the ovalness, and the limbus."""
        samples = self._samples
        expected = predict(model_of(poses[self._spell], traits.log_focal_length), samples.pupil)
        ovalness = (traits.ovalness(expected.ovalness) - samples.ovalness) / _OVALNESS_NOISE
        limbus = np.log(cornea.LIMBUS_RADIUS * expected.limbus_scale / samples.limbus_axis)
        # From the side, much of the limbus is hidden and the rest is measured worse.
        limbus_noise = _LIMBUS_NOISE / np.cos(expected.slant) ** 4
        limbus = np.nan_to_num((limbus + traits.log_limbus_size) / limbus_noise)
        return np.stack([ovalness.real, ovalness.imag, limbus])

    def solve(self, start: Fit, steps: int) -> tuple[Traits, Floats, Floats]:
        """The traits, the poses, and the poses' standard deviations."""
        traits = start.traits
        poses = start.pose_at(self.spell_seconds)
        for step in range(steps):
            # Loose ties at first let a slip show, which tight ones would take for outliers.
            looseness = 4.0 if step < steps // 2 else 1.0
            design, errors = self._linearised(traits, poses, looseness)
            covariance = np.linalg.inv(design.T @ design + 1e-9 * np.eye(design.shape[1]))
            change = -covariance @ (design.T @ errors)
            pose_change = change[_TRAITS:].reshape(-1, 3)
            centre_change_mm = np.abs(pose_change[:, :2]).max() / np.exp(poses[:, 2].mean())
            # Damped to a step over which the model is about linear.
            excess = max(centre_change_mm / 2, np.abs(pose_change[:, 2]).max() / 0.2, 1)
            excess = max(excess, np.abs(change[:_TRAITS]).max() / 0.5)
            traits = Traits(*(traits + change[:_TRAITS] / excess))
            poses = poses + pose_change / excess
        variances = np.abs(np.diag(covariance)[_TRAITS:])
        return traits, poses, np.sqrt(variances).reshape(-1, 3)

    def _linearised(self, traits: Traits, poses: Floats, looseness: float) -> tuple[Floats, Floats]:
        """The weighted derivatives and errors of the samples, the priors and the ties."""
        errors = self.errors(traits, poses)
        count = errors.shape[1]
        unknowns = _TRAITS + poses.size
        design = np.zeros((3, count, unknowns))
        for index, nudge in enumerate(_NUDGE * np.eye(_TRAITS)):
            design[..., index] = self.errors(Traits(*(traits + nudge)), poses) - errors
        for index, nudge in enumerate(_NUDGE * np.eye(3)):
            columns = _TRAITS + 3 * self._spell + index
            design[:, np.arange(count), columns] = self.errors(traits, poses + nudge) - errors
        shape_trust = _trust(np.hypot(errors[0], errors[1]))
        root = np.sqrt(self._weights * [shape_trust, shape_trust, _trust(errors[2])])
        design *= root[..., None] / _NUDGE

        priors = np.eye(_TRAITS, unknowns) * (self._prior_root / self._trait_spreads[:, None])
        prior_errors = self._prior_root * self.oddities(traits)

        creep_pixels = _CREEP_MM * np.exp(poses[:, 2].mean())
        creep = looseness * np.array([creep_pixels, creep_pixels, _SCALE_CREEP])
        slips = np.diff(poses, axis=0)
        tie_trust = _trust(np.linalg.norm(slips / creep, axis=1))
        tie_root = (np.sqrt(tie_trust)[:, None] / creep).ravel()
        ties = np.eye(slips.size, unknowns, _TRAITS + 3) - np.eye(slips.size, unknowns, _TRAITS)
        return (
            np.concatenate([design.reshape(-1, unknowns), priors, ties * tie_root[:, None]]),
            np.concatenate([(errors * root).ravel(), prior_errors, slips.ravel() * tie_root]),
        )
