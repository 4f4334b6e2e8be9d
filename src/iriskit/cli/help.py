"""What `--help` shows beside each command's own words: an example, and switches without a type."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from iriskit.cli.console import WRONG_CALL, escape_unencodable_output, say

# By command. Each fits on a line of 80 columns, so that it can be copied.
EXAMPLES = {
    "iriskit": "iriskit segment photos --out results",
    "iriskit segment": "iriskit segment photos --out results --overlays",
    "iriskit review": "iriskit review results",
    "iriskit analyze": "iriskit analyze results --out analysis --events events.tsv",
    "iriskit export": "iriskit export coco results --out for-cvat",
    "iriskit encode": "iriskit encode photos --out templates",
    "iriskit compare": "iriskit compare first.png second.png",
    "iriskit enroll": "iriskit enroll staff.db bo first.png second.png",
    "iriskit identify": "iriskit identify staff.db visitor.png",
    "iriskit assess": "iriskit assess first.png",
    "iriskit evaluate": "iriskit evaluate labelled --split all --out scores",
    "iriskit train": "iriskit train labelled --from default --out runs/lab",
    "iriskit ablate": "iriskit ablate labelled --out runs/ablation",
    "iriskit experiment": "iriskit experiment labelled --out runs/experiment",
    "iriskit render": "iriskit render --out eyes --count 4 --shots 2",
    "iriskit gallery": "iriskit gallery list staff.db",
    "iriskit gallery list": "iriskit gallery list staff.db --json",
    "iriskit gallery duplicates": "iriskit gallery duplicates staff.db",
    "iriskit gallery remove": "iriskit gallery remove staff.db bo",
    "iriskit gallery export": "iriskit gallery export staff.db staff.jsonl",
    "iriskit gallery import": "iriskit gallery import staff.db staff.jsonl",
    "iriskit labels": "iriskit labels vote ann bo cy --out voted",
    "iriskit labels vote": "iriskit labels vote ann bo cy --out voted",
    "iriskit labels align": "iriskit labels align lashes --out aligned",
}


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


class Group(TyperGroup):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        escape_unencodable_output()  # no callback would do: help is printed before those run
        with _explaining_failed_output():
            return super().main(*args, **kwargs)

    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


@contextmanager
def _explaining_failed_output() -> Iterator[None]:
    """Help, the version and the last of a buffer are written outside of any command."""
    try:
        try:
            yield
        finally:
            if sys.stdout is not None:  # as it is where the output was closed
                sys.stdout.flush()
    except OSError as error:
        # Python would try the buffer again as it exits; see its note on SIGPIPE in `signal`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # as after `| head`
            sys.exit(1)
        say(f"Error: The output cannot be written: {error.strerror}.")
        sys.exit(WRONG_CALL)


def _with_bare_switches(parameters: list[Any]) -> list[Any]:
    """Typer would show `<bool>` after a switch, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


def add_help(app: typer.Typer, path: str = "iriskit") -> None:
    """Give an app, and each command below it, its example and bare switches."""
    app.info.cls = Group
    app.info.epilog = _epilog(path)
    for command in app.registered_commands:
        assert command.callback
        command.cls = Command
        name = command.name or command.callback.__name__
        command.epilog = _epilog(f"{path} {name}")
    for group in app.registered_groups:
        assert group.typer_instance
        add_help(group.typer_instance, f"{path} {group.name}")


def _epilog(path: str) -> str | None:
    return f"Example: {EXAMPLES[path]}" if path in EXAMPLES else None
