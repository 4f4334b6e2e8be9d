"""A folder of results as a data set: the pictures that a person accepted or corrected."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from iriskit.datasets.sample import CLOSED, NO_EYE, Sample
from iriskit.datasets.sides import side_named
from iriskit.decisions.decision import Content, Decision, kinds_by_frame
from iriskit.decisions.drawing import DrawnEye
from iriskit.decisions.store import Input, Store
from iriskit.errors import InvalidFile, InvalidImage
from iriskit.geometry.shapes import Box, Ellipse, Mask
from iriskit.io.fingerprints import content_checksum
from iriskit.io.image import images_in, read_grey
from iriskit.io.pixels import Grey
from iriskit.io.tables import read_table
from iriskit.io.video import read_frames

# Iris radii from an eye's middle to the edges of its crop. Training takes the picture of a shut eye
# to be six wide.
_SHUT_EYE_REACH = 3


def read_reviewed(results: Path, set_name: str, problems: list[str]) -> list[Sample]:
    """A sample for each eye, and for each picture without one. None has a split."""
    store = Store(results)
    kept = {source: found for source in store.inputs() if (found := _to_learn(store, source))}
    lost = {source.content for source in kept if _content_at(source.path) != source.content}
    moved = _listed_paths(results, lost)
    samples: list[Sample] = []
    for source, decisions in kept.items():
        if source.content in lost and source.content not in moved:
            problems.append(
                f"{source.path} has moved or changed since it was reviewed. Put it back, or "
                "segment it where it lies and run this from the same folder. If it is gone for "
                f"good, segment again and run: iriskit review {results} --prune"
            )
            continue
        path = moved.get(source.content, source.path)
        samples += _samples_of_input(source._replace(path=path), decisions, set_name)
    if not problems and not any(sample.is_labelled for sample in samples):
        raise InvalidFile(
            f"{results} is a folder of results in which no open eye is accepted or corrected. "
            f"Do that first, with: iriskit review {results}"
        )
    return samples


def _to_learn(store: Store, source: Input) -> dict[int, Decision]:
    """By place."""
    kinds = kinds_by_frame(store.spans(source.content)) if source.is_video else {}
    return {
        place: decision
        for place, decision in store.decisions(source.content).items()
        if not decision.is_rejected and kinds.get(place) != "bad"
    }


def _listed_paths(results: Path, wanted: set[Content]) -> dict[Content, Path]:
    """Where the run's table has these inputs, which may have been moved and segmented again."""
    table = results / "results.csv"
    if not wanted or not table.exists():
        return {}
    names = {content.name for content in wanted}
    files = {row["file"] for _, row in read_table(table, "file")}
    paths = [Path(file).absolute() for file in sorted(files) if Path(file).name in names]
    return {content: path for path in paths if (content := _content_at(path)) in wanted}


def _content_at(path: Path) -> Content | None:
    try:
        return Content(path.name, content_checksum(path))
    except (InvalidImage, OSError):
        return None


def _samples_of_input(
    source: Input, decisions: Mapping[int, Decision], set_name: str
) -> Iterator[Sample]:
    readers: dict[int, Callable[[], Grey]] = {}
    if source.is_video:  # which is decoded once, since training draws its frames at random
        frames = itertools.islice(read_frames(source.path), max(decisions) + 1)
        for number, frame in enumerate(frames):
            if number in decisions and frame.grey is not None:
                readers[number] = frame.grey.copy
    else:
        readers = {place: partial(_read_still, source.path, place) for place in decisions}
    for place, read in readers.items():
        name = f"{source.path}#{place}" if source.is_video or place else source.path
        subject = source.path.name if source.is_video else ""
        yield from _samples_of_picture(
            Sample(Path(name), set_name, subject), decisions[place], read
        )


def _read_still(path: Path, place: int) -> Grey:
    return read_grey(images_in(path)[place])


def _samples_of_picture(
    picture: Sample, decision: Decision, read: Callable[[], Grey]
) -> Iterator[Sample]:
    """A sample holds one eye, so a picture of several is cut between them."""
    if not decision.eyes:
        reader = partial(_read_part, read, decision.shape, Box.of(decision.shape))
        yield replace(picture, state=NO_EYE, image_reader=reader)
    for number, eye in enumerate(decision.eyes):
        box = _box_of(eye, decision)
        if box is None or box.is_empty:
            continue
        sample = replace(
            picture,
            image=Path(f"{picture.image}#eye{number}") if number else picture.image,
            eye=side_named(eye.side or "") or "",
            image_reader=partial(_read_part, read, decision.shape, box),
        )
        if eye.is_shut:
            yield replace(sample, state=CLOSED)
        else:
            yield replace(
                sample,
                readers=(partial(_read_masks, eye, decision.shape, box),),
                pupil=_within(eye.pupil, box),
                limbus=_within(eye.limbus, box),
            )


def _box_of(eye: DrawnEye, decision: Decision) -> Box | None:
    """The part of the picture that shows this eye alone. None for a shut one that lies anywhere.

    Such a picture may be a whole face, which must not be learnt as one shut eye.
    """
    if eye.place is None:
        return None
    frame = Box.of(decision.shape)
    others = [other.place for other in decision.eyes if other is not eye]
    x, y = eye.place.centre
    near = _SHUT_EYE_REACH * eye.place.radius
    reach = near if eye.is_shut else math.inf
    for other in others:
        halfway = max(abs(other.x - x), abs(other.y - y)) / 2 if other else near
        reach = min(reach, max(halfway, eye.place.a))
    if reach == math.inf:
        return frame
    return Box.spanning(x - reach, y - reach, x + reach, y + reach).within(frame)


def _within(outline: Ellipse | None, box: Box) -> Ellipse | None:
    return outline and replace(outline, x=outline.x - box.left, y=outline.y - box.top)


def _read_part(read: Callable[[], Grey], shape: tuple[int, int], box: Box, name: Path) -> Grey:
    grey = read()
    if grey.shape != shape:
        raise InvalidFile(f"{name} has another size than when it was reviewed. Review it again.")
    return grey[box.slices]


def _read_masks(
    eye: DrawnEye, shape: tuple[int, int], box: Box, _shape_of_part: tuple[int, ...]
) -> dict[str, Mask]:
    """Only those that were drawn: a mask that nobody made must not teach that it is empty."""
    masks = eye.to_eye(shape).masks
    names = ["eyeball", "iris", "pupil"]
    if eye.has_noise:
        names += ["eyelashes", "reflections"]
    if eye.has_noise and eye.pupil:  # without one, the iris is a disc
        names.append("usable")
    return {name: mask[box.slices] for name in names if (mask := getattr(masks, name)) is not None}
