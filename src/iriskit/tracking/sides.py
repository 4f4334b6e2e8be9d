"""Decide which side each eye of a video is on, once and for all."""

from collections import Counter, defaultdict

from iriskit.eye import Side
from iriskit.measurements.rows import Row

_ENOUGH_VOTES = 5  # by trial, as is the majority
_MAJORITY = 0.8
# A face's eyes are about eleven iris radii apart, and less when it is turned.
_PAIR_DISTANCES = (4, 16)
_PAIR_SIZE_RATIO = 1.5  # at most, between their irises
_UPRIGHT_FACE: list[Side | None] = ["right", "left"]  # from the picture's left


class SideVotes:
    """Each frame in which an eye is seen may vote. A side that has been given never changes."""

    def __init__(self, *, live: bool) -> None:
        self._live = live
        self._votes: defaultdict[int | None, Counter[Side | None]] = defaultdict(Counter)
        self._decided: dict[int, Side] = {}

    def learn(self, seen: list[Row]) -> None:
        """Take the rows of the eyes that a frame shows."""
        from_the_left = sorted(seen, key=lambda row: row.place.x if row.place else 0)
        for row, side in zip(from_the_left, _sides_in(from_the_left), strict=True):
            self._votes[row.eye][side] += 1

    def side_of(self, eye: int) -> Side | None:
        if eye not in self._decided and (side := self._winner(self._votes[eye])):
            self._decided[eye] = side
        return self._decided.get(eye)

    def _winner(self, votes: Counter[Side | None]) -> Side | None:
        side: Side = "left" if votes["left"] > votes["right"] else "right"
        # A very short file has all the votes that it will get. A camera has more to come.
        enough = _ENOUGH_VOTES if self._live else min(_ENOUGH_VOTES, votes.total())
        is_clear = votes[side] >= _MAJORITY * (votes["left"] + votes["right"])
        return side if is_clear and votes[side] >= enough else None


def _sides_in(from_the_left: list[Row]) -> list[Side | None]:
    """A pair votes as one, so that its eyes do not get the same side."""
    own = [row.side for row in from_the_left]
    if len(from_the_left) != 2 or not _is_pair(*from_the_left):
        return own
    fits = [side == by_place for side, by_place in zip(own, _UPRIGHT_FACE, strict=True) if side]
    if all(fits):
        return _UPRIGHT_FACE
    is_reversed = fits == [
        False,
        False,
    ]  # two cameras' pictures side by side, or a face upside down
    return own if is_reversed else [None, None]


def _is_pair(first: Row, second: Row) -> bool:
    if first.place is None or second.place is None:
        return False
    smaller, larger = sorted([first.place.radius, second.place.radius])
    across = second.place.x - first.place.x
    nearest, furthest = _PAIR_DISTANCES
    is_level = abs(second.place.y - first.place.y) < across
    is_alike = larger < _PAIR_SIZE_RATIO * smaller
    return is_level and is_alike and nearest < across / larger < furthest
