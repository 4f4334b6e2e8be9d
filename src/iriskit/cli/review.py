"""`iriskit review`."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

import typer

from iriskit.cli.console import refuse, say
from iriskit.errors import needs_extra


def review(
    results: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="A folder of results.")
    ],
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On 127.0.0.1.", show_default="a free one")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    prune: Annotated[
        bool,
        typer.Option("--prune", help="Only erase the decisions on files that the run lacks."),
    ] = False,
) -> None:
    """See every result in the browser, and accept, reject or correct it."""
    from iriskit.review.run import OpenRun

    if prune:
        erased = OpenRun(results).prune()
        for source in erased:
            say(f"Erased the decisions on {source.path}.")
        print(f"{len(erased)} erased")
        return
    try:
        from iriskit.review.server import ReviewServer, opened_in_browser
    except ModuleNotFoundError:
        refuse(f"This {needs_extra('review')}")
    server = ReviewServer(OpenRun(results), port)
    say("Open this address, and keep it to yourself. Decisions are saved at once; Ctrl+C ends.")
    print(server.address, flush=True)
    with (
        opened_in_browser(server.address) if browser else nullcontext(),
        suppress(KeyboardInterrupt),
    ):
        server.serve()
