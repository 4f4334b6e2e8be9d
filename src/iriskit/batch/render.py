"""Write rendered eyes as a data set in the `index.csv` layout."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TypeAlias

from iriskit.datasets.index import ELLIPSE_PARTS
from iriskit.io.files import require_empty
from iriskit.io.image_writer import write_picture
from iriskit.io.table_writer import new_table
from iriskit.masks import MASK_NAMES
from iriskit.parallel.threads import map_in_threads
from iriskit.synthetic.render import render_eye
from iriskit.synthetic.tones import Light

_IndexEntry: TypeAlias = dict[str, str | float]  # a line of `index.csv`, by column
_INDEX_COLUMNS = (
    "set",
    "subject",
    "image",
    *(f"{name}_mask" for name in MASK_NAMES),
    *(f"pupil_{part}" for part in ELLIPSE_PARTS),
    *(f"limbus_{part}" for part in ELLIPSE_PARTS),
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

    def render_and_write(number: int) -> _IndexEntry:
        identity = seed + number // shots
        shot = number % shots
        eye = render_eye(identity, shot, size=size, difficulty=difficulty, light=light)
        file_name = f"eye-{identity:04}-{shot}.png"
        entry: _IndexEntry = {"set": "synthetic", "subject": identity}
        write_picture(out / "images" / file_name, eye.image)
        entry["image"] = f"images/{file_name}"
        for name, mask in eye.masks.items():
            write_picture(out / name / file_name, mask)
            entry[f"{name}_mask"] = f"{name}/{file_name}"
        for name, ellipse in (("pupil", eye.pupil), ("limbus", eye.limbus)):
            for part, value in asdict(ellipse).items():
                entry[f"{name}_{part}"] = value
        return entry

    with new_table(out / "index.csv", _INDEX_COLUMNS) as table:
        for entry in map_in_threads(render_and_write, range(count)):
            table.add(entry)
            yield out / str(entry["image"])
