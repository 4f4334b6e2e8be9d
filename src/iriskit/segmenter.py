"""`Segmenter`: an engine and its model, loaded once."""

import os
from typing import Literal

from iriskit.engines.neural.engine import NeuralEngine
from iriskit.errors import EyeNotFound
from iriskit.eye import Eye
from iriskit.image import ImageSource, describe, read_grey
from iriskit.weights import model_path


class Segmenter:
    """Finds the eye in images. One instance may be shared between threads.

    `model` is a bundled model's name or the path of a trained one. `convex=True` applies the convex
    prior to the visible pupil and iris disc, and `"all"` to the eyeball too. `threads` limits the
    cores that the network uses for one image; by default it may use them all.
    """

    def __init__(
        self,
        engine: str = "neural",
        model: str | os.PathLike[str] | None = None,
        convex: bool | Literal["all"] = False,
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        if engine != "neural":
            raise ValueError(f"There is no engine {engine!r}. Use 'neural'.")
        if convex not in (False, True, "all"):
            raise ValueError(f"convex must be False, True or 'all', not {convex!r}.")
        if device != "cpu":
            raise ValueError(f"There is no device {device!r}. Use 'cpu'.")
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be 1 or more, not {threads}.")
        self._engine = NeuralEngine(model_path(model), convex, threads)

    def __call__(self, image: ImageSource) -> Eye:
        """The eye in a path, encoded bytes, a NumPy array (grey or RGB) or a PIL image.

        Of several eyes it is the surest. Raises `InvalidImage`, `EyeNotFound` or
        `FileNotFoundError`.
        """
        if eyes := self.all(image):
            return max(eyes, key=lambda eye: eye.confidence)
        raise no_eye(describe(image))

    def all(self, image: ImageSource) -> list[Eye]:
        """Every eye in the image, from left to right. There may be none."""
        return sorted(self._engine(read_grey(image)), key=lambda eye: eye.limbus.x)


def no_eye(name: str) -> EyeNotFound:
    return EyeNotFound(f"No open eye was found in {name}.")
