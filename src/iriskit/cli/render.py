"""`iriskit render`."""

from pathlib import Path
from typing import Annotated

import typer

from iriskit.batch.render import write_rendered_set
from iriskit.cli.console import printable, with_progress

_LONGEST_SIDE = 4096  # pixels; it bounds the time and memory that one image takes


def render(
    out: Annotated[
        Path, typer.Option(file_okay=False, help="The folder for the images and labels.")
    ],
    count: Annotated[int, typer.Option(min=1, help="How many images.")] = 10,
    shots: Annotated[int, typer.Option(min=1, help="Images of each identity.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="The first identity's seed.")] = 0,
    width: Annotated[int, typer.Option(min=96, max=_LONGEST_SIDE)] = 640,
    height: Annotated[int, typer.Option(min=72, max=_LONGEST_SIDE)] = 480,
    difficulty: Annotated[
        float, typer.Option(min=0, max=1, help="From wide open and frontal (0) to squinting (1).")
    ] = 0.3,
    visible: Annotated[
        bool, typer.Option("--visible", help="In visible light, not near infrared; still grey.")
    ] = False,
) -> None:
    """Render synthetic eyes with exact labels, as a data set that evaluate and train read."""
    images = write_rendered_set(
        out,
        count,
        shots=shots,
        seed=seed,
        size=(width, height),
        difficulty=difficulty,
        light="visible" if visible else "infrared",
    )
    written = sum(1 for _ in with_progress(images, count, "Rendering"))
    print(printable(f"{written} rendered: {out / 'images'}"))
