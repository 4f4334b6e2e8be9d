"""Open the data set that a command names, and report all its problems at once."""

import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from iriskit.cli.console import refuse, say, with_progress
from iriskit.datasets.drawings import LeftOut
from iriskit.datasets.layouts import read_dataset
from iriskit.datasets.names import spelled_as
from iriskit.datasets.sample import Sample
from iriskit.parallel.threads import map_in_threads

Sets = Annotated[
    list[str] | None, typer.Option("--set", help="Use only this set; may be repeated.")
]
Subject = Annotated[
    str | None,
    typer.Option(help="A regular expression whose first group finds the person in a file's name."),
]


class Split(StrEnum):
    train = "train"
    val = "val"
    test = "test"
    all = "all"


SplitOption = Annotated[Split, typer.Option(help="The part of the data to score.")]


def labelled_split(
    data: Path, split: Split, sets: list[str] | None, subject: str | None
) -> Sequence[Sample]:
    """The labelled samples of one split, checked."""
    problems: list[str] = []
    listed = read_samples(data, sets, subject, problems)
    labelled = [sample for sample in listed if sample.is_labelled]
    samples = checked([sample for sample in labelled if split in (sample.split, "all")], problems)
    if not samples:
        refuse(f"{data} has no labelled image in the split {split}. Try --split all.")
    say(f"Scoring the split {split}: {len(samples)} of {len(labelled)} labelled images.")
    return samples


def named_split(
    data: Path, split: Split, sets: list[str] | None, subject: str | None
) -> Sequence[Sample]:
    """The samples of one split whose subject is known, checked."""
    problems: list[str] = []
    listed = read_samples(data, sets, subject, problems, labelled=False)
    named = [sample for sample in listed if sample.subject]
    samples = checked([sample for sample in named if split in (sample.split, "all")], problems)
    if not samples:
        advice = "Try --split all." if named else "Give each a folder, or see --subject."
        refuse(f"{data} has no image of a named subject in the split {split}. {advice}")
    return samples


def read_samples(
    data: Path,
    sets: list[str] | None,
    subject: str | None,
    problems: list[str],
    *,
    labelled: bool = True,
) -> list[Sample]:
    """The samples of the chosen `sets`, or of all. See `read_dataset` for the rest."""
    pattern = _compile_subject(subject) if subject else None
    left_out = LeftOut()
    samples = read_dataset(data, problems, subject=pattern, labelled=labelled, left_out=left_out)
    if left_out.images:
        say(f"Undrawn images left out: {len(left_out.images)}, such as {left_out.images[0]}.")
    if left_out.shapes:
        say(f"Stray shapes left out: {len(left_out.shapes)}, such as {left_out.shapes[0]}.")
    if not any(sample.subject for sample in samples):
        say("No subjects are named, so one person may stand in two splits. See --subject.")
    return _only_sets(data, samples, sets) if sets else samples


def _compile_subject(subject: str) -> re.Pattern[str]:
    try:
        return re.compile(subject)
    except re.error as error:
        refuse(f"--subject is not a regular expression: {error}.")


def _only_sets(data: Path, samples: list[Sample], sets: list[str]) -> list[Sample]:
    known = sorted({sample.set for sample in samples})
    chosen = {spelled_as(name, known) for name in sets}
    if unknown := chosen.difference(known):
        refuse(f"{data} has no set {min(unknown)!r}. It has: {', '.join(known)}.")
    return [sample for sample in samples if sample.set in chosen]


def checked(samples: Sequence[Sample], problems: list[str]) -> Sequence[Sample]:
    """The samples, once each has been opened and nothing is wrong with the data."""
    problems_by_sample = map_in_threads(Sample.problems, samples)
    for found in with_progress(problems_by_sample, len(samples), "Checking"):
        problems += found
    if problems:
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        refuse("\n  ".join([f"The data has {count}:", *problems]))
    return samples
