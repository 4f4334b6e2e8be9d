"""Tell whether the templates under one name are of more than one person."""

from collections.abc import Iterator, Sequence

from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.matching import distances
from iriskit.recognition.template import Side, Template
from iriskit.recognition.threshold import match_threshold

_EYES_OF_A_PERSON = 2
_LINK_RATE = 0.1
_CLEAR_SHARE = 1.0


def is_mixed(templates: Sequence[Template]) -> bool:
    """Whether they plainly show more than two eyes, or two eyes of one stated side."""
    sides: list[Side | None] = []
    for eye in _eyes(templates):
        if not _is_plain(eye):
            continue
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


def _is_plain(eye: list[Template]) -> bool:
    typical_bits = load_encoder(eye[0].encoder).typical_bits
    return any(template.usable_bits >= _CLEAR_SHARE * typical_bits for template in eye)


def _side_of(eye: list[Template]) -> Side | None:
    """None where no side is stated, and where both are."""
    stated = {template.side for template in eye if template.side is not None}
    return stated.pop() if len(stated) == 1 else None
