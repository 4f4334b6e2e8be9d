"""`iriskit train`. Torch is imported only once the options are accepted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iriskit.cli.console import Convex, ConvexAll, Data, printable, progress_bar, refuse, say
from iriskit.cli.data import Sets, Subject, checked, read_samples
from iriskit.models.weights import DETECTORS
from iriskit.training.recipe import loss_terms

if TYPE_CHECKING:
    from iriskit.training.checkpoint import RunState


class Preset(StrEnum):
    compact = "compact"
    small = "small"
    paper = "paper"
    large = "large"
    fast = "fast"
    teacher = "teacher"


class Trainable(StrEnum):
    neural = "neural"
    boundary = "boundary"


class Device(StrEnum):
    cpu = "cpu"
    cuda = "cuda"


DeviceOption = Annotated[Device, typer.Option(help="Where to train.")]
Workers = Annotated[int | None, typer.Option(min=0, help="Processes that prepare batches.")]
# The parameters of `train` that apply to the boundary detectors too.
_FOR_BOUNDARY = ("data", "out", "engine", "seed", "sets", "subject")
_LOSSES = (
    "joined with +: D (Dice), Db (balanced Dice), B (boundary), S (surface), E (cross-entropy)."
)


def train(
    context: typer.Context,
    data: Data,
    out: Annotated[Path, typer.Option(file_okay=False, help="The run's folder. Repeat to resume.")],
    engine: Annotated[
        Trainable,
        typer.Option(help="The boundary detectors take only --seed, --set and --subject."),
    ] = Trainable.neural,
    start: Annotated[
        str | None, typer.Option("--from", help="Fine-tune this model: a bundled one, or a path.")
    ] = None,
    preset: Annotated[
        Preset | None, typer.Option(help="The network.", show_default="compact")
    ] = None,
    teacher: Annotated[
        str | None,
        typer.Option(help="A model that fills in what is not labelled, unlabelled images too."),
    ] = None,
    max_minutes: Annotated[
        float | None, typer.Option(min=0.001, help="Finish within this much training time.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Finish after this many batches.")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(min=2)] = None,
    echoes: Annotated[
        int | None, typer.Option(min=1, help="Learn from each example so often, to feed a GPU.")
    ] = None,
    rates: Annotated[
        tuple[float, float] | None,
        typer.Option(min=0, help="The peak learning rates of the encoder and the decoders."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    loss: Annotated[str | None, typer.Option(help=f"The geometry head's terms, {_LOSSES}")] = None,
    noise_loss: Annotated[str | None, typer.Option(help="The noise head's terms.")] = None,
    noise_weight: Annotated[
        float | None, typer.Option(min=0, help="The noise head's weight.")
    ] = None,
    ellipse_weight: Annotated[
        float | None, typer.Option(min=0, help="The weight of ellipses, against 1 for masks.")
    ] = None,
    convex: Convex = False,
    convex_all: ConvexAll = False,
    single_head: Annotated[
        bool, typer.Option("--single-head", help="One decoder, with lashes as a fifth class.")
    ] = False,
    pretrained: Annotated[
        bool, typer.Option(help="Start the encoder from ImageNet weights, downloaded once.")
    ] = True,
    freeze: Annotated[
        bool | None,
        typer.Option(help="Tune fewer weights, and faster.", show_default="for the bundled models"),
    ] = None,
    share: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SET=WEIGHT", help="Draw a set more or less often than the others' 1."
        ),
    ] = None,
    sets: Sets = None,
    subject: Subject = None,
    device: DeviceOption = Device.cpu,
    devices: Annotated[int, typer.Option(min=1, help="How many GPUs, or CPU processes.")] = 1,
    workers: Workers = None,
) -> None:
    """Train the network or the boundary detectors on labelled images, or tune a network to them."""
    if engine == "boundary":
        _refuse_network_options(context)
        _train_boundary(data, out, sets, subject, seed)
        return
    if start and (preset or single_head):
        refuse(
            "--from keeps that model's network, so --preset and --single-head do not go with it."
        )
    if freeze and not start:
        refuse("--freeze keeps weights that are trained already, so it needs --from.")
    if single_head and (noise_loss is not None or noise_weight is not None):
        refuse("With --single-head there is no noise head for --noise-loss or --noise-weight.")
    geometry_terms = _parse_loss(loss)
    noise_terms = _parse_loss(noise_loss)
    shares = dict(_parse_share(text) for text in share or ())
    encoder_rate, decoder_rate = rates or (None, None)

    from iriskit.training import loop
    from iriskit.training.hardware import Hardware
    from iriskit.training.model_files import load_trained
    from iriskit.training.options import Overrides, choose_recipe
    from iriskit.training.selection import needed_samples

    overrides = Overrides(
        steps=steps,
        batch_size=batch_size,
        echoes=echoes,
        encoder_rate=encoder_rate,
        decoder_rate=decoder_rate,
        loss=geometry_terms,
        noise_loss=noise_terms,
        noise_weight=noise_weight,
        ellipse_weight=ellipse_weight,
        convex="all" if convex_all else convex,
        pretrained=pretrained,
        freeze=freeze,
        seed=seed,
        shares=shares,
    )
    trained = load_trained(start) if start else None
    problems: list[str] = []
    listed = read_samples(data, sets, subject, problems)
    recipe = choose_recipe(overrides, listed, start=trained, preset=preset, single_head=single_head)
    samples = checked(needed_samples(listed, has_teacher=bool(teacher)), problems)
    count = sum(sample.split == "train" for sample in samples)
    if not count:
        refuse(f"{data} has no labelled image in the split train.")
    say(f"Training on {count} images, with {len(samples) - count} for validation.")

    with _showing_progress() as show:
        state = loop.train(
            samples,
            out,
            recipe,
            start=trained.weights if trained else None,
            teacher=load_trained(teacher) if teacher else None,
            max_minutes=max_minutes,
            hardware=Hardware(device, devices, workers),
            on_step=show,
        )
    if state is None:  # the process of a further device
        return
    before = state.history[0].get("val_iou")
    after = state.history[-1].get("val_iou")
    if start and before and after:
        say(f"IoU on val: {before:.4f} before, {after:.4f} after.")
    print(printable(str(out / "model.onnx")))


@contextmanager
def _showing_progress() -> Iterator[Callable[["RunState"], None]]:
    """A progress bar, and the function that moves it and prints each new row of the curves."""
    with progress_bar() as progress:
        task = progress.add_task("Training", total=100)

        def show(state: "RunState") -> None:
            progress.update(task, completed=100 * state.done)
            if state.history and state.history[-1]["step"] == state.step:
                say(", ".join(f"{name} {value:.5g}" for name, value in state.history[-1].items()))

        yield show


def _refuse_network_options(context: typer.Context) -> None:
    for option in context.command.params:
        source = context.get_parameter_source(str(option.name))
        is_given = source is not None and source.name == "COMMANDLINE"
        if is_given and option.name not in _FOR_BOUNDARY:
            refuse(f"{option.opts[0]} is for the network, not for --engine boundary.")


def _train_boundary(
    data: Path, out: Path, sets: list[str] | None, subject: str | None, seed: int
) -> None:
    from iriskit.training.boundary import train_boundary

    problems: list[str] = []
    listed = read_samples(data, sets, subject, problems)
    samples = checked([sample for sample in listed if sample.split == "train"], problems)
    if not samples:
        refuse(f"{data} has no image in the split train.")
    say(f"Training on {len(samples)} images.")
    for name in train_boundary(samples, out, seed=seed):
        say(f"The detector {name} is trained.")
    print(printable(str(out / DETECTORS)))


def _parse_loss(text: str | None) -> tuple[str, ...] | None:
    if text is None:
        return None
    try:
        return loss_terms(text)
    except ValueError as error:
        refuse(str(error))


def _parse_share(text: str) -> tuple[str, float]:
    name, _, weight = text.rpartition("=")
    if not name or not weight.replace(".", "", 1).isdecimal():
        refuse(f"--share takes SET=WEIGHT, such as lab=0.5, not {text!r}.")
    return name, float(weight)
