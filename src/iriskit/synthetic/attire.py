"""What surrounds a rendered face: room, clothes, hair, and the trinkets that look like eyes."""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.synthetic.canvas import Canvas
from iriskit.synthetic.clutter import clutter
from iriskit.synthetic.texture import blur, clouds, mix, ramp


def room(rng: np.random.Generator, canvas: Canvas) -> Floats:
    """Clutter, a plain wall, or lights out of focus."""
    height, width = canvas.shape
    kind = rng.random()
    if kind < 0.45:  # at half the size, as it lies out of focus
        half = clutter(rng, (height // 2 + 1, width // 2 + 1))
        return np.asarray(cv2.resize(half, (width, height)), np.float32)
    shading = rng.uniform(0, 0.2) * clouds(rng, canvas.shape, rng.uniform(25, 200))
    wall: Floats = rng.uniform(0.03, 0.95) * (1 + shading)
    if kind < 0.65:
        bokeh = rng.uniform(2, 14)
        for x, y in rng.uniform(0, (width, height), (rng.integers(4, 20), 2)):
            canvas.disc(wall, Ellipse(x, y, bokeh, bokeh), rng.uniform(0.3, 1))
        wall = blur(wall, rng.uniform(0.5, 2))
    return wall


def cloth(rng: np.random.Generator, canvas: Canvas) -> Floats:
    """Plain, knitted, striped, dotted or flowered, in folds."""
    u, v = canvas.grid
    tone = rng.uniform(0.15, 0.97) ** 2
    fabric = tone * (1 + rng.uniform(0.03, 0.25) * canvas.noise(rng, rng.uniform(3, 9)))
    kind = rng.choice(["plain", "knitted", "striped", "dotted", "flowered"])
    if kind == "plain":
        return fabric
    pitch = max(rng.uniform(0.2, 1.2), 0.6 / canvas.radius)  # in iris radii to the radian
    if kind == "knitted":
        stitches = np.sin(u / pitch) * np.sin(v / pitch + 2 * np.abs(np.sin(u / pitch / 2)))
        return fabric * (1 + rng.uniform(0.2, 0.6) * (stitches + 0.5 * canvas.noise(rng, pitch)))
    if kind == "striped":
        pattern = np.sin((u + rng.normal(0, 1) * v) / pitch + canvas.noise(rng, 12))
    elif kind == "dotted":
        pattern = np.sin(u / pitch) + np.sin(v / pitch) - rng.uniform(0.6, 1.5)
    else:
        petals = canvas.noise(rng, 2 + 3 * pitch) + 0.3 * canvas.noise(rng, pitch)
        pattern = np.sin(petals * rng.uniform(1.5, 4)) - 0.3
    return mix(fabric, rng.random(), ramp(pattern, 0.5))


def head_hair(rng: np.random.Generator, canvas: Canvas, tone: float) -> tuple[Floats, Floats]:
    """The tone of straight or curly hair at each pixel, and its strands as unit noise."""
    u, v = canvas.grid
    if rng.random() < 0.3:
        strands = np.sin(4 * canvas.noise(rng, rng.uniform(1, 3))) + 0.6 * canvas.noise(rng, 0.4)
    else:  # it falls to both sides from a parting
        flow = np.arctan2(u - rng.normal(0, 3), v + 23) * 25 + rng.uniform(0, 1) * canvas.noise(
            rng, 7
        )
        columns = flow * min(rng.uniform(1.5, 5), canvas.radius) + 256
        noise = rng.standard_normal((16, 512), np.float32)
        strands = cv2.remap(noise, columns, v / 7, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    sheen = 0.25 * canvas.noise(rng, 6)
    return tone * np.maximum(1 + rng.uniform(0.15, 0.45) * strands + sheen, 0.1), strands


def trinket(rng: np.random.Generator, canvas: Canvas, picture: Floats, places: Floats) -> None:
    """The same button, stone or ring at each of the (n, 2) places: round, dark-cored and glossy."""
    size = rng.uniform(0.5, 2.2)
    aspect = rng.uniform(0.7, 1.3)
    rim_tone = rng.random()
    core_tone = rng.random() ** 3
    core = size * rng.uniform(0.3, 0.85)
    is_glossy = rng.random() < 0.6
    for u, v in places:
        canvas.disc(picture, canvas.ellipse(u, v, size, size * aspect), rim_tone)
        canvas.disc(picture, canvas.ellipse(u, v, core, core * aspect), core_tone)
        if is_glossy:
            canvas.disc(picture, canvas.ellipse(u - core / 3, v - core / 3, 0.2, 0.2), 1)


def spectacles(
    rng: np.random.Generator, canvas: Canvas, picture: Floats, half_gap: float
) -> Floats:
    """Rims, bridge and arms over eyes that lie `half_gap` to each side."""
    turn = np.linspace(0, 2 * math.pi, 33)
    roundness = rng.uniform(0.45, 1)
    half_width = half_gap - rng.uniform(0.7, 1.3)
    u = half_width * np.sign(np.cos(turn)) * np.abs(np.cos(turn)) ** roundness
    v = rng.uniform(2.4, 4) * np.sign(np.sin(turn)) * np.abs(np.sin(turn)) ** roundness + 0.5
    level = np.full_like(turn, -0.6)
    paths = [canvas.place(np.linspace(-1, 1, len(turn)) * (half_gap - half_width), level)]
    for side in (-1, 1):
        paths.append(canvas.place(u + side * half_gap, v))
        paths.append(canvas.place(side * np.linspace(half_gap + half_width, 12, len(turn)), level))
        glare = canvas.ellipse(side * half_gap + rng.normal(0, 1.5), rng.normal(0, 1.5), 2.5, 1.5)
        canvas.swell(picture, glare, 0.4 * rng.random() ** 3)
    rims = canvas.strokes(np.array(paths), rng.uniform(0.15, 0.75))
    return mix(picture, 0.8 * rng.random() ** 3, rims)
