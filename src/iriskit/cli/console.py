"""What the commands share: options, messages, progress and errors."""

import functools
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal, NoReturn, ParamSpec, TypedDict, TypeVar, Unpack

import cv2
import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from iriskit.batch.segmenter_spec import SegmenterSpec
from iriskit.errors import IriskitError, message_of, needs_extra
from iriskit.io.atomic import DISK_FULL, full_disk
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.segmenter import Segmenter

Item = TypeVar("Item")
Options = ParamSpec("Options")

WRONG_CALL = 2  # the exit status, as for a usage error of Typer's own
# The extra that installs each optional module.
_EXTRAS = {
    "torch": "train",
    "timm": "train",
    "lightning": "train",
    "onnx": "train",
    "onnxscript": "train",
    "safetensors": "train",
    "matplotlib": "plots",
    "distributed": "cluster",
}


class EngineName(StrEnum):
    neural = "neural"
    boundary = "boundary"
    pushpull = "pushpull"


Engine = Annotated[
    EngineName,
    typer.Option(help="The network, learned boundary detectors, or Pulling and Pushing."),
]
Unweighted = Annotated[
    bool, typer.Option("--unweighted", help="Give each boundary point the same vote.")
]
Model = Annotated[
    str | None, typer.Option(help="default, fast, synthetic, or the path of a trained model.")
]
Convex = Annotated[
    bool, typer.Option("--convex", help="Apply the convex prior to the visible pupil and iris.")
]
ConvexAll = Annotated[bool, typer.Option("--convex-all", help="Apply it to the eyeball too.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]
Device = Annotated[str, typer.Option(help="cpu, or cuda for an NVIDIA GPU.")]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Images at once.", show_default="one for each core")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Data = Annotated[
    Path,
    typer.Argument(exists=True, help="A labelled data set: its folder, index.csv or COCO file."),
]

# Markup is off: a file's name may hold anything.
messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
results = Console(markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    """Text with what a terminal would act on, or could not show, spelt out."""
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable() or character == "\n":
        return character
    return ascii(character)[1:-1]  # without its quotes


def escape_unencodable_output() -> None:
    """Have stdout spell out what its encoding lacks, as Python has stderr do."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(text: str) -> None:
    """Print a message on stderr, which leaves stdout to the results."""
    messages.print(printable(text))


def refuse(text: str) -> NoReturn:
    """End the command as a wrong call."""
    say(f"Error: {text}")
    raise typer.Exit(WRONG_CALL)


@contextmanager
def refusing_bad_options() -> Iterator[None]:
    """The library answers options that do not fit with `ValueError`. Here that is a wrong call."""
    try:
        yield
    except ValueError as error:
        refuse(str(error))


def convex_prior(convex: bool, convex_all: bool) -> bool | Literal["all"]:
    """The two switches as `Segmenter`'s one option."""
    return "all" if convex_all else convex


def load_segmenter(
    engine: str,
    model: str | None,
    *,
    convex: bool = False,
    convex_all: bool = False,
    unweighted: bool = False,
) -> Segmenter:
    """A segmenter for one of several threads."""
    prior = convex_prior(convex, convex_all)
    with refusing_bad_options():
        return Segmenter(str(engine), model, prior, threads=1, weighted=not unweighted)


class _SpecOptions(TypedDict, total=False):
    convex: bool | Literal["all"]
    weighted: bool
    device: str


def load_segmenter_spec(
    engine: str, model: str | None, scheduler: str | None, **options: Unpack[_SpecOptions]
) -> SegmenterSpec:
    """Options for many files at once, tried here first, so that bad ones fail before any work."""
    cv2.setNumThreads(1)
    with refusing_bad_options():
        spec = SegmenterSpec.of(engine=str(engine), model=model, **options)
        trial = spec.options.copy()
        if scheduler:
            trial["device"] = "cpu"  # only a cluster's workers need its GPUs
        cached_segmenter(**trial)
    return spec


def progress_bar() -> Progress:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(
        *columns,
        console=messages,
        transient=True,
        redirect_stdout=False,
        disable=not messages.is_terminal,
    )


def with_progress(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    """The items, with a progress bar while they come."""
    with progress_bar() as progress:
        yield from progress.track(items, total=total, description=description)


def _explanation(error: OSError) -> str:
    if error.errno in DISK_FULL and error.filename:
        return f"{full_disk(Path(error.filename), error.errno).strerror}."
    if error.errno in DISK_FULL:  # such as the one that the output is redirected to
        return "A disk is full. Make room, and try again."
    return message_of(error, error.filename) if error.filename else str(error)


def explained(command: Callable[Options, None]) -> Callable[Options, None]:
    """Turn the errors that a user can mend into a message."""

    @functools.wraps(command)
    def run(*args: Options.args, **kwargs: Options.kwargs) -> None:
        try:
            command(*args, **kwargs)
        except ModuleNotFoundError as error:
            package = str(error.name).partition(".")[0]
            if package not in _EXTRAS:
                raise
            refuse(f"This {needs_extra(_EXTRAS[package])}")
        except BrokenPipeError:  # as after `| head`; Typer ends quietly on it
            raise
        except OSError as error:
            refuse(_explanation(error))
        except IriskitError as error:
            refuse(str(error))

    return run
