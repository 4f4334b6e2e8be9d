"""Enrol many images."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import tee
from pathlib import Path

from iriskit.batch.pools import map_files, with_path_as_given
from iriskit.batch.segmenter_spec import SegmenterSpec
from iriskit.errors import EyeNotFound, InvalidFile, InvalidImage, UnfitImage, message_of
from iriskit.io.files import require_file
from iriskit.io.listing import SUFFIXES, walk
from iriskit.recognition.encoding import template_of
from iriskit.recognition.template import Template

_TEMPLATE_SUFFIX = ".iris"


def people_in(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each image and template below a folder, with the name of the subfolder that holds it."""
    for path in walk(folder, SUFFIXES | {_TEMPLATE_SUFFIX}):
        name, *below = path.relative_to(folder).parts or ("",)
        if not (below or path.is_dir()) or not name.strip():
            raise InvalidFile(f"{path} is in no person's folder. Move it to {folder / 'NAME'}.")
        yield path, name


@dataclass(frozen=True)
class _Encode:
    spec: SegmenterSpec
    eye: int | None
    encoder: str

    def __call__(self, path: Path, _: str) -> Template | str:
        segmenter = self.spec.segmenter
        try:
            require_file(path)
            template = template_of(path, segmenter, self.eye, self.encoder, to_enrol=True)
        except OSError as error:
            return message_of(error, path)
        except (InvalidImage, InvalidFile, EyeNotFound, UnfitImage) as error:
            return str(error)
        if template.encoder != self.encoder:
            return f"{path} is a template of the encoder {template.encoder}, not of {self.encoder}."
        return template


def templates_of(
    files: Iterable[tuple[Path, str]],
    count: int,
    spec: SegmenterSpec,
    *,
    eye: int | None,
    encoder: str,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Path, str, Template | str]]:
    """Each file and name, with its template or else the reason why it has none."""
    named, ahead = tee(files)
    results = map_files(
        _Encode(spec, eye, encoder), ahead, count, workers=workers, scheduler=scheduler
    )
    for result, (path, name) in zip(results, named, strict=True):
        yield path, name, with_path_as_given(result, path) if isinstance(result, str) else result
