"""`Segmenter`: an engine and its model, loaded once."""

import os
import re
from pathlib import Path
from typing import Literal

from iriskit.errors import EyeNotFound
from iriskit.eye import Eye, Sighting, open_eyes
from iriskit.io.image import ImageSource, ReducedImage, describe, images_in, read_reduced
from iriskit.models.weights import model_path
from iriskit.segmentation.engines import ENGINES


def model_file(engine: str, model: str | os.PathLike[str] | None) -> Path | None:
    """The file that an engine would load, if it needs one."""
    if engine not in ENGINES:
        raise ValueError(f"There is no engine {engine!r}. Use one of: {', '.join(ENGINES)}.")
    trained_name = ENGINES[engine].trained_name
    if trained_name is not None:
        return model_path(model, engine=engine, trained_name=trained_name)
    if model is not None:
        raise ValueError(f"The engine {engine} learns nothing, so it takes no model ({model}).")
    return None


class Segmenter:
    """Finds the eyes in images. One instance may be shared by threads and forked processes.

    `engine` is "neural", "boundary" or "pushpull". `model` is a bundled model's name or the path of
    a trained one.

    For the network, `convex=True` applies the convex prior to the visible pupil and iris disc, and
    `"all"` to the eyeball too; `threads` limits the cores that it uses for one image, by default
    all; `device="cuda"` runs it on a GPU. For the boundary detectors, `weighted=False` gives each
    detected point the same vote, and `polish=False` returns the voted circles as they are.
    """

    def __init__(
        self,
        engine: str = "neural",
        model: str | os.PathLike[str] | None = None,
        convex: bool | Literal["all"] = False,
        threads: int | None = None,
        device: str = "cpu",
        *,
        weighted: bool = True,
        polish: bool = True,
    ) -> None:
        self.model = model_file(engine, model)
        spec = ENGINES[engine]
        if convex not in (False, True, "all"):
            raise ValueError(f"convex must be False, True or 'all', not {convex!r}.")
        if convex and "convex" not in spec.options:
            raise ValueError(
                f"convex is for the neural engine; {engine}'s masks are convex already."
            )
        if not (weighted and polish) and "weighted" not in spec.options:
            raise ValueError(
                "Only the boundary engine votes, so only it takes weighted and polish."
            )
        if not re.fullmatch(r"cpu|cuda(:[0-9]+)?", device):
            raise ValueError(f"There is no device {device!r}. Use 'cpu', 'cuda' or 'cuda:1'.")
        if device != "cpu" and "device" not in spec.options:
            raise ValueError(f"Only the neural engine runs on a GPU; {engine} needs none.")
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be 1 or more, not {threads}.")

        options = {
            "model": self.model,
            "convex": convex,
            "threads": threads,
            "device": device,
            "weighted": weighted,
            "polish": polish,
        }
        self.engine = spec.load(**{name: options[name] for name in spec.options})
        self.mask_names = spec.mask_names

    def __call__(self, image: ImageSource) -> Eye:
        """The eye in a path, bytes, an open file, a NumPy array (grey or RGB) or a PIL image.

        Of several eyes it is the surest. Raises `InvalidImage`, `EyeNotFound` or
        `FileNotFoundError`.
        """
        sightings = self.sightings(image)
        if eye := _surest(sightings):
            return eye
        raise eye_not_found(describe(image), is_shut=bool(sightings))

    def surest(self, image: ImageSource) -> Eye | None:
        """As a call, but None where there is no eye."""
        return _surest(self.sightings(image))

    def all(self, image: ImageSource) -> list[Eye]:
        """Every eye in the image, from left to right. There may be none.

        A record of several images gives the eyes of each in turn.
        """
        return open_eyes(self.sightings(image))

    def all_in(self, image: ReducedImage) -> list[Eye]:
        """The same for an image that has been read."""
        return open_eyes(self.sightings_in(image))

    def sightings(self, image: ImageSource) -> list[Sighting]:
        """As `all`, with the shut eyes too, if the engine can see them."""
        return [seen for one in images_in(image) for seen in self.sightings_in(read_reduced(one))]

    def sightings_in(self, image: ReducedImage) -> list[Sighting]:
        """The same for an image that has been read."""
        sightings = sorted(self.engine(image.grey), key=lambda seen: seen.place.x)
        if image.step == 1:
            return sightings
        return [seen.to_full_size(image.matrix, image.shape) for seen in sightings]


def _surest(sightings: list[Sighting]) -> Eye | None:
    return max(open_eyes(sightings), key=lambda eye: eye.confidence, default=None)


def eye_not_found(name: str, *, is_shut: bool = False) -> EyeNotFound:
    """The error for the image of this name."""
    if is_shut:
        return EyeNotFound(f"No open eye was found in {name}: the eye is shut.", is_shut=True)
    return EyeNotFound(f"No open eye was found in {name}.")
