"""Tell whether the templates under one name are of more than one person."""

from collections.abc import Iterable, Iterator, Sequence

from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.fitness import faults_of
from iriskit.recognition.matching import distances
from iriskit.recognition.template import Template
from iriskit.recognition.threshold import match_threshold
from iriskit.side import Side

_EYES_OF_A_PERSON = 2
# How often any two eyes under a name may be taken for one. It is lax, so that a poor picture still
# joins the others of its eye.
_LINK_RATE = 0.05
# Of an encoder's typical bits. Chosen on `train` and `val`, where honest names began to be flagged
# at 0.6.
_CLEAR_SHARE = 0.65


def is_mixed(templates: Sequence[Template]) -> bool:
    """Whether they plainly show more than two eyes, or two eyes of one stated side."""
    stated = [template.stated_side for template in templates if template.stated_side]
    has_a_side_twice = len(set(stated)) < len(stated)
    if len(templates) <= _EYES_OF_A_PERSON and not has_a_side_twice:
        return False  # as most names are, at no cost
    if not _are_too_many(_eyes(templates)):
        return False  # spares judging the templates, which takes longer than comparing them
    return _are_too_many(eye for eye in _eyes(templates) if any(map(_is_clear, eye)))


def _are_too_many(eyes: Iterable[list[Template]]) -> bool:
    """For one person. It reads no further than it must."""
    sides: list[Side | None] = []
    for eye in eyes:
        side = _side_of(eye)
        if side is not None and side in sides:
            return True
        sides.append(side)
        if len(sides) > _EYES_OF_A_PERSON:
            return True
    return False


def _eyes(templates: Sequence[Template]) -> Iterator[list[Template]]:
    """Groups in which a chain of likenesses leads from each template to every other."""
    pairs = max(len(templates) * (len(templates) - 1) // 2, 1)
    alike_within = match_threshold(load_encoder(templates[0].encoder), _LINK_RATE / pairs)
    remaining = list(templates)
    while remaining:
        eye = [remaining.pop()]
        for member in eye:  # which grows meanwhile
            found = zip(remaining, distances([member], remaining)[0], strict=True)
            remaining = []
            for template, distance in found:
                group = eye if distance <= alike_within else remaining
                group.append(template)
        yield eye


def _is_clear(template: Template) -> bool:
    """Whether it shows enough of an iris to be like any other clear picture of it."""
    least_bits = _CLEAR_SHARE * load_encoder(template.encoder).calibration.typical_bits
    return template.usable_bits >= least_bits and not faults_of(template)


def _side_of(eye: list[Template]) -> Side | None:
    """None where no side is stated, and where both are."""
    stated = {template.stated_side for template in eye if template.stated_side}
    return stated.pop() if len(stated) == 1 else None
