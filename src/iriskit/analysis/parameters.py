"""The choices of an analysis that a user may change."""

import math
from dataclasses import asdict, dataclass
from typing import TypedDict

_LONGEST_S = 600  # of any span; keeps a slip such as milliseconds for seconds from filling memory
_MAY_BE_ZERO = ("margin_s", "longest_fill_s", "least_constriction", "least_saccade_degrees")
_SHARES = ("least_measured", "least_constriction")


class ParameterOptions(TypedDict, total=False):
    """`Parameters` as keywords."""

    outlier_mads: float
    margin_s: float
    longest_fill_s: float
    low_pass_hz: float | None
    baseline_s: float
    epoch_s: float
    least_measured: float
    least_constriction: float
    saccade_speed: float
    least_saccade_degrees: float


@dataclass(frozen=True)
class Parameters:
    """Defaults marked K are those of Kret and Sjak-Shie's code (2019); the rest are our own."""

    outlier_mads: float = 16.0  # median absolute deviations; K
    margin_s: float = 0.1  # to each side of a blink or a gap; K's 0.05 leaves the lid in the trace
    longest_fill_s: float = 0.6  # an ordinary blink with its margins, which K's 0.25 would not be
    low_pass_hz: float | None = None  # K's 4 Hz would smear the start of a reflex
    baseline_s: float = 0.5  # before an event
    epoch_s: float = 3.0  # after an event
    least_measured: float = 0.5  # the share of an epoch, and of its baseline
    least_constriction: float = 0.02  # of the baseline
    saccade_speed: float = 30.0  # degrees a second; noise raises it
    least_saccade_degrees: float = 1.0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if name == "low_pass_hz" and value is None:
                continue
            if name in _MAY_BE_ZERO and value == 0:
                continue
            if not 0 < value < math.inf:
                raise ValueError(f"{name} must be a positive number, not {value}.")
            if name.endswith("_s") and value > _LONGEST_S:
                raise ValueError(f"{name} is in seconds, and at most {_LONGEST_S}, not {value}.")
            if name in _SHARES and value > 1:
                raise ValueError(f"{name} is a share, and at most 1, not {value}.")
