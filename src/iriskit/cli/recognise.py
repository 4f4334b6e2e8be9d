"""`iriskit compare`, `enroll`, `identify` and `assess`."""

import json
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from iriskit.batch.enrol import people_in, templates_of
from iriskit.cli.console import (
    Device,
    Engine,
    EngineName,
    Json,
    Model,
    Scheduler,
    Workers,
    load_segmenter,
    load_segmenter_spec,
    printable,
    refuse,
    say,
    with_progress,
)
from iriskit.errors import AlreadyEnrolled, EyeNotFound, InvalidFile, InvalidImage, UnfitImage
from iriskit.parallel.threads import batched
from iriskit.recognition import matching
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.encoding import pair_of, quality_of, template_of
from iriskit.recognition.gallery.gallery import Gallery
from iriskit.recognition.matching import Match
from iriskit.recognition.template import Template
from iriskit.recognition.threshold import FALSE_MATCH_RATE, require_rate

UNUSABLE, NO_MATCH = 1, 3  # exit statuses
_UNUSABLE = (InvalidImage, InvalidFile, EyeNotFound, UnfitImage)
_BLOCK = 100  # templates that are written at once
_Encoded = tuple[Path, str, Template]


def _checked_rate(rate: float) -> float:
    try:
        require_rate(rate)
    except ValueError as error:
        refuse(str(error))
    return rate


Source = Annotated[
    Path, typer.Argument(exists=True, dir_okay=False, help="An image or a template.")
]
Images = Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)]
GalleryFile = Annotated[
    Path, typer.Argument(exists=True, dir_okay=False, help="The gallery's file.")
]
Rate = Annotated[
    float, typer.Option(callback=_checked_rate, help="How often a stranger may match.")
]
EncoderName = Annotated[str, typer.Option(help="learnt-1 or gabor-1.")]
GalleryEncoder = Annotated[
    str | None,
    typer.Option(
        help="learnt-1 or gabor-1. A gallery keeps the one that it was made with.",
        show_default=f"the gallery's own, or {DEFAULT_ENCODER}",
    ),
]
Which = Annotated[
    int | None,
    typer.Option("--eye", min=0, help="Of several eyes in a frame, which; 0 is leftmost."),
]


def compare(
    a: Source,
    b: Source,
    encoder: EncoderName = DEFAULT_ENCODER,
    false_match_rate: Rate = FALSE_MATCH_RATE,
    eye: Which = None,
    engine: Engine = EngineName.neural,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Tell whether two images show the same eye. Exit status 3 says that they do not."""
    segmenter = load_segmenter(engine, model)
    load_encoder(encoder)
    with _usable():
        first, second = pair_of(a, b, segmenter, eye, encoder)
    match = matching.compare(first, second, false_match_rate=false_match_rate)
    verdict = "match" if match else "no match"
    print(json.dumps(_fields(match)) if as_json else f"{verdict}: {_figures(match)}")
    raise typer.Exit(0 if match else NO_MATCH)


def enroll(
    gallery: Annotated[Path, typer.Argument(dir_okay=False, help="Made, if it is missing.")],
    name: Annotated[str | None, typer.Argument()] = None,
    images: Annotated[list[Path] | None, typer.Argument(exists=True, dir_okay=False)] = None,
    people: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Or a folder with one for each name."),
    ] = None,
    encoder: GalleryEncoder = None,
    eye: Which = None,
    engine: Engine = EngineName.neural,
    model: Model = None,
    device: Device = "cpu",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Add images or templates of a person, or of many, to a gallery. Poor images are refused."""
    if name and name.strip() and Path(name).suffix and Path(name).is_file():
        refuse(f"{name} is a file. The person's name comes before the images.")
    if (name is not None) if people else not images:
        refuse("Give a NAME and its IMAGES, or else --people FOLDER.")
    files = people_in(people) if people else [(image, name or "") for image in images or ()]
    if not (count := sum(1 for _ in (people_in(people) if people else files))):
        refuse(f"There is no image in {people}.")
    setup = load_segmenter_spec(engine, model, scheduler, device=device)
    with Gallery(gallery, encoder=encoder) as opened:
        results = templates_of(
            files,
            count,
            setup,
            eye=eye,
            encoder=opened.encoder,
            workers=workers,
            scheduler=scheduler,
        )
        if people:
            usable = _enrol_all(
                opened, _with_template(with_progress(results, count, "Enrolling")), count
            )
        else:
            usable = _enrol_each(opened, _with_template(results))
    raise typer.Exit(0 if usable == count else UNUSABLE)


def _with_template(results: Iterable[tuple[Path, str, Template | str]]) -> Iterator[_Encoded]:
    for path, name, result in results:
        if isinstance(result, str):
            say(result)
        else:
            yield path, name, result


def _enrol_each(gallery: Gallery, results: Iterable[_Encoded]) -> int:
    usable = 0
    for image, name, template in results:
        with warnings.catch_warnings(
            record=True, action="always", category=AlreadyEnrolled
        ) as seen:
            done = "enrolled" if gallery.enroll(name, template) else "already enrolled"
        for warning in seen:
            say(f"Warning: {image}: {warning.message}")
        print(printable(f"{done} as {name!r}: {image}"), flush=True)
        usable += 1
    return usable


def _enrol_all(gallery: Gallery, results: Iterable[_Encoded], count: int) -> int:
    usable = new = 0
    for block in batched(results, _BLOCK):
        new += gallery.add((name, template) for _, name, template in block)
        usable += len(block)
    summary = f"{new} enrolled, {usable - new} already enrolled, {count - usable} refused"
    print(printable(f"{summary}: {gallery.path}"))
    return usable


def identify(
    gallery: GalleryFile,
    image: Source,
    name: Annotated[str | None, typer.Option(help="Verify that it is this person.")] = None,
    false_match_rate: Rate = FALSE_MATCH_RATE,
    eye: Which = None,
    engine: Engine = EngineName.neural,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Name everyone in a gallery who matches, best first. Exit status 3 says that nobody does."""
    segmenter = load_segmenter(engine, model)
    with Gallery(gallery, false_match_rate=false_match_rate, create=False) as people:
        with _usable():
            template = template_of(image, segmenter, eye, people.encoder)
        found = people.identify(template) if name is None else [people.verify(name, template)]
    matches = [match for match in found if match]
    lines = [f"{match.name!r}: {_figures(match)}" for match in matches] or ["no match"]
    print(json.dumps([_fields(m) for m in matches]) if as_json else printable("\n".join(lines)))
    raise typer.Exit(0 if matches else NO_MATCH)


def assess(
    images: Images,
    eye: Which = None,
    engine: Engine = EngineName.neural,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Measure how fit images are for recognition, and say what would make them better."""
    segmenter, rows = load_segmenter(engine, model), []
    for image in images:
        try:
            quality = quality_of(image, segmenter, eye)
        except _UNUSABLE as error:
            say(str(error))
            continue
        measures = {"score": quality.score} | asdict(quality)
        verdict = {"is_fit": quality.is_fit, "reasons": quality.reasons, "faults": quality.faults}
        rows.append({"file": str(image)} | verdict | measures)
        if not as_json:
            word = "fit" if quality.is_fit else "useless" if quality.faults else "could be better"
            lines = [f"{image}: {word}", *(f"  - {reason}" for reason in quality.reasons)]
            lines += [f"  {name:22}{value:6.1f}" for name, value in measures.items()]
            print(printable("\n".join(lines)))
    if as_json:
        print(json.dumps(rows, indent=2))
    raise typer.Exit(0 if len(rows) == len(images) else UNUSABLE)


@contextmanager
def _usable() -> Iterator[None]:
    try:
        yield
    except _UNUSABLE as error:
        say(str(error))
        raise typer.Exit(UNUSABLE) from error


def _fields(match: Match) -> dict[str, Any]:
    return asdict(match) | {"is_match": match.is_match}


def _figures(match: Match) -> str:
    return (
        f"distance {match.distance:.3f} against a threshold of {match.threshold:.3f}, "
        f"turned by {math.degrees(match.rotation):.1f} degrees"
    )
