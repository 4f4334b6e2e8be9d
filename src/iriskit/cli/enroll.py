"""`iriskit enroll`."""

from pathlib import Path
from typing import Annotated

import typer

from iriskit.batch.encode_task import EncodingOptions
from iriskit.batch.enrol import open_gallery, outcomes_of_person, people_in, saved_templates_in
from iriskit.batch.enrol_people import Findings, bulk_enrolment
from iriskit.cli.console import (
    Device,
    Engine,
    EngineName,
    Model,
    Scheduler,
    Workers,
    load_segmenter_spec,
    printable,
    refuse,
    say,
    with_progress,
)
from iriskit.cli.duplicates import warnings_as_messages, watching_duplicates
from iriskit.cli.recognise import ENCODERS, NOT_ALL_USED, EyeNumber, EyeSide, choice_of, figures_of
from iriskit.recognition.captures import Choice
from iriskit.recognition.encoder import DEFAULT_ENCODER
from iriskit.recognition.gallery.gallery import Gallery
from iriskit.recognition.refusal import Refusal


def enroll(
    gallery: Annotated[Path, typer.Argument(dir_okay=False, help="Made, if it is missing.")],
    name: Annotated[str | None, typer.Argument()] = None,
    images: Annotated[
        list[Path] | None,
        typer.Argument(exists=True, dir_okay=False, help="Images, records, videos or templates."),
    ] = None,
    people: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Or a folder with one for each name."),
    ] = None,
    skip_checks: Annotated[
        bool,
        typer.Option(
            "--skip-checks",
            help="With --people, do not seek one eye under two names, or two people under one.",
        ),
    ] = False,
    encoder: Annotated[
        str | None,
        typer.Option(
            help=f"{ENCODERS} A gallery keeps the one that it was made with.",
            show_default=f"the gallery's own, a saved template's, or {DEFAULT_ENCODER}",
        ),
    ] = None,
    eye: EyeNumber = None,
    side: EyeSide = None,
    engine: Engine = EngineName.neural,
    model: Model = None,
    device: Device = "cpu",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Add the eyes of a person, or of many, to a gallery. Poor images are refused.

    With --people, run it again to carry on after an interruption, or to add new files.
    """
    if name and name.strip() and Path(name).suffix and Path(name).is_file():
        refuse(f"{name} is a file. The person's name comes before the images.")
    is_one_person = bool(images) and not people
    is_many_people = bool(people) and name is None
    if not (is_one_person or is_many_people):
        refuse("Give a NAME and its IMAGES, or else --people FOLDER.")
    choice = choice_of(eye, side)
    count = _count_files(people, choice) if people else 0
    spec = load_segmenter_spec(engine, model, scheduler, device=device)
    may_be_templates = saved_templates_in(people) if people else images or []
    with open_gallery(gallery, encoder, may_be_templates) as opened:
        options = EncodingOptions(spec, opened.encoder, workers, scheduler)
        if people:
            refused = _enrol_people(opened, people, count, choice, options, check=not skip_checks)
        else:
            refused = _enrol_person(opened, name or "", images or [], choice, options)
    raise typer.Exit(NOT_ALL_USED if refused else 0)


def _count_files(people: Path, choice: Choice) -> int:
    """This also finds a file that is nobody's, before a gallery is made."""
    count = sum(1 for _ in people_in(people, choice))
    if not count:
        refuse(f"There is no image in {people}.")
    return count


def _enrol_person(
    gallery: Gallery, name: str, paths: list[Path], choice: Choice, options: EncodingOptions
) -> int:
    """Returns how many eyes were refused."""
    refused = 0
    for path, outcome in outcomes_of_person(paths, choice, options):
        if isinstance(outcome, Refusal):
            say(outcome.message)
            refused += 1
            continue
        eye = outcome.place.name_in(str(path))
        with warnings_as_messages(f"{eye}: "):
            is_new = gallery.enroll(name, outcome.template)
        done = "enrolled" if is_new else "already enrolled"
        print(printable(f"{done} as {name!r}: {eye}"), flush=True)
    return refused


def _enrol_people(
    gallery: Gallery,
    people: Path,
    count: int,
    choice: Choice,
    options: EncodingOptions,
    *,
    check: bool,
) -> int:
    """Returns how many eyes were refused."""
    with bulk_enrolment(gallery, will_check=check) as enrolment:
        refusals = enrolment.enrol(people_in(people, choice), count, options)
        for reasons in with_progress(refusals, count, "Enrolling"):
            for reason in reasons:
                say(reason)
        counts = enrolment.counts
        summary = (
            f"{counts.enrolled} enrolled, {counts.already_enrolled} already enrolled, "
            f"{counts.refused} refused: {gallery.path}"
        )
        print(printable(summary), flush=True)  # before the checks, which may take long
        if check:
            with watching_duplicates() as progress:
                findings = enrolment.check(progress)
            _warn_of(findings)
    return counts.refused


def _warn_of(findings: Findings) -> None:
    for name, other_name, match in findings.duplicates:
        say(f"Warning: one eye is enrolled as {name!r} and as {other_name!r}: {figures_of(match)}.")
    for name in findings.mixed_names:
        say(f"Warning: {name!r} holds the eyes of more than one person. Check its files.")
