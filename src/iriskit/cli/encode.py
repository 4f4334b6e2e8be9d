"""`iriskit encode`."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from iriskit.batch.encode_folder import TABLE, plan_encoding, write_templates
from iriskit.batch.encode_task import EncodingOptions
from iriskit.batch.inputs import describe_unsupported
from iriskit.cli.console import (
    Device,
    Engine,
    EngineName,
    Model,
    Overwrite,
    Scheduler,
    Workers,
    load_segmenter_spec,
    printable,
    say,
    with_progress,
)
from iriskit.cli.recognise import NOT_ALL_USED, EncoderName, EyeNumber, EyeSide, choice_of
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.refusal import Refusal


def encode(
    inputs: Annotated[
        list[Path], typer.Argument(exists=True, help="Images, records, videos, or folders of them.")
    ],
    out: Annotated[
        Path, typer.Option(file_okay=False, help=f"The folder for the templates and {TABLE}.")
    ],
    overwrite: Overwrite = False,
    encoder: EncoderName = DEFAULT_ENCODER,
    eye: EyeNumber = None,
    side: EyeSide = None,
    engine: Engine = EngineName.neural,
    model: Model = None,
    device: Device = "cpu",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Write a template of each eye, and a table of their quality. A video gives its best frame."""
    started = time.monotonic()
    load_encoder(encoder)
    spec = load_segmenter_spec(engine, model, scheduler, device=device)
    options = EncodingOptions(spec, encoder, workers, scheduler)
    plan = plan_encoding(inputs, out, overwrite=overwrite)
    results = write_templates(plan, choice_of(eye, side), options)
    counts: Counter[str] = Counter()
    for outcomes in with_progress(results, len(plan.inputs), "Encoding"):
        for outcome in outcomes:
            if isinstance(outcome, Refusal):
                say(outcome.message)
                counts["refused"] += 1
            else:
                counts["encoded"] += 1
                counts["useless"] += bool(outcome.template.faults)
    seconds = time.monotonic() - started
    print(printable(f"{_summary(counts, plan.unsupported)}, in {seconds:.1f} s: {out / TABLE}"))
    raise typer.Exit(NOT_ALL_USED if counts["refused"] else 0)


def _summary(counts: Counter[str], unsupported: Counter[str]) -> str:
    summary = f"{counts['encoded']} encoded"
    if counts["useless"]:
        summary += f" ({counts['useless']} too poor to enrol)"
    summary += f", {counts['refused']} refused"
    if unsupported:
        summary += f", {describe_unsupported(unsupported)}"
    return summary
