"""`iriskit identify`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from iriskit.cli.console import Engine, EngineName, Json, Model, load_segmenter, printable, say
from iriskit.cli.recognise import (
    NO_MATCH,
    NOT_ALL_USED,
    EyeNumber,
    GalleryFile,
    Rate,
    fields_of,
    figures_of,
)
from iriskit.recognition.captures import Choice
from iriskit.recognition.eye_files import FileEncoder
from iriskit.recognition.gallery.gallery import Gallery
from iriskit.recognition.refusal import Refusal
from iriskit.recognition.template import Template
from iriskit.recognition.threshold import FALSE_MATCH_RATE


def identify(
    gallery: GalleryFile,
    images: Annotated[
        list[Path],
        typer.Argument(
            exists=True, dir_okay=False, help="Images, records, videos or templates of one person."
        ),
    ],
    name: Annotated[str | None, typer.Option(help="Verify that it is this person.")] = None,
    false_match_rate: Rate = FALSE_MATCH_RATE,
    eye: EyeNumber = None,
    engine: Engine = EngineName.neural,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Name everyone in a gallery who matches, best first. Exit status 3 says that nobody does.

    All the eyes in the files are taken as one person's, and are searched together.
    """
    segmenter = load_segmenter(engine, model)
    with Gallery(gallery, false_match_rate=false_match_rate, create=False) as people:
        templates = _usable_templates(images, FileEncoder(segmenter, Choice(eye), people.encoder))
        if not templates:
            raise typer.Exit(NOT_ALL_USED)
        found = people.identify(templates) if name is None else [people.verify(name, templates)]
    matches = [match for match in found if match]
    if as_json:
        print(json.dumps([fields_of(match) for match in matches]))
    else:
        lines = [f"{match.name!r}: {figures_of(match)}" for match in matches]
        print(printable("\n".join(lines) or "no match"))
    raise typer.Exit(0 if matches else NO_MATCH)


def _usable_templates(paths: list[Path], encoder: FileEncoder) -> list[Template]:
    templates = []
    for path in paths:
        for outcome in encoder.each(path):
            if isinstance(outcome, Refusal):
                say(outcome.message)
            else:
                templates.append(outcome.template)
    return templates
