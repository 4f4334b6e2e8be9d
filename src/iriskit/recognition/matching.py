"""Compare templates."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import IriskitError
from iriskit.parallel.threads import map_in_threads
from iriskit.recognition.encoder import CodeShape, Encoder, load_encoder
from iriskit.recognition.template import Template
from iriskit.recognition.threshold import FALSE_MATCH_RATE, match_threshold

if TYPE_CHECKING:
    from iriskit.recognition.hamming import Cutoffs

Packed = NDArray[np.uint64]  # (templates, planes, 2, words)
BLOCK = 8192  # templates that one thread takes at a time: some milliseconds of work
# A pair is dropped where its first plane shows less than this share of what a match needs. That
# lost no match on `val`.
_PREFILTER = 0.43
# Spreads, of the first plane or of all. Few strangers reach it, and a match lies far above it.
_REFINE_ABOVE = 2.8
_WEIGHED_RATE = 0.01  # pairs that would match at this false-match rate have their chance measured
_WORTH_THREADS = 4096  # pairs; fewer take less time than starting threads does


@dataclass(frozen=True)
class Match:
    """How two irises compare."""

    distance: float  # near 0.48 for strangers and lower for one eye; 1 with too few bits in common
    rotation: float  # radians from +x toward +y by which the second iris is turned from the first
    threshold: float
    name: str | None = None  # of the person, from a gallery

    @property
    def is_match(self) -> bool:
        return self.distance <= self.threshold

    def __bool__(self) -> bool:
        return self.is_match


def compare(a: Template, b: Template, *, false_match_rate: float = FALSE_MATCH_RATE) -> Match:
    """Whether two templates are of one eye. Strangers match at about `false_match_rate`."""
    threshold = match_threshold(shared_encoder([a, b]), false_match_rate)
    return match_with(a, b.bits, threshold)


def distances(
    probes: Sequence[Template], gallery: Sequence[Template], *, threads: int | None = None
) -> NDArray[np.float32]:
    """`compare`'s distance for every pair, as an array of (len(probes), len(gallery))."""
    table = np.empty((len(probes), len(gallery)), np.float32)
    if table.size:
        shape = shared_encoder(itertools.chain(probes, gallery)).shape
        blocks = [
            pack((template.bits for template in gallery[start : start + BLOCK]), shape)
            for start in range(0, len(gallery), BLOCK)
        ]
        scan(probes, blocks, table, threads=threads)
    return table


def shared_encoder(templates: Iterable[Template]) -> Encoder:
    names = set()
    for template in templates:
        if not isinstance(template, Template):
            raise TypeError(f"Expected a Template from `encode`, not {type(template).__name__}.")
        names.add(template.encoder)
    if len(names) > 1:
        raise IriskitError(
            f"Templates of different encoders ({', '.join(sorted(names))}) cannot be compared. "
            "Encode both images with the same one."
        )
    return load_encoder(names.pop())


def pack(bits: Iterable[bytes], shape: CodeShape) -> Packed:
    """Templates' bits as one array, in the words that the kernels take."""
    return (
        np.frombuffer(bytearray().join(bits), np.uint16).reshape(-1, *shape.words).view(np.uint64)
    )


def scan(
    probes: Sequence[Template],
    blocks: Sequence[Packed],
    table: NDArray[np.float32],
    *,
    threads: int | None = None,
    limit: float | None = None,
) -> None:
    """Fill `table` with the distances from each probe to each template in the blocks.

    With a `limit`, pairs that are plainly further apart than that are left at a half.
    """
    from iriskit.recognition import hamming  # Numba is slow to import

    encoder = load_encoder(probes[0].encoder)
    cutoffs = cutoffs_for(encoder, limit)
    symmetries = [np.zeros(len(block)) for block in blocks]
    starts = [0, *itertools.accumulate(map(len, blocks))]

    def search_block(job: tuple[int, int]) -> None:
        row, block = job
        found, _ = hamming.search(
            rotations(probes[row]), blocks[block], symmetries[block], encoder.calibration, cutoffs
        )
        table[row, starts[block] : starts[block + 1]] = found

    jobs = itertools.product(range(len(probes)), range(len(blocks)))
    if table.size < _WORTH_THREADS or threads == 1:
        for job in jobs:
            search_block(job)
    else:
        for _ in map_in_threads(search_block, jobs, threads):
            pass


def match_with(probe: Template, bits: bytes, threshold: float, name: str | None = None) -> Match:
    """The match with one template's bits, of the probe's encoder."""
    from iriskit.recognition import hamming

    encoder = load_encoder(probe.encoder)
    other = pack([bits], encoder.shape)
    rotated = rotations(probe)
    found, shifts = hamming.search(
        rotated, other, np.zeros(1), encoder.calibration, cutoffs_for(encoder)
    )
    distance = found.item()
    rotation = 0.0 if distance == 1 else _rotation(rotated, other, shifts.item(), encoder)
    return Match(distance, rotation, threshold, name)


def cutoffs_for(encoder: Encoder, limit: float | None = None) -> "Cutoffs":
    from iriskit.recognition.hamming import Cutoffs

    calibration = encoder.calibration
    spreads_to_match = 0.0 if limit is None else (0.5 - limit) / calibration.spread
    return Cutoffs(
        drop_below_z=_PREFILTER * spreads_to_match * calibration.first_plane_spread,
        refine_above_z=_REFINE_ABOVE * calibration.first_plane_spread,
        refine_within=0.5 - _REFINE_ABOVE * calibration.spread,
        weigh_within=match_threshold(encoder, _WEIGHED_RATE),
    )


def _rotation(rotated: Packed, other: Packed, rough: int, encoder: Encoder) -> float:
    """Of the whole iris, in radians: the vertex of a parabola through the best three shifts."""
    from iriskit.recognition import hamming

    shifts = range(rough - hamming.FINE_SHIFTS - 1, rough + hamming.FINE_SHIFTS + 2)
    found = [hamming.distance_at(rotated, at, other, 0, encoder.calibration) for at in shifts]
    # A network that works on every second column agrees a little better at even shifts.
    nearby = np.convolve(found, [1, 2, 1], "valid").tolist()
    best = min(range(1, len(nearby) - 1), key=nearby.__getitem__)
    before, least, after = nearby[best - 1 : best + 2]
    curvature = before + after - 2 * least
    fraction = min(max((before - after) / (2 * curvature), -1), 1) if curvature > 0 else 0.0
    return (shifts[best + 1] - len(rotated) // 2 + fraction) * 2 * math.pi / encoder.shape.columns


def rotations(probe: Template) -> Packed:
    """A template at every shift that is searched, and one more each way."""
    from iriskit.recognition.hamming import FINE_SHIFTS, ROUGH_SHIFTS

    most = ROUGH_SHIFTS + FINE_SHIFTS + 1
    words = probe.words
    wrapped = np.concatenate([words[..., -most:], words, words[..., :most]], axis=-1)
    windows = np.lib.stride_tricks.sliding_window_view(wrapped, words.shape[-1], axis=-1)
    return np.ascontiguousarray(np.moveaxis(windows, 2, 0)[::-1]).view(np.uint64)
