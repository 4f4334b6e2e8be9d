"""What the commands share: options, messages, progress and errors."""

import errno
import functools
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NoReturn, ParamSpec, TypeVar

import cv2
import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from iriskit.batch.job import Setup
from iriskit.errors import IriskitError, needs_extra
from iriskit.io.atomic import full_disk
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.segmenter import Segmenter

Item = TypeVar("Item")
Options = ParamSpec("Options")
WRONG_CALL = 2
_DISK_FULL = errno.ENOSPC, errno.EDQUOT
_EXTRAS = {
    **dict.fromkeys(("torch", "timm", "lightning", "onnx", "onnxscript", "safetensors"), "train"),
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
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def escape_unencodable_output() -> None:
    """Have stdout spell out what its encoding lacks, as Python has stderr do."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(text: str) -> None:
    messages.print(printable(text))


def refuse(text: str) -> NoReturn:
    say(f"Error: {text}")
    raise typer.Exit(WRONG_CALL)


def load_segmenter(
    engine: str,
    model: str | None,
    *,
    convex: bool = False,
    convex_all: bool = False,
    unweighted: bool = False,
) -> Segmenter:
    """A segmenter for one of several threads."""
    try:
        return Segmenter(
            str(engine), model, "all" if convex_all else convex, threads=1, weighted=not unweighted
        )
    except ValueError as error:
        refuse(str(error))


def load_setup(engine: str, model: str | None, scheduler: str | None, **options: Any) -> Setup:
    """Options for many files at once, tried here first. Only a cluster's workers need its GPUs."""
    cv2.setNumThreads(1)
    try:
        setup = Setup.of(engine=str(engine), model=model, **options)
        cached_segmenter(**setup.options | ({"device": "cpu"} if scheduler else {}))
    except ValueError as error:
        refuse(str(error))
    return setup


def progress_bar() -> Progress:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(
        *columns,
        console=messages,
        transient=True,
        redirect_stdout=False,
        disable=not messages.is_terminal,
    )


def tracked(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    with progress_bar() as progress:
        yield from progress.track(items, total=total, description=description)


def _explanation(error: OSError) -> str:
    if error.errno in _DISK_FULL and error.filename:
        return f"{full_disk(Path(error.filename), error.errno).strerror}."
    if error.errno in _DISK_FULL:  # such as the one that the output is redirected to
        return "A disk is full. Make room, and try again."
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)


def explained(command: Callable[Options, None]) -> Callable[Options, None]:
    """Turn the errors that a user can mend into a message."""

    @functools.wraps(command)
    def run(*args: Options.args, **kwargs: Options.kwargs) -> None:
        try:
            command(*args, **kwargs)
        except ModuleNotFoundError as error:
            if (extra := _EXTRAS.get(str(error.name).split(".")[0])) is None:
                raise
            refuse(f"This {needs_extra(extra)}")
        except BrokenPipeError:
            raise
        except OSError as error:
            refuse(_explanation(error))
        except IriskitError as error:
            refuse(str(error))

    return run
