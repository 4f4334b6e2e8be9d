"""`Row`: one line of `results.csv`. To add a column, add a field and fill it in `eye_row`."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, NotRequired, Self, TypeAlias, TypedDict

from iriskit.eye import Eye, ShutEye, Side
from iriskit.geometry.shapes import Ellipse, Parabola
from iriskit.measurements.millimetres import Scale
from iriskit.measurements.openness import openness
from iriskit.measurements.state import State, state_of

Status: TypeAlias = Literal["ok", "no_eye", "unreadable"]
RowDict: TypeAlias = dict[str, Any]  # a row as users get it: a value or None for each column


class Thumbnail(TypedDict):
    """The small picture that the report shows for a row. It can be written as JSON."""

    picture: str  # a JPEG file, in Base64
    labels: NotRequired[str]  # the eye's masks on the report's card, compressed and in Base64
    matrix: NotRequired[list[list[float]]]  # 2x3, from the image to the card


# Not a frozen dataclass: each row of a video is copied several times, which a tuple does faster.
class Row(NamedTuple):
    """An eye in an image or a frame, or else why there is none. Fields are in the columns' order.

    A shape stands for several columns, such as `pupil_x`. Lengths are in pixels unless named.
    """

    file: str | None
    eye: int | None  # its number
    status: Status
    confidence: float | None = None
    pupil: Ellipse | None = None
    limbus: Ellipse | None = None
    upper_lid: Parabola | None = None
    lower_lid: Parabola | None = None
    width: int | None = None  # of the image
    height: int | None = None
    mask: str | None = None  # the path of its mask file, below the folder of results
    message: str | None = None
    frame: int | None = None
    time_s: float | None = None
    pupil_diameter: float | None = None  # the long axis, so not twice `pupil_radius`
    pupil_diameter_mm: float | None = None
    mm_per_pixel: float | None = None
    assumed_iris_mm: float | None = None
    openness: float | None = None
    blink: int | None = None  # 0 or 1 in a video
    side: Side | None = None
    state: State | None = None
    torsion_degrees: float | None = None  # from +x toward +y, since the first open frame
    gaze_x_degrees: float | None = None
    gaze_y_degrees: float | None = None
    record_image: int | None = None  # which of an ISO record's images, from 0
    # These are no columns.
    thumbnail: Thumbnail | None = None  # it travels with its row to the report
    looked_at: Ellipse | None = None  # the eye's `place`, if that is not its limbus

    @property
    def place(self) -> Ellipse | None:
        """As `Eye.place`, also for a shut eye. None if no eye was seen."""
        return self.limbus or self.looked_at or self.pupil

    def to_dict(self) -> RowDict:
        """The value in each column."""
        cells: RowDict = {}
        for field, value in zip(_COLUMN_FIELDS, self, strict=False):
            if field in SHAPE_COLUMNS:
                for column, attribute in SHAPE_COLUMNS[field].items():
                    cells[column] = None if value is None else getattr(value, attribute)
            else:
                cells[field] = value
        return cells

    @classmethod
    def from_dict(cls, cells: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. A column of one value may be missing, and is then empty."""
        values: dict[str, Any] = {field: cells.get(field) for field in cls._fields}
        for field in _ELLIPSE_FIELDS:
            values[field] = _ellipse_in(cells, field)
        for field in _PARABOLA_FIELDS:
            values[field] = _parabola_in(cells, field)
        return cls(**values)


_COLUMN_FIELDS = Row._fields[: Row._fields.index("thumbnail")]
_ELLIPSE_FIELDS = ("pupil", "limbus")
_ELLIPSE_ATTRIBUTES = ("x", "y", "radius", "a", "b", "angle")
_PARABOLA_FIELDS = ("upper_lid", "lower_lid")
_PARABOLA_ATTRIBUTES = ("x", "y", "curvature", "angle")


def _columns_of(fields: tuple[str, ...], attributes: tuple[str, ...]) -> dict[str, dict[str, str]]:
    return {field: {f"{field}_{name}": name for name in attributes} for field in fields}


# For each shape, its columns and the attribute that each holds.
SHAPE_COLUMNS = {
    **_columns_of(_ELLIPSE_FIELDS, _ELLIPSE_ATTRIBUTES),
    **_columns_of(_PARABOLA_FIELDS, _PARABOLA_ATTRIBUTES),
}


def _ellipse_in(cells: Mapping[str, Any], field: str) -> Ellipse | None:
    x, y, _radius, a, b, angle = [cells[column] for column in SHAPE_COLUMNS[field]]
    return None if x is None else Ellipse(x, y, a, b, angle)


def _parabola_in(cells: Mapping[str, Any], field: str) -> Parabola | None:
    x, y, curvature, angle = [cells[column] for column in SHAPE_COLUMNS[field]]
    return None if x is None else Parabola(x, y, curvature, angle)


def empty_row(file: str | None, status: Status, message: str | None = None) -> Row:
    """The row of a file or a frame in which nothing was measured."""
    return Row(file=file, eye=None, status=status, message=message)


def shut_eye_row(file: str | None, number: int | None, eye: ShutEye) -> Row:
    return Row(file, number, "no_eye", side=eye.side, state="closed", looked_at=eye.place)


def eye_row(file: str | None, number: int, eye: Eye, scale: Scale) -> Row:
    """Sizes are those of the ellipses' long axes, which a sideways gaze shortens least."""
    height, width = eye.masks.shape
    state = state_of(eye)
    row = Row(
        file=file,
        eye=number,
        status="ok",
        confidence=eye.confidence,
        pupil=eye.pupil,
        limbus=eye.limbus,
        upper_lid=eye.upper_lid,
        lower_lid=eye.lower_lid,
        width=width,
        height=height,
        pupil_diameter=2 * eye.pupil.a if eye.pupil and state == "open" else None,
        openness=openness(eye),
        side=eye.side,
        state=state,
        looked_at=None if eye.limbus else eye.place,
    )
    return with_scale(row, scale, eye.limbus.a if eye.limbus else None)


def with_scale(row: Row, scale: Scale, iris_radius: float | None) -> Row:
    """The row with its millimetres, for an iris of this radius in pixels."""
    mm_per_pixel = scale.mm_per_pixel_at(iris_radius)
    if mm_per_pixel is None:
        return row._replace(pupil_diameter_mm=None, mm_per_pixel=None, assumed_iris_mm=None)
    return row._replace(
        pupil_diameter_mm=row.pupil_diameter and row.pupil_diameter * mm_per_pixel,
        mm_per_pixel=mm_per_pixel,
        assumed_iris_mm=scale.assumed_iris_mm,
    )


COLUMNS = tuple(empty_row(None, "no_eye").to_dict())  # the header of `results.csv`
