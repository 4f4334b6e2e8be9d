"""`iriskit compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from iriskit.cli.console import Engine, EngineName, Json, Model, load_segmenter, say
from iriskit.cli.recognise import (
    ENCODERS,
    NO_MATCH,
    NOT_ALL_USED,
    EyeNumber,
    Rate,
    fields_of,
    figures_of,
)
from iriskit.recognition import matching
from iriskit.recognition.captures import Choice
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.eye_files import FileEncoder, encoder_of_saved
from iriskit.recognition.refusal import UNUSABLE_INPUT
from iriskit.recognition.threshold import FALSE_MATCH_RATE

Source = Annotated[
    Path, typer.Argument(exists=True, dir_okay=False, help="An image, record, video or template.")
]


def compare(
    a: Source,
    b: Source,
    encoder: Annotated[
        str | None,
        typer.Option(help=ENCODERS, show_default=f"a saved template's own, or {DEFAULT_ENCODER}"),
    ] = None,
    false_match_rate: Rate = FALSE_MATCH_RATE,
    eye: EyeNumber = None,
    engine: Engine = EngineName.neural,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Tell whether two images show the same eye. Exit status 3 says that they do not."""
    segmenter = load_segmenter(engine, model)
    if encoder is None:
        encoder = encoder_of_saved([a, b]) or DEFAULT_ENCODER
    load_encoder(encoder)
    try:
        first, second = FileEncoder(segmenter, Choice(eye), encoder).pair(a, b)
    except UNUSABLE_INPUT as error:
        say(str(error))
        raise typer.Exit(NOT_ALL_USED) from error
    match = matching.compare(first, second, false_match_rate=false_match_rate)
    verdict = "match" if match else "no match"
    print(json.dumps(fields_of(match)) if as_json else f"{verdict}: {figures_of(match)}")
    raise typer.Exit(0 if match else NO_MATCH)
