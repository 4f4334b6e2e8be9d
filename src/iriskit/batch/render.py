"""Write rendered eyes as a data set in the `index.csv` layout."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from iriskit.datasets.index import ELLIPSE_PARTS
from iriskit.io.files import require_empty
from iriskit.io.image_writer import write_picture
from iriskit.io.table_writer import new_table
from iriskit.masks import MASK_NAMES
from iriskit.measurements.rows import Row
from iriskit.parallel.threads import map_in_threads
from iriskit.synthetic.globe import Light
from iriskit.synthetic.render import render_eye

_COLUMNS = (
    *("set", "subject", "image"),
    *(f"{name}_mask" for name in MASK_NAMES),
    *(f"{name}_{part}" for name in ("pupil", "limbus") for part in ELLIPSE_PARTS),
)


def write_rendered_set(
    out: Path,
    count: int,
    *,
    shots: int,
    seed: int,
    size: tuple[int, int],
    difficulty: float,
    light: Light = "infrared",
) -> Iterator[Path]:
    """Render `count` images, `shots` of each identity from `seed` on, and yield their paths."""
    require_empty(out)

    def write(number: int) -> Row:
        identity, shot = seed + number // shots, number % shots
        eye = render_eye(identity, shot, size=size, difficulty=difficulty, light=light)
        row: Row = {"set": "synthetic", "subject": identity}
        pictures = [("image", "images", eye.image)]
        for column, folder, pixels in pictures + [
            (f"{n}_mask", n, m) for n, m in eye.masks.items()
        ]:
            row[column] = f"{folder}/eye-{identity:04}-{shot}.png"
            write_picture(out / row[column], pixels)
        for name, ellipse in (("pupil", eye.pupil), ("limbus", eye.limbus)):
            row |= {f"{name}_{part}": value for part, value in asdict(ellipse).items()}
        return row

    with new_table(out / "index.csv", _COLUMNS) as table:
        for row in map_in_threads(write, range(count)):
            table.add(row)
            yield out / row["image"]
