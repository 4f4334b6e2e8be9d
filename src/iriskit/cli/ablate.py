"""`iriskit ablate`."""

from pathlib import Path
from typing import Annotated

import typer

from iriskit.cli.console import Data, say
from iriskit.cli.data import Subject, checked, read_samples
from iriskit.cli.train import Device, DeviceOption, Workers


def ablate(
    data: Data,
    out: Annotated[
        Path, typer.Option(file_okay=False, help="The folder of all runs. Repeat to resume.")
    ],
    steps: Annotated[int, typer.Option(min=1, help="Batches for each variant.")] = 400,
    base_steps: Annotated[int, typer.Option(min=1, help="Batches for the common start.")] = 2000,
    start: Annotated[
        str | None, typer.Option("--from", help="A model of the preset small, as the common start.")
    ] = None,
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="SET", help="Train nothing on this set.")
    ] = None,
    hold_out: Annotated[
        list[str] | None, typer.Option(metavar="SET:SUBJECT", help="Test on this person as well.")
    ] = None,
    subject: Subject = None,
    device: DeviceOption = Device.cpu,
    workers: Workers = None,
) -> None:
    """Run the experiments of the two-headed paper, and print their tables."""
    from iriskit.training.ablation import Plan, run_ablation
    from iriskit.training.ablation_tables import write_tables
    from iriskit.training.hardware import Hardware

    problems: list[str] = []
    listed = read_samples(data, None, subject, problems)
    samples = checked([sample for sample in listed if sample.is_labelled], problems)
    people = tuple(_parse_person(text) for text in hold_out or ())
    plan = Plan(steps, base_steps, leave_out=tuple(leave_out or ()), hold_out=people, start=start)
    columns = dict(run_ablation(samples, out, plan, Hardware(device, workers=workers), say))
    print(write_tables(out / "tables.md", columns), end="")


def _parse_person(text: str) -> tuple[str, str]:
    set_name, _, subject = text.partition(":")
    return set_name, subject
