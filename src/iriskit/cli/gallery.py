"""`iriskit gallery`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from iriskit.cli.console import Json, explained, printable, refuse
from iriskit.cli.duplicates import watching_duplicates
from iriskit.cli.recognise import GalleryFile, fields_of, figures_of
from iriskit.recognition.gallery.export import read_entries
from iriskit.recognition.gallery.gallery import Gallery

galleries = typer.Typer(no_args_is_help=True, help="List, check, remove, export and import people.")


@galleries.command("list", no_args_is_help=True)
@explained
def list_names(gallery: GalleryFile, as_json: Json = False) -> None:
    """Show everyone who is enrolled, and how many templates each has."""
    with Gallery(gallery, create=False) as people:
        names = people.names()
    lines = [f"{count}\t{printable(repr(name))}" for name, count in names.items()]
    print(json.dumps(names) if as_json else "\n".join(lines))


@galleries.command(no_args_is_help=True)
@explained
def duplicates(gallery: GalleryFile, as_json: Json = False) -> None:
    """Show each two names that share an eye, best first. It compares every pair of templates."""
    with Gallery(gallery, create=False) as people, watching_duplicates() as progress:
        pairs = people.duplicates(progress=progress)
    if as_json:
        rows = [
            fields_of(match) | {"name": name, "other_name": other_name}
            for name, other_name, match in pairs
        ]
        print(json.dumps(rows))
    else:
        lines = [f"{name!r} and {other!r}: {figures_of(match)}" for name, other, match in pairs]
        print(printable("\n".join(lines) or "no duplicates"))


@galleries.command(no_args_is_help=True)
@explained
def remove(gallery: GalleryFile, name: str) -> None:
    """Erase a person from the file."""
    with Gallery(gallery, create=False) as people:
        print(f"{people.remove(name)} erased")


@galleries.command(no_args_is_help=True)
@explained
def export(gallery: GalleryFile, file: Path) -> None:
    """Write every name and template to a new file of JSON lines."""
    with Gallery(gallery, create=False) as people:
        print(f"{people.export(file)} exported")


@galleries.command("import", no_args_is_help=True)
@explained
def import_from(
    gallery: Annotated[Path, typer.Argument(dir_okay=False, help="Made, if it is missing.")],
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
) -> None:
    """Add all of an export to a gallery, or nothing if any of it is damaged."""
    encoders = {template.encoder for _, template in read_entries(file)}  # and it is checked
    if len(encoders) > 1:
        refuse(
            f"{file} holds templates of several encoders ({', '.join(sorted(encoders))}), and a "
            "gallery has one. Import each export into a gallery of its own."
        )
    with Gallery(gallery, encoder=min(encoders, default=None)) as people:
        print(f"{people.import_from(file)} imported")
