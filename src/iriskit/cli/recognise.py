"""What the recognition commands share: their options, exit statuses and way to show a match."""

import math
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from iriskit.cli.console import refusing_bad_options
from iriskit.recognition.captures import Choice
from iriskit.recognition.encoder import encoder_names
from iriskit.recognition.matching import Match
from iriskit.recognition.threshold import require_rate

NOT_ALL_USED = 1  # the exit status when a file, or one of its eyes, could not be used
NO_MATCH = 3  # the exit status
ENCODERS = f"One of {', '.join(encoder_names())}."


class SideName(StrEnum):
    left = "left"
    right = "right"


def _checked_rate(rate: float) -> float:
    with refusing_bad_options():
        require_rate(rate)
    return rate


GalleryFile = Annotated[
    Path, typer.Argument(exists=True, dir_okay=False, help="The gallery's file.")
]
Rate = Annotated[
    float, typer.Option(callback=_checked_rate, help="How often a stranger may match.")
]
EncoderName = Annotated[str, typer.Option(help=ENCODERS)]
EyeNumber = Annotated[
    int | None,
    typer.Option(
        "--eye", min=0, help="Only this eye: 0 is a frame's leftmost, or a record's first."
    ),
]
EyeSide = Annotated[
    SideName | None,
    typer.Option(help="Which of the person's own eyes it is. It also chooses among a record's."),
]


def choice_of(eye: int | None, side: SideName | None) -> Choice:
    return Choice(eye, side.value if side else None)


def fields_of(match: Match) -> dict[str, object]:
    return asdict(match) | {"is_match": match.is_match}


def figures_of(match: Match) -> str:
    return (
        f"distance {match.distance:.3f} against a threshold of {match.threshold:.3f}, "
        f"turned by {math.degrees(match.rotation):.1f} degrees"
    )
