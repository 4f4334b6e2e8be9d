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
from iriskit.tracking.eye_model import predict

Item = TypeVar("Item")

_LOOK_AHEAD_SECONDS = 30.0
_LOOK_AHEAD_ITEMS = 15_000  # bounds the memory at high frame rates
_MAX_EYES = 16  # whose models are kept; the one unseen for longest goes first
_UNTIMED_FRAME_SECONDS = 1 / 30

_SAMPLE_SECONDS = 0.19  # between samples; about the shortest fixation
_MAX_SAMPLES = 256
_FIRST_FIT = 16  # samples
_REFIT_EVERY = 8  # samples
_PLACE_IN_PUPIL_RADII = 0.4  # the side of a square that counts as one place; about 5 degrees

_GLIDE_SECONDS = 1.0  # a new fit takes over this slowly, lest its step be taken for a saccade
# Errors of the pupil's ovalness, by trial. A noisy recording is allowed twice as much at most.
_LARGEST_ERROR = 0.12  # of one frame: the ellipse is bad
_LARGEST_LASTING_ERROR = 0.06  # over the last frames: the camera has moved
_LASTING_SECONDS = 0.5
_USUAL_MISFIT = 0.02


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
        self._fit: Fit | None = None
        self._clock = _Clock()
        self._in_use: Floats | None = None  # a pose and the log of the focal length
        self._lasting_error = 0j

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
            samples = self._thinned_samples()
            self._fit = fit_eye(samples, math.hypot(*seen.size), self._focal_length, self._fit)

    def gaze(self, seen: Observation) -> Gaze | None:
        """None without a model, and where the pupil's shape is not what the model expects."""
        step = self._clock.advance(seen.seconds)
        fit = self._fit
        if fit is None or not seen.pupil.b > 0:
            self._in_use = None
            return None
        fitted = np.append(fit.pose_at(self._clock.seconds), fit.traits.log_focal_length)
        if self._in_use is None:
            self._in_use = fitted
        self._in_use += (fitted - self._in_use) * -math.expm1(-step / _GLIDE_SECONDS)
        expected = predict(model_of(self._in_use[:3], self._in_use[3]), _pupil_centre(seen))

        error = complex(fit.traits.ovalness(expected.ovalness)) - seen.pupil.ovalness
        allowance = min(max(fit.misfit / _USUAL_MISFIT, 1), 2)
        excess = abs(error) / (allowance * _LARGEST_ERROR)
        capped_error = error / max(excess, 1)  # so that one bad ellipse spoils no other frame
        share = -math.expm1(-step / _LASTING_SECONDS)
        self._lasting_error += (capped_error - self._lasting_error) * share
        has_slipped = abs(self._lasting_error) > allowance * _LARGEST_LASTING_ERROR
        if excess > 1 or has_slipped or not expected.is_on_eye:
            return None
        return Gaze(*_azimuth_and_elevation(complex(expected.gaze)), float(expected.size_factor))

    def _thinned_samples(self) -> Samples:
        """Drop the oldest samples of the fullest places: a long fixation must not erase the rest."""
        seconds, pupil, ovalness, limbus_axis, pupil_axis = map(
            np.array, zip(*self._samples, strict=True)
        )
        squares = np.round(pupil / (_PLACE_IN_PUPIL_RADII * np.median(pupil_axis)))
        place = np.unique(squares, return_inverse=True)[1]
        kept = np.arange(len(place))
        while len(kept) > _MAX_SAMPLES:
            crowding = np.bincount(place[kept])[place[kept]]
            kept = np.delete(kept, np.argmax(crowding))
        self._samples = [self._samples[index] for index in kept]
        return Samples(seconds[kept], pupil[kept], ovalness[kept], limbus_axis[kept], place[kept])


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
