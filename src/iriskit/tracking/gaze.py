"""The eye's direction in degrees, from its ellipses alone and without calibration.

It needs no pixels, so it belongs in the pass that joins a recording's rows, once the eyes have
their numbers. Describe each row by an `Observation`, or by None if it has no measured pupil:

- of a file: `for row, gaze in with_gaze(rows, observation_of)`. Rows come out in order, up to half
  a minute of the recording late, so that the frames from before the model was known have a gaze.
- of a live camera: the same with `live=True`, or one `GazeEstimator` for each eye, called with
  each observation. Nothing is held back.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.tracking.eye_fit import Fit, Samples, fit_eye, model_of
from iriskit.tracking.eye_model import EyeModel, predict

Item = TypeVar("Item")

_LOOK_AHEAD_SECONDS = 30.0
_LOOK_AHEAD_ITEMS = 15_000  # bounds the memory at high frame rates
_MAX_EYES = 16  # whose models are kept; the one unseen for longest goes first
_UNTIMED_FRAME_SECONDS = 1 / 30

_SAMPLE_SECONDS = 0.19  # between samples; about the shortest fixation
_MAX_SAMPLES = 256
_FIRST_FIT = 16  # samples
_YOUNG = 48  # samples; too new to be dropped as outliers, since they may tell of a slip
_REFIT_EVERY = 8  # samples
_PLACE_IN_PUPIL_RADII = 0.4  # the side of a square that counts as one place; about 5 degrees

_GLIDE_SECONDS = 1.0  # a new fit takes over this slowly, lest its step be taken for a saccade
_LARGEST_GLIDE_MM = 0.6  # about 3 degrees; a longer step is taken at once, in a frame left empty
# Errors of the pupil's ovalness, by trial.
_LARGEST_ERROR = 0.12  # of one frame; beyond it the ellipse is bad
_LASTING_ERROR_IN_MISFITS = 3.5  # the mean of the last frames; beyond it the camera has moved
_LEAST_MISFIT = 0.007  # a model is not trusted further than this, however well it fits
_LASTING_SECONDS = 0.5


class Observation(NamedTuple):
    """One eye in one frame."""

    pupil: Ellipse
    limbus: Ellipse | None
    seconds: float | None  # the frame's time; without one, 30 frames count as a second
    size: tuple[int, int]  # the frame's width and height
    eye: int = 0  # its lasting number


class Gaze(NamedTuple):
    """The eye's optical axis. Both angles are 0 where it points at the camera."""

    x_degrees: float  # azimuth, toward the picture's right
    y_degrees: float  # elevation, toward the picture's bottom
    # Times the pupil's long axis, it gives the long axis that the pupil would show if it faced the
    # camera. It undoes the change in distance and in the cornea's magnification.
    size_factor: float


class _Sample(NamedTuple):
    seconds: float
    pupil: complex
    ovalness: complex
    limbus_axis: float
    pupil_axis: float


class _Clock:
    """Seconds that always advance, whatever times the frames have."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._last_time: float | None = None

    def advance(self, time: float | None) -> float:
        """Go to the next frame, and return the seconds since the last."""
        step = _UNTIMED_FRAME_SECONDS
        if time is not None and self._last_time is not None and time > self._last_time:
            step = time - self._last_time
        self._last_time = time
        self.seconds += step
        return step


class GazeEstimator:
    """Call it with each observation of one eye, for its gaze at once, or None.

    `focal_length` is the camera's, in pixels. A call is `learn` and then `gaze`. Each of the two
    must get every observation in order, but `learn` may run ahead.
    """

    def __init__(self, focal_length: float | None = None) -> None:
        if focal_length is not None and not 0 < focal_length < math.inf:
            raise ValueError(f"The focal length is {focal_length}; give it in pixels, above 0.")
        self._focal_length = focal_length
        self._learning_clock = _Clock()
        self._samples: list[_Sample] = []
        self._samples_taken = 0
        self._fit: Fit | None = None  # the last that held
        self._holds = False
        self._held_until = 0.0  # seconds
        self._clock = _Clock()
        self._in_use: Floats | None = None  # a pose and the log of the focal length
        self._lasting_error = 0.0  # 1 at its limit

    def __call__(self, seen: Observation) -> Gaze | None:
        self.learn(seen)
        return self.gaze(seen)

    @property
    def lead(self) -> float:
        """The seconds by which `learn` is ahead of `gaze`."""
        return self._learning_clock.seconds - self._clock.seconds

    def learn(self, seen: Observation) -> None:
        self._learning_clock.advance(seen.seconds)
        seconds = self._learning_clock.seconds
        is_due = not self._samples or seconds - self._samples[-1].seconds >= _SAMPLE_SECONDS
        if not is_due or not seen.pupil.b > 0:
            return
        limbus_axis = seen.limbus.a if seen.limbus else math.nan
        sample = _Sample(
            seconds, _pupil_centre(seen), seen.pupil.ovalness, limbus_axis, seen.pupil.a
        )
        self._samples.append(sample)
        self._samples_taken += 1
        if self._samples_taken >= _FIRST_FIT and self._samples_taken % _REFIT_EVERY == 0:
            self._refit(math.hypot(*seen.size))

    def _refit(self, diagonal: float) -> None:
        earlier = self._fit if self._holds else None
        samples = _arrays(self._samples)
        fit = fit_eye(samples, diagonal, self._focal_length, earlier)
        self._holds = fit is not None
        if fit is None:
            del self._samples[:-_MAX_SAMPLES]
            return
        self._fit = fit
        self._held_until = self._learning_clock.seconds
        self._samples = [self._samples[index] for index in _worth_keeping(samples, fit)]

    def gaze(self, seen: Observation) -> Gaze | None:
        """None without a model, and where the pupil's shape is not what the model expects."""
        step = self._clock.advance(seen.seconds)
        fit = self._fit
        holds = self._holds or self._clock.seconds <= self._held_until
        if fit is None or not holds or not seen.pupil.b > 0:
            self._in_use = None
            return None
        model = self._glide(fit, step)
        if model is None:
            return None
        expected = predict(model, _pupil_centre(seen))
        error = abs(complex(fit.traits.ovalness(expected.ovalness)) - seen.pupil.ovalness)
        # Capped, so that a few bad ellipses spoil no other frame.
        capped_error = min(error / _tolerance(fit), 2)
        self._lasting_error += (capped_error - self._lasting_error) * _share(step, _LASTING_SECONDS)
        if error > _LARGEST_ERROR or self._lasting_error > 1 or not expected.is_on_eye:
            return None
        return Gaze(*_azimuth_and_elevation(complex(expected.gaze)), float(expected.size_factor))

    def _glide(self, fit: Fit, step: float) -> EyeModel | None:
        """Move the model in use toward the fitted one. None if it had to jump."""
        fitted = np.append(fit.pose_at(self._clock.seconds), fit.traits.log_focal_length)
        if self._in_use is None:
            self._in_use = fitted
        self._in_use += (fitted - self._in_use) * _share(step, _GLIDE_SECONDS)
        model = model_of(self._in_use[:3], self._in_use[3])
        if abs(complex(*fitted[:2]) - model.centre) > _LARGEST_GLIDE_MM * model.scale:
            self._in_use = None
            return None
        return model


def _arrays(samples: list[_Sample]) -> Samples:
    seconds, pupil, ovalness, limbus_axis, pupil_axis = map(np.array, zip(*samples, strict=True))
    squares = np.round(pupil / (_PLACE_IN_PUPIL_RADII * np.median(pupil_axis)))
    place = np.unique(squares, return_inverse=True)[1]
    return Samples(seconds, pupil, ovalness, limbus_axis, place)


def _worth_keeping(samples: Samples, fit: Fit) -> list[int]:
    """Outliers go first, and then the oldest of the fullest place: a stare erases no others."""
    is_outlier = fit.shape_errors(samples) > _tolerance(fit)
    is_outlier[-_YOUNG:] = False
    kept = list(range(len(is_outlier)))
    while len(kept) > _MAX_SAMPLES:
        place = samples.place[kept]
        crowding = np.bincount(place)[place]
        del kept[np.argmax(np.where(is_outlier[kept], np.inf, crowding))]
    return kept


def _tolerance(fit: Fit) -> float:
    """The error of ovalness that the model explains no longer."""
    return _LASTING_ERROR_IN_MISFITS * max(fit.misfit, _LEAST_MISFIT)


def _share(seconds: float, time_constant: float) -> float:
    """How much of the way an exponential approach goes in so many seconds."""
    return -math.expm1(-seconds / time_constant)


def _pupil_centre(seen: Observation) -> complex:
    width, height = seen.size
    return complex(seen.pupil.x - (width - 1) / 2, seen.pupil.y - (height - 1) / 2)


def _azimuth_and_elevation(gaze: complex) -> tuple[float, float]:
    sideways = gaze * np.sinc(abs(gaze) / math.pi)
    azimuth = math.atan2(sideways.real, math.cos(abs(gaze)))
    return math.degrees(azimuth), math.degrees(math.asin(sideways.imag))


def with_gaze(
    items: Iterable[Item],
    observation_of: Callable[[Item], Observation | None],
    *,
    focal_length: float | None = None,
    live: bool = False,
) -> Iterator[tuple[Item, Gaze | None]]:
    """Each of one recording's items, such as its rows, in order and with its gaze."""
    estimators: dict[int, GazeEstimator] = {}
    waiting: deque[tuple[Item, tuple[GazeEstimator, Observation] | None]] = deque()
    most_waiting = 0 if live else _LOOK_AHEAD_ITEMS

    def is_due() -> bool:
        learnt = waiting[0][1]
        return len(waiting) > most_waiting or not learnt or learnt[0].lead > _LOOK_AHEAD_SECONDS

    def release() -> tuple[Item, Gaze | None]:
        item, learnt = waiting.popleft()
        return item, learnt[0].gaze(learnt[1]) if learnt else None

    for item in items:
        seen = observation_of(item)
        if seen is None:
            waiting.append((item, None))
        else:
            estimator = estimators.pop(seen.eye, None) or GazeEstimator(focal_length)
            estimators[seen.eye] = estimator
            if len(estimators) > _MAX_EYES:
                del estimators[next(iter(estimators))]
            estimator.learn(seen)
            waiting.append((item, (estimator, seen)))
        while waiting and is_due():
            yield release()
    while waiting:
        yield release()
