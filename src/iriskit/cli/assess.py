"""`iriskit assess`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from iriskit.cli.console import Engine, EngineName, Json, Model, load_segmenter, printable, say
from iriskit.cli.recognise import NOT_ALL_USED, EyeNumber
from iriskit.measurements.quality import Quality
from iriskit.recognition.captures import Choice
from iriskit.recognition.eye_files import Assessed, assess_each
from iriskit.recognition.refusal import Refusal


def assess(
    images: Annotated[
        list[Path], typer.Argument(exists=True, dir_okay=False, help="Images or records.")
    ],
    eye: EyeNumber = None,
    engine: Engine = EngineName.neural,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Measure how fit images are for recognition, and say what would make them better."""
    segmenter = load_segmenter(engine, model)
    rows = []
    status = 0
    for path in images:
        for outcome in assess_each(path, segmenter, Choice(eye)):
            if isinstance(outcome, Refusal):
                say(outcome.message)
                status = NOT_ALL_USED
            elif as_json:
                rows.append(_row(path, outcome))
            else:
                print(printable(_text(path, outcome)))
    if as_json:
        print(json.dumps(rows, indent=2))
    raise typer.Exit(status)


def _row(path: Path, assessed: Assessed) -> dict[str, object]:
    quality = assessed.quality
    return {
        "file": str(path),
        "eye": assessed.place.number,
        "side": assessed.side,
        "is_fit": quality.is_fit,
        "reasons": quality.reasons,
        "faults": quality.faults,
        **_measures(quality),
    }


def _text(path: Path, assessed: Assessed) -> str:
    quality = assessed.quality
    lines = [f"{assessed.place.name_in(str(path))}: {_verdict(quality)}"]
    lines += [f"  - {reason}" for reason in quality.reasons]
    for name, value in _measures(quality).items():
        if value is not None:
            lines.append(f"  {name:22}{value:6.1f}")
    return "\n".join(lines)


def _verdict(quality: Quality) -> str:
    if quality.is_fit:
        return "fit"
    return "useless" if quality.faults else "could be better"


def _measures(quality: Quality) -> dict[str, float | None]:
    return {"score": quality.score} | asdict(quality)
