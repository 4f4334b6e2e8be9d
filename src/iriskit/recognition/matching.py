"""Compare templates."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import IriskitError
from iriskit.parallel.threads import map_in_threads
from iriskit.recognition.encoder import FALSE_MATCH_RATE, Encoder, load_encoder
from iriskit.recognition.template import COLUMNS, SHAPE, Template

Packed = NDArray[np.uint64]  # (templates, filters, 2, words)
BLOCK = 8192  # templates that one thread takes at a time
_PREFILTER = 50  # the first filter's least agreement, for each unit of distance below a half
_WORTH_THREADS = 4096  # pairs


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
    threshold = shared_encoder([a, b]).threshold(false_match_rate)
    return match_with(a, b.bits, threshold)


def distances(
    probes: Sequence[Template], gallery: Sequence[Template], *, threads: int | None = None
) -> NDArray[np.float32]:
    """`compare`'s distance for every pair, as an array of (len(probes), len(gallery))."""
    table = np.empty((len(probes), len(gallery)), np.float32)
    if table.size:
        shared_encoder(itertools.chain(probes, gallery))
        blocks = [
            pack(template.bits for template in gallery[start : start + BLOCK])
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


def pack(bits: Iterable[bytes]) -> Packed:
    """Templates' bits as one array, in the words that the kernels take."""
    return np.frombuffer(bytearray().join(bits), np.uint64).reshape(-1, *SHAPE[:2], COLUMNS // 4)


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
    from iriskit.recognition import kernels  # Numba is slow to import

    typical = load_encoder(probes[0].encoder).typical_bits
    prefilter = 0.0 if limit is None else _PREFILTER * (0.5 - limit)
    starts = [0, *itertools.accumulate(map(len, blocks))]

    def run(job: tuple[int, int]) -> None:
        row, block = job
        found, _ = kernels.search(turned(probes[row]), blocks[block], typical, prefilter)
        table[row, starts[block] : starts[block + 1]] = found

    jobs = itertools.product(range(len(probes)), range(len(blocks)))
    is_small = table.size < _WORTH_THREADS or threads == 1
    for _ in map(run, jobs) if is_small else map_in_threads(run, jobs, threads):
        pass


def match_with(probe: Template, bits: bytes, threshold: float, name: str | None = None) -> Match:
    """The match with one template's bits, of the probe's encoder."""
    from iriskit.recognition import kernels

    other = pack([bits])
    shifted, typical = turned(probe), load_encoder(probe.encoder).typical_bits
    (distance,), (rough,) = (
        found.tolist() for found in kernels.search(shifted, other, typical, 0.0)
    )
    # The rotation is that of the whole iris: the vertex of a parabola through the best shifts.
    shifts = range(rough - kernels.PLAY - 1, rough + kernels.PLAY + 2)
    near = [kernels.distance_at(shifted, shift, other, 0, typical) for shift in shifts]
    best = min(range(1, len(near) - 1), key=near.__getitem__)
    before, least, after = near[best - 1 : best + 2]
    bend = before + after - 2 * least
    between = min(max((before - after) / (2 * bend), -1), 1) if bend > 0 else 0.0
    rotation = (shifts[best] - len(shifted) // 2 + between) * 2 * math.pi / COLUMNS
    return Match(distance, 0.0 if distance == 1 else rotation, threshold, name)


def turned(probe: Template) -> Packed:
    """A template at every shift that is searched, and one more each way."""
    from iriskit.recognition.kernels import PLAY, SHIFTS

    most, words = SHIFTS + PLAY + 1, probe.words
    wrapped = np.concatenate([words[..., -most:], words, words[..., :most]], axis=-1)
    windows = np.lib.stride_tricks.sliding_window_view(wrapped, COLUMNS, axis=-1)
    return np.ascontiguousarray(np.moveaxis(windows, 2, 0)[::-1]).view(np.uint64)
