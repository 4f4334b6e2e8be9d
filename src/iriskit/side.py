"""Which of a person's two eyes one is."""

from typing import Literal, TypeAlias, get_args

Side: TypeAlias = Literal["left", "right"]  # the person's own, not the viewer's
SIDES: tuple[Side, ...] = get_args(Side)


def require_side(side: object) -> None:
    """Refuse anything but a side, or None for an unknown one."""
    if side not in (*SIDES, None):
        raise ValueError(f'A side must be "left", "right" or None, not {side!r}.')
