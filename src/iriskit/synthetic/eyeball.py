"""Ray-trace an eye that turns before a perspective camera, with its true gaze known.

The cornea is an ellipsoid that refracts, the pupil is neither centred nor quite round, and every
size differs between identities. None of this is shared with the model that estimates gaze.

Lengths are millimetres. The camera's x runs to the picture's right, y down, and z into the scene.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Box, Floats
from iriskit.synthetic.iris import iris_pattern
from iriskit.synthetic.texture import blur, clouds, ramp

_REFRACTIVE_INDEX = 1.3375  # the keratometric one
_LAMPS = ((-0.25, 0.2), (0.25, 0.2))  # radians beside the camera, as seen from the eye
_GLINT_RADIANS = 0.06
_LIMBUS_WIDTH = 0.5
_NOISE = 2.0  # grey levels
# Grey levels in near infrared.
_PUPIL_GREY = 16
_IRIS_GREY = 100
_SCLERA_GREY = 180
_SKIN_GREY = 160


@dataclass(frozen=True)
class Eyeball:
    identity: int
    pivot_depth: float  # of the centre of rotation, behind the cornea's apex
    cornea_radius: float  # at the apex
    asphericity: float  # the conic constant
    pupil_depth: float  # behind the apex
    limbus_radius: float
    pupil_shift: complex  # from the optical axis
    pupil_ovalness: complex

    @classmethod
    def of(cls, identity: int) -> Self:
        """An adult's eye, with sizes that vary about as much as people's."""
        rng = np.random.default_rng([identity, 2])
        size = rng.normal(1, 0.03)
        return cls(
            identity,
            pivot_depth=size * rng.normal(13.3, 0.5),
            cornea_radius=size * rng.normal(7.75, 0.15),
            asphericity=rng.normal(-0.25, 0.1),
            pupil_depth=size * rng.normal(3.5, 0.25),
            limbus_radius=size * rng.normal(5.9, 0.15),
            pupil_shift=complex(*rng.normal(0, 0.12, 2)),
            pupil_ovalness=complex(*rng.normal(0, 0.012, 2)),
        )

    @property
    def limbus_depth(self) -> float:
        flattening = 1 + self.asphericity
        root = math.sqrt(self.cornea_radius**2 - flattening * self.limbus_radius**2)
        return (self.cornea_radius - root) / flattening


class Camera(NamedTuple):
    size: tuple[int, int] = (320, 240)  # width and height
    focal_length: float = 400.0  # pixels
    pivot: tuple[float, float, float] = (0.0, 0.0, 50.0)  # where the eye's centre of rotation lies


class Pose(NamedTuple):
    """Degrees. The gaze is counted from the line to the camera, and follows Listing's law."""

    x: float = 0.0  # azimuth, toward the picture's right
    y: float = 0.0  # elevation, toward its bottom
    torsion: float = 0.0  # from +x toward +y
    pupil_radius: float = 1.8  # millimetres

    @property
    def direction(self) -> Floats:
        azimuth = math.radians(self.x)
        elevation = math.radians(self.y)
        level = math.cos(elevation)
        return np.array(
            [level * math.sin(azimuth), math.sin(elevation), -level * math.cos(azimuth)]
        )


def shortest_turn(start: Floats, end: Floats) -> Floats:
    """The rotation matrix that takes one unit vector to another."""
    skew = np.outer(end, start) - np.outer(start, end)
    return np.eye(3) + skew + skew @ skew / (1 + start @ end)


def head_axes(camera: Camera) -> Floats:
    """As columns, the camera's axes once it is turned to face the eye."""
    return shortest_turn(np.array([0.0, 0, 1]), _unit(np.array(camera.pivot)))


class EyeballRenderer:
    """Call it with a pose, for an 8-bit picture with fresh noise."""

    def __init__(self, eyeball: Eyeball, camera: Camera) -> None:
        self._eyeball = eyeball
        self._rng = np.random.default_rng([eyeball.identity, 3])
        width, height = camera.size
        x, y = Box.of((height, width)).grid()
        rays = np.dstack(
            np.broadcast_arrays(x - (width - 1) / 2, y - (height - 1) / 2, camera.focal_length)
        )
        # From here on the origin is the centre of rotation, and the camera lies on the -z axis.
        self._rays = (_unit(rays) @ head_axes(camera)).astype(np.float32)
        self._distance = float(np.linalg.norm(camera.pivot))
        limbus_height = eyeball.pivot_depth - eyeball.limbus_depth
        self._globe_radius = math.hypot(limbus_height, eyeball.limbus_radius)
        lid_distance = self._distance - 0.8 * limbus_height
        self._face = self._rays[..., :2] / self._rays[..., 2:] * lid_distance
        self._pixel = (self._distance - limbus_height) / camera.focal_length  # millimetres
        self._skin = _SKIN_GREY + 5 * clouds(self._rng, (height, width), 3 / self._pixel)
        self._skin += 3 * clouds(self._rng, (height, width), 0.3 / self._pixel)
        self._pattern = blur(iris_pattern(eyeball.identity), max(0.5, 8 * self._pixel))
        self._last: tuple[Pose, Floats] | None = None

    def __call__(self, pose: Pose) -> NDArray[np.uint8]:
        if self._last is None or self._last[0] != pose:
            self._last = pose, self._picture(pose)
        picture = self._last[1]
        noise = _NOISE * self._rng.standard_normal(picture.shape, np.float32)
        return np.clip(np.rint(picture + noise), 0, 255).astype(np.uint8)

    def _picture(self, pose: Pose) -> Floats:
        x = self._face[..., 0]
        y = self._face[..., 1]
        # The lids meet at the corners, and follow the eye up and down.
        arch = 1 - np.square(x / 13.5)
        lift = 9 * math.sin(math.radians(pose.y))
        below_upper = y - (lift - 5.4) * arch
        above_lower = (0.7 * lift + 6.2) * arch - y
        inside = np.minimum(below_upper, above_lower)
        is_open = inside > -self._pixel

        lash_line = 1 - 0.65 * np.exp(-np.square((below_upper + 0.3) / 0.45)) * (arch > 0)
        crease = 1 - 0.2 * np.exp(-np.square((below_upper + 3.2) / 0.5))
        picture = self._skin * lash_line * crease
        shadow = 1 - 0.3 * np.exp(-np.abs(inside[is_open]) / 0.8)
        globe = self._globe(self._rays[is_open], pose) * shadow
        picture[is_open] += (globe - picture[is_open]) * ramp(inside[is_open], 2 * self._pixel)
        return blur(picture.astype(np.float32), 0.7)

    def _globe(self, rays: Floats, pose: Pose) -> Floats:
        """The grey that each of (n, 3) rays meets."""
        eye = self._eyeball
        roll = cv2.Rodrigues(np.array([0, 0, math.radians(pose.torsion)]))[0]
        eye_axes = shortest_turn(np.array([0.0, 0, -1]), pose.direction) @ roll
        rays = rays @ eye_axes
        camera = np.array([0, 0, -self._distance]) @ eye_axes

        along = -rays @ camera
        room = np.maximum(self._globe_radius**2 - self._distance**2 + np.square(along), 0)
        greys = _SCLERA_GREY * (0.75 + 0.25 * np.sqrt(room) / self._globe_radius)

        # With its apex as the origin, the cornea is x**2 + y**2 + (1 + Q) z**2 = 2 R z.
        start = camera + np.array([0, 0, eye.pivot_depth])
        weights = np.array([1, 1, 1 + eye.asphericity])
        lever = np.array([0, 0, eye.cornea_radius])
        square = np.square(rays) @ weights
        linear = rays @ (weights * start - lever)
        discriminant = np.square(linear) - square * (start @ (weights * start - 2 * lever))
        reach = (-linear - np.sqrt(np.maximum(discriminant, 0))) / square
        points = start + rays * reach[:, None]
        clearness = ramp(eye.limbus_radius - np.hypot(points[:, 0], points[:, 1]), _LIMBUS_WIDTH)
        hits = (discriminant > 0) & (clearness > 0) & (points[:, 2] < eye.cornea_radius)
        if not hits.any():
            return greys

        rays = rays[hits]
        points = points[hits]
        normals = _unit(weights * points - lever)
        cosine = -np.sum(rays * normals, axis=1, keepdims=True)
        inner_cosine = np.sqrt(1 - (1 - np.square(cosine)) / _REFRACTIVE_INDEX**2)
        bent = rays / _REFRACTIVE_INDEX + (cosine / _REFRACTIVE_INDEX - inner_cosine) * normals
        on_iris = points + bent * (eye.pupil_depth - points[:, 2:]) / bent[:, 2:]
        seen = self._iris(on_iris[:, 0] + 1j * on_iris[:, 1], pose.pupil_radius)

        mirrored = rays + 2 * cosine * normals
        for lamp in _LAMPS:
            miss = np.linalg.norm(mirrored - _unit(np.array([*lamp, -1])) @ eye_axes, axis=1)
            seen += (255 - seen) * ramp(_GLINT_RADIANS - miss, _GLINT_RADIANS / 2)
        greys[hits] += (seen - greys[hits]) * clearness[hits]
        return greys

    def _iris(self, points: NDArray[np.complex128], pupil_radius: float) -> Floats:
        eye = self._eyeball
        from_pupil = points - eye.pupil_shift
        angle = np.angle(from_pupil)
        edge = pupil_radius * np.exp((eye.pupil_ovalness * np.exp(-2j * angle)).real / 2)
        past_pupil = np.abs(from_pupil) - edge
        outward = np.clip(past_pupil / (eye.limbus_radius - edge), 0, 1)
        rows, columns = self._pattern.shape
        row = np.rint(outward * (rows - 1)).astype(np.intp)
        column = angle / math.tau * columns
        left = np.floor(column).astype(np.intp)
        pattern = self._pattern[row, left] * (left + 1 - column)
        pattern += self._pattern[row, left + 1] * (column - left)
        return _PUPIL_GREY + (_IRIS_GREY * pattern - _PUPIL_GREY) * ramp(past_pupil, self._pixel)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def looking_around(seed: int, widest: float = 35.0) -> Iterator[Pose]:
    """Endless frames at 30 a second: fixations within `widest` degrees, and saccades between."""
    rng = np.random.default_rng([seed, 4])
    pose = Pose()
    while True:
        yield from [pose] * int(rng.integers(6, 14))
        eccentricity = widest * math.sqrt(rng.random())
        bearing = rng.uniform(0, math.tau)
        # Eyes turn less far up and down than sideways.
        x = eccentricity * math.cos(bearing)
        y = 0.75 * eccentricity * math.sin(bearing)
        radius = float(np.clip(pose.pupil_radius + rng.normal(0, 0.12), 1.2, 2.8))
        yield Pose((pose.x + x) / 2, (pose.y + y) / 2, 0.0, pose.pupil_radius)
        pose = Pose(x, y, 0.0, radius)
