"""The things that a person decides on, and what can be decided.

A *picture* is a still image, one image of a record, or a frame of a video. It is known by its input
and by its `place` in that, from 0.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from iriskit.decisions.drawing import DrawnEye

Verdict: TypeAlias = Literal["accepted", "corrected", "rejected"]
SpanKind: TypeAlias = Literal["blink", "no_blink", "bad"]


class Content(NamedTuple):
    """What a decision belongs to. Its folder is no part of it, so an input may move."""

    name: str  # the last part of the input's path; among many files, checksums alone collide
    checksum: int  # CRC-32


@dataclass(frozen=True)
class Decision:
    """On one picture. It holds all its eyes, so it does not depend on the model's output."""

    shape: tuple[int, int]  # height and width
    eyes: tuple[DrawnEye, ...]  # none where the picture shows no eye
    is_edited: bool = False
    is_rejected: bool = False

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.is_edited, self.is_rejected)


def verdict_of(is_edited: bool, is_rejected: bool) -> Verdict:
    if is_rejected:
        return "rejected"
    return "corrected" if is_edited else "accepted"


class Span(NamedTuple):
    """Frames of a video, for all its eyes. Where spans overlap, the later one counts."""

    id: int
    first: int
    last: int  # included
    kind: SpanKind


def kinds_by_frame(spans: Iterable[Span]) -> dict[int, SpanKind]:
    """Of the frames that lie in any of these spans, which go from the oldest."""
    return {frame: span.kind for span in spans for frame in range(span.first, span.last + 1)}
