"""The rows of `results.csv`."""

from typing import Any, TypeAlias

from iriskit.eye import Eye
from iriskit.measurements.pupillometry import Scale, openness

Row: TypeAlias = dict[str, Any]

_ELLIPSE = ("x", "y", "radius", "a", "b", "angle")
_PARABOLA = ("x", "y", "curvature", "angle")
COLUMNS = (
    *("file", "eye", "status", "confidence"),
    *(f"{name}_{part}" for name in ("pupil", "limbus") for part in _ELLIPSE),
    *(f"{name}_{part}" for name in ("upper_lid", "lower_lid") for part in _PARABOLA),
    *("width", "height", "mask", "message", "frame", "time_s"),
    *("pupil_diameter", "pupil_diameter_mm", "mm_per_pixel", "assumed_iris_mm"),
    *("openness", "blink"),
)


def empty_row(file: str | None, status: str, message: str | None = None) -> Row:
    return dict.fromkeys(COLUMNS) | {"file": file, "status": status, "message": message}


def eye_row(file: str | None, number: int, eye: Eye, scale: Scale) -> Row:
    row = empty_row(file, "ok") | {"eye": number, "confidence": eye.confidence}
    row["height"], row["width"] = eye.masks.shape
    for name in ("pupil", "limbus", "upper_lid", "lower_lid"):
        if shape := getattr(eye, name):
            row |= {f"{name}_{part}": value for part, value in vars(shape).items()}
    row |= {"pupil_radius": eye.pupil.radius, "limbus_radius": eye.limbus.radius}
    return row | scale.diameters(eye) | {"openness": openness(eye)}
