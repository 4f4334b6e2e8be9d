"""Ocular torsion: the eye's roll in degrees, from +x toward +y, since its first open frame.

Every frame is compared with that one frame's iris, its reference, so nothing drifts and no frame
depends on the one before. An eye is told from another by its texture, and needs no number.

- Of a file: call `find_references(greys, Tracker(...))` once, on the frames from the file's very
  start (also when a run is carried on). Hand the result to each chunk, which calls
  `torsions(grey, eyes, references)` for each frame.
- Of a live camera: make one `TorsionMeter`, and call it with each frame and its eyes.

References can be pickled for a worker. They are iris texture, which is personal data: keep them out
of results, progress files and logs.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from iriskit.eye import Eye, Sighting
from iriskit.io.pixels import Grey
from iriskit.tracking.iris_alignment import IrisTexture, align, iris_texture

References: TypeAlias = tuple[IrisTexture, ...]  # one for each eye

_OPEN_SHARE = 0.4  # of the ring must be usable in a reference; by trial
_FRAMES_FOR_OTHER_EYES = 30  # after the first eye's reference; longer than a blink
_EVERY_FRAME_UNTIL = 300  # from then on, the search for a first open eye skips frames
_STRIDE = 25  # frames
_MAX_EYES = 8  # each eye is compared with each reference


class TorsionMeter:
    """Call it with each frame and its eyes, for their torsions. It takes its own references."""

    def __init__(self) -> None:
        self.references: References = ()

    def __call__(self, grey: Grey, eyes: Sequence[Sighting]) -> list[float | None]:
        textures = _textures(grey, eyes)
        angles = [_torsion(texture, self.references) for texture in textures]
        # While a known eye is unaccounted for, one that matches nothing may be that eye.
        if sum(angle is not None for angle in angles) < len(self.references):
            return angles
        for index, texture in enumerate(textures):
            has_room = len(self.references) < _MAX_EYES
            if angles[index] is None and texture and has_room and _can_be_reference(texture):
                self.references += (texture,)
                angles[index] = 0.0
        return angles


def find_references(
    greys: Iterable[Grey | None], find_eyes: Callable[[Grey], Sequence[Sighting]]
) -> References:
    """The references of the eyes at a recording's start. None stands for a damaged frame.

    It reads on until an eye is open, and a few frames more.
    """
    meter = TorsionMeter()
    frames_left = _FRAMES_FOR_OTHER_EYES
    for number, grey in enumerate(greys):
        is_due = bool(meter.references) or number < _EVERY_FRAME_UNTIL or number % _STRIDE == 0
        if grey is None or not is_due:
            continue
        eyes = find_eyes(grey)
        if len(eyes) > len(meter.references):
            meter(grey, eyes)
        if meter.references:
            frames_left -= 1
        if not frames_left:
            break
    return meter.references


def torsions(grey: Grey, eyes: Sequence[Sighting], references: References) -> list[float | None]:
    """Each eye's torsion. None without a pupil and a limbus, or where no reference matches."""
    return [_torsion(texture, references) for texture in _textures(grey, eyes)]


def _textures(grey: Grey, eyes: Sequence[Sighting]) -> list[IrisTexture | None]:
    return [iris_texture(grey, eye) if isinstance(eye, Eye) else None for eye in eyes]


def _torsion(texture: IrisTexture | None, references: References) -> float | None:
    if texture is None:
        return None
    matches = [match for reference in references if (match := align(reference, texture))]
    return max(matches, key=lambda match: match.correlation).degrees if matches else None


def _can_be_reference(texture: IrisTexture) -> bool:
    return texture.usable_share >= _OPEN_SHARE and align(texture, texture) is not None
