"""The table of engines. To add one, write a callable from a grey image to its eyes, and a row.

The confidence that each engine asks of an eye is in `thresholds.py`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from iriskit.eye import Sighting
from iriskit.io.pixels import Grey
from iriskit.masks import IRIS_MASKS, MASK_NAMES
from iriskit.models.weights import DETECTORS, NETWORK
from iriskit.segmentation.neural.engine import NeuralEngine
from iriskit.segmentation.pushpull.engine import PushPullEngine

Engine: TypeAlias = Callable[[Grey], Sequence[Sighting]]


@dataclass(frozen=True)
class EngineSpec:
    """How to load an engine, and what it gives."""

    load: Callable[..., Engine]
    mask_names: tuple[str, ...]  # the masks of its eyes that are not None
    options: tuple[str, ...] = ()  # those of `Segmenter` that `load` takes, as keywords
    trained_name: str | None = None  # the file that `iriskit train` writes for it, if it learns


def _load_boundary(model: Path, *, weighted: bool, polish: bool) -> Engine:
    from iriskit.segmentation.boundary.engine import BoundaryEngine  # Numba is slow to import

    return BoundaryEngine(model, weighted=weighted, polish=polish)


ENGINES = {
    "neural": EngineSpec(
        load=NeuralEngine,
        mask_names=MASK_NAMES,
        options=("model", "convex", "threads", "device"),
        trained_name=NETWORK,
    ),
    "boundary": EngineSpec(
        load=_load_boundary,
        mask_names=IRIS_MASKS,
        options=("model", "weighted", "polish"),
        trained_name=DETECTORS,
    ),
    "pushpull": EngineSpec(load=PushPullEngine, mask_names=IRIS_MASKS),
}
