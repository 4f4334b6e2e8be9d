"""Encode many files, on every core or on a cluster. Nothing is written here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import tee
from pathlib import Path
from typing import TypeAlias

from iriskit.batch.pools import map_files, with_path_as_given
from iriskit.batch.segmenter_spec import SegmenterSpec
from iriskit.recognition.captures import Choice
from iriskit.recognition.encoding import Encoded
from iriskit.recognition.eye_files import FileEncoder
from iriskit.recognition.refusal import Refusal

Outcome: TypeAlias = Encoded | Refusal  # of one eye, or of a file that shows none


@dataclass(frozen=True)
class EncodingOptions:
    spec: SegmenterSpec
    encoder: str
    workers: int | None = None
    scheduler: str | None = None


def encode_files(
    files: Iterable[tuple[Path, Choice | None]], count: int, options: EncodingOptions
) -> Iterator[list[Outcome]]:
    """Each file's outcomes, in order. A file without a `Choice` is passed over, and has none."""
    behind, ahead = tee(files)
    results = map_files(
        partial(_encode_file, options),
        ahead,
        count,
        workers=options.workers,
        scheduler=options.scheduler,
    )
    for outcomes, (path, _) in zip(results, behind, strict=True):
        yield [_with_path_as_given(outcome, path) for outcome in outcomes]


def _encode_file(options: EncodingOptions, path: Path, choice: Choice | None) -> list[Outcome]:
    if choice is None:
        return []
    return FileEncoder(options.spec.segmenter, choice, options.encoder).each(path)


def _with_path_as_given(outcome: Outcome, path: Path) -> Outcome:
    if isinstance(outcome, Refusal):
        return outcome._replace(message=with_path_as_given(outcome.message, path))
    return outcome
