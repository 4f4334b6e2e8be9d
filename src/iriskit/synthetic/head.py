"""A head and shoulders with everything but the eyes. Lengths are in iris radii, of about 6 mm."""

from dataclasses import dataclass

import cv2
import numpy as np

from iriskit.geometry.shapes import Floats
from iriskit.synthetic import attire
from iriskit.synthetic.canvas import Canvas
from iriskit.synthetic.texture import blur, bump, mix, ramp


@dataclass(frozen=True)
class Head:
    half_gap: float  # from the middle to either iris
    half_width: float
    nose: float  # the v of the nostrils; the mouth and the chin follow from it
    yaw: float  # how far a feature shifts across for each radius that it stands out from the eyes
    skin: float  # from 0 to 1
    hair: float

    @property
    def mouth(self) -> float:
        return 1.2 * self.nose + 2.6

    @property
    def chin(self) -> float:
        return self.mouth + 7.3

    @property
    def middle(self) -> float:
        """The u of the skull's axis, which lies behind the eyes."""
        return -6 * self.yaw


def paint_head(rng: np.random.Generator, canvas: Canvas, head: Head) -> Floats:
    """The picture, from 0 to about 1, with bare skin where the eyes belong."""
    u, v = canvas.grid
    across = np.abs(u - head.middle)
    edge = max(1 / canvas.radius, rng.uniform(0.1, 0.6))
    jaw = rng.uniform(0.1, 0.3) * ramp(v - 11, 14)
    oval = np.sqrt(
        np.square(across / head.half_width) * (1 + jaw)
        + np.square(v / head.chin) * np.abs(v / head.chin)
    )
    on_face = ramp((1 - oval) * head.half_width, edge)
    hair, strands = attire.head_hair(rng, canvas, head.hair)
    is_bald = rng.random() < 0.08

    picture = attire.room(rng, canvas) if on_face.min() < 1 else np.zeros_like(u)
    picture = _body(rng, canvas, head, picture, oval)
    if not is_bald:
        volume = head.half_width + rng.uniform(0.3, 2.5) ** 2
        outline = np.hypot(across, 0.85 * np.minimum(v + 4, 0)) - 0.35 * strands
        length = float(rng.choice([-2, 2, 15, 35])) + 1.5 * strands
        beside_neck = ramp(across - 7 + 0.5 * strands + 3 * np.maximum(head.chin - 6 - v, 0), 1)
        picture = mix(
            picture, hair, ramp(volume - outline, 0.8) * ramp(length - v, 3) * beside_neck
        )
    if rng.random() < 0.6:
        _ears(rng, canvas, head, picture)

    face = _features(rng, canvas, head) * _shading(rng, canvas, head, oval)
    picture = mix(picture, face, on_face)
    if not is_bald:
        hairline = rng.uniform(-14, -9) if rng.random() < 0.75 else rng.uniform(-7, -3.5)
        temples = rng.uniform(3, 9) * np.square(np.square(u / head.half_width))
        line = np.minimum(
            hairline + temples + rng.normal(0, 0.15) * u, np.maximum(2 * np.abs(u) - 20, -3)
        )
        on_skull = ramp((1.04 - oval) * head.half_width, edge)
        picture = mix(picture, hair, ramp(line - v + 0.6 * strands, 1.2) * on_skull)
    if rng.random() < 0.18:
        crown = ramp(head.half_width + 2 - np.hypot(across, 0.8 * (v + 7)), edge)
        above_brim = ramp(rng.uniform(-10, -5) + 0.02 * u * u - v, edge)
        picture = mix(picture, attire.cloth(rng, canvas), crown * above_brim)
    return picture


def _body(
    rng: np.random.Generator, canvas: Canvas, head: Head, picture: Floats, oval: Floats
) -> Floats:
    """Neck and shoulders, dressed."""
    u, v = canvas.grid
    if v.max() < 8:
        return picture
    across = np.abs(u - head.middle)
    neck = head.half_width * rng.uniform(0.62, 0.82)
    shoulders = head.chin + 2 + 0.3 * across + 0.1 * np.square(np.maximum(across - 26, 0))
    on_torso = ramp(v - shoulders, 0.5)
    on_neck = ramp(neck - across, 0.4) * ramp(v - 5, 1)
    under_chin = 1 - rng.uniform(0.2, 0.65) * bump(oval - 1, rng.uniform(0.1, 0.3))
    skin = head.skin * under_chin * (0.85 + 0.07 * canvas.noise(rng, 7))
    picture = mix(picture, skin, np.maximum(on_neck, on_torso))
    if v.max() < head.chin:
        return picture
    neckline = head.chin + rng.uniform(4, 18) * (1 - np.square(across / (neck + rng.uniform(1, 5))))
    picture = mix(picture, attire.cloth(rng, canvas), on_torso * ramp(v - neckline, 0.4))
    if rng.random() < 0.5:  # a pendant on its chain
        drop = head.chin + rng.uniform(6, 16)
        along = np.linspace(-1, 1, 15)
        chain = canvas.place(head.middle + neck * along, drop - (drop - head.chin) * along**2)
        picture = mix(picture, rng.random(), canvas.strokes(chain[None], 0.25))
        attire.trinket(rng, canvas, picture, np.array([[head.middle, drop + 1]]))
    if rng.random() < 0.5:  # buttons, in one row or two
        rows = head.chin + 14 + rng.uniform(6, 13) * np.arange(5)
        columns = [rng.normal(0, 3)] if rng.random() < 0.7 else [-5.5, 5.5]
        attire.trinket(rng, canvas, picture, np.array([(c, r) for c in columns for r in rows]))
    return picture


def _ears(rng: np.random.Generator, canvas: Canvas, head: Head, picture: Floats) -> None:
    lobes = []
    for side in (-1, 1):
        u = 1.4 * head.middle + side * (head.half_width + 0.5)
        canvas.disc(picture, canvas.ellipse(u, 3, 2, 4.8, 0.2 * side), 0.85 * head.skin, 0.3)
        hollow = head.skin * rng.uniform(0.25, 0.6)
        canvas.disc(picture, canvas.ellipse(u, 2.8, 1, 2.6, 0.2 * side), hollow, 0.8)
        lobes.append((u, 8.5))
    if rng.random() < 0.5:
        attire.trinket(rng, canvas, picture, np.array(lobes))


def _shading(rng: np.random.Generator, canvas: Canvas, head: Head, oval: Floats) -> Floats:
    """The light of one lamp and of the room on the face's relief."""
    relief = 9 * np.sqrt(np.maximum(1.08 - oval * oval, 0.01))
    tip = 3 * head.yaw
    canvas.swell(
        relief, canvas.ellipse(0.6 * tip, 0.55 * head.nose, 2.8, head.nose), rng.uniform(1, 2.4)
    )
    canvas.swell(relief, canvas.ellipse(tip, head.nose - 1.4, 2.6, 2.3), rng.uniform(0.7, 1.5))
    canvas.swell(relief, canvas.ellipse(head.yaw, head.mouth, 7, 4), 0.8)
    canvas.swell(relief, canvas.ellipse(head.yaw, head.chin - 3, 5, 3), 0.9)
    socket = rng.uniform(0.4, 1.8)
    cheek = rng.uniform(0.3, 1.3)
    for side in (-1, 1):
        canvas.swell(relief, canvas.ellipse(side * (head.half_gap - 0.5), -0.3, 5, 3.8), -socket)
        canvas.swell(relief, canvas.ellipse(side * head.half_gap, 0, 3, 2.2), 0.4 * socket)
        canvas.swell(relief, canvas.ellipse(side * 6.8, 5.5, 4.8, 5), cheek)
        canvas.swell(relief, canvas.ellipse(0.6 * tip + side * 2.2, head.nose - 0.7, 1.4, 1.5), 0.7)
    per_radius = canvas.radius / 8  # Sobel's kernel weighs 8
    slope_x = cv2.Sobel(relief, cv2.CV_32F, 1, 0, scale=per_radius)
    slope_y = cv2.Sobel(relief, cv2.CV_32F, 0, 1, scale=per_radius)
    lamp_x = rng.normal(0, 0.7)
    lamp_y = rng.normal(-0.5, 0.4)
    facing = (1 - lamp_x * slope_x - lamp_y * slope_y) / np.sqrt(1 + slope_x**2 + slope_y**2)
    ambient = rng.uniform(0.15, 0.7)
    return blur(ambient + (1 - ambient) * np.maximum(facing, 0), max(0.5, 0.12 * canvas.radius))


def _features(rng: np.random.Generator, canvas: Canvas, head: Head) -> Floats:
    """The face's own tones: skin, beard, moles, brows, nostrils and mouth."""
    u, v = canvas.grid
    grain = canvas.noise(rng, 0.25)
    face = head.skin * (1 + 0.03 * canvas.noise(rng, 2.5) + rng.uniform(0, 0.03) * grain)
    if rng.random() < 0.15:  # freckles
        face *= 1 - rng.uniform(0.15, 0.4) * ramp(grain - 1.2, 0.8)
    if rng.random() < 0.25:
        beard = ramp(v - head.nose - 0.8 + 0.03 * u * u + 0.5 * grain, 2) * rng.uniform(0.3, 1)
        face = mix(face, head.hair * (1 + 0.35 * grain), beard)
    for mole_u, mole_v in rng.uniform((-10, 3), (10, 16), (rng.integers(0, 4), 2)):
        size = rng.uniform(0.15, 0.55)
        canvas.disc(
            face, canvas.ellipse(mole_u, mole_v, size, size), head.skin * rng.uniform(0.2, 0.6)
        )

    outward = np.abs(u) - head.half_gap
    line = rng.uniform(0.02, 0.1) * np.square(outward - 0.8) - rng.uniform(2.4, 4)
    thickness = rng.uniform(0.3, 0.85) * np.clip(1 - 0.17 * outward, 0.2, 1.2)
    into_brow = np.minimum(thickness - np.abs(v - line), 0.5 * (3.9 - np.abs(outward - 0.3)))
    brows = rng.uniform(0.35, 1) * ramp(into_brow + 0.1 * grain, max(0.45, 1 / canvas.radius))
    face = mix(face, min(head.hair, 0.5 * head.skin), brows)

    tip = 2.2 * head.yaw
    spread = rng.uniform(1.1, 1.8)
    nostril = (rng.uniform(0.6, 1), rng.uniform(0.2, 0.65))
    nostril_tone = head.skin * rng.uniform(0.03, 0.45)
    smile_line = -head.skin * rng.uniform(0, 0.25)
    canvas.swell(face, canvas.ellipse(tip, head.nose + 0.4, 3.4, 1.2), -0.25 * head.skin)
    for side in (-1, 1):
        where = canvas.ellipse(
            tip + side * spread, head.nose, *nostril, -side * rng.uniform(0, 0.6)
        )
        canvas.disc(face, where, nostril_tone, 0.3)
        canvas.swell(
            face, canvas.ellipse(tip + side * 3.1, head.nose - 0.6, 0.5, 1.5), -0.25 * head.skin
        )
        canvas.swell(
            face, canvas.ellipse(side * 4.8, head.nose + 2, 0.7, 4, -0.45 * side), smile_line
        )
    return _mouth(rng, canvas, head, face)


def _mouth(rng: np.random.Generator, canvas: Canvas, head: Head, face: Floats) -> Floats:
    u, v = canvas.grid
    if v.max() < head.mouth - 3:
        return face
    half_width = rng.uniform(3.6, 5.4)
    across = (u - 1.5 * head.yaw) / half_width
    arch = 1 - across * across
    smile = rng.uniform(-0.3, 1.2)
    down = v - head.mouth - smile * (arch - 0.7)
    gape = float(rng.choice([0, 0, 0.4, 1.3])) * rng.uniform(0.5, 1.3)
    fullness = rng.uniform(0.8, 1.9)
    edge = max(0.2, 1 / canvas.radius)
    lips = ramp((gape + fullness) * arch - np.abs(down - 0.15), 1.5 * edge)
    face = face * (1 - lips * rng.uniform(0.1, 0.6) * (1 - 0.25 * np.tanh(3 * down)))
    parted = ramp(gape * arch + 0.1 - np.abs(down), edge) * ramp(arch + 0.1, 0.2)
    face = mix(face, head.skin * rng.uniform(0.03, 0.3), parted)
    if gape and rng.random() < 0.75:
        teeth = ramp(gape * (arch - 0.25) - np.abs(down), edge) * ramp(
            rng.uniform(0, 1) - down, edge
        )
        gaps = 0.3 * bump(np.sin(across * 12), 0.15)
        face = mix(face, rng.uniform(0.55, 0.95) * (1 - gaps), teeth)
    for side in (-1, 1):
        corner = canvas.ellipse(
            1.5 * head.yaw + side * half_width, head.mouth - 0.7 * smile, 0.9, 0.7
        )
        canvas.swell(face, corner, -head.skin * rng.uniform(0.1, 0.4))
    return face
