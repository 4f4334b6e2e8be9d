"""Tell a subject's left eye from the right one, by the names of folders and files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from iriskit.datasets.sample import Sample

# OS and OD are the clinic's words.
_SIDES = {"l": "l", "left": "l", "os": "l", "r": "r", "right": "r", "od": "r"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # as in `S1001L01`, `01_L` and `LeftEye`
_MIN_SHARE = 0.5  # of a set's paths; where fewer name a side, they do so by accident


def side_named(word: str) -> str | None:
    """The side, "l" or "r", that a word such as "Left" or "OD" names, if any."""
    return _SIDES.get(word.casefold())


def with_sides(samples: Sequence[Sample], root: Path) -> list[Sample]:
    """The samples with the sides that their paths below `root` name, in sets that give none."""
    sets_with_sides = {sample.set for sample in samples if sample.eye}
    sides = [_side_in_path(sample, root) for sample in samples]
    is_named_by_set: dict[str, list[bool]] = defaultdict(list)
    for sample, side in zip(samples, sides, strict=True):
        is_named_by_set[sample.set].append(bool(side))
    sets_to_fill = {
        name
        for name, is_named in is_named_by_set.items()
        if name not in sets_with_sides and sum(is_named) >= _MIN_SHARE * len(is_named)
    }
    return [
        replace(sample, eye=side) if sample.set in sets_to_fill else sample
        for sample, side in zip(samples, sides, strict=True)
    ]


def _side_in_path(sample: Sample, root: Path) -> str:
    """The outermost folder that names one side, or else the file. Empty if none does."""
    image = sample.image
    below_root = image.relative_to(root) if image.is_relative_to(root) else image
    names = [*below_root.parent.parts, image.stem]
    if sample.subject in names:  # a folder above the subject's may be called anything
        own_folder = names.index(sample.subject)
        names = [*names[own_folder + 1 :], *filter(side_named, names[:own_folder])]
    for name in names:
        sides = _sides_in(name)
        if len(sides) > 1:  # the subject may be called R7
            sides = _sides_in(name.removeprefix(sample.subject))
        if len(sides) == 1:
            return sides.pop()
    return ""


def _sides_in(name: str) -> set[str]:
    return {side for word in _WORD.findall(name) if (side := side_named(word))}
