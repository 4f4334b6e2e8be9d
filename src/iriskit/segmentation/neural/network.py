"""Run the network on a view of an image."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from iriskit.errors import InvalidFile, Unavailable
from iriskit.geometry.shapes import Floats, Mask
from iriskit.geometry.view import View, standardise
from iriskit.io.pixels import Grey
from iriskit.models.weights import ModelInfo
from iriskit.segmentation.neural.session import ForkSafeSession

_CUDA = "CUDAExecutionProvider"
_GPU_BUILD = 'Run: pip uninstall onnxruntime; pip install "onnxruntime-gpu[cuda,cudnn]>=1.21"'


@dataclass(frozen=True, eq=False)
class Prediction:
    """What the network made of one view. Its maps are logits, in the pixels of `view`."""

    view: View
    inside: Mask  # the pixels that fall on the image
    maps: dict[str, Floats]  # by the names in `ModelInfo.outputs`
    sightings: Floats | None = None  # `SIGHTINGS` for each cell, if the network gives them

    @property
    def input_scale(self) -> float:
        """The scale of the view that the network was shown, which is twice that of its maps."""
        return 2 * self.view.scale


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def open_session(
    model: bytes, threads: int | None, device: str = "cpu"
) -> onnxruntime.InferenceSession:
    """Load an ONNX model for "cpu", "cuda" or "cuda:N". Without `threads`, it uses every core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 3  # errors only
    # Idle threads would otherwise spin, and take cores from the caller's own work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    onnxruntime.disable_telemetry_events()
    if device == "cpu":
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return _open_on_gpu(model, options, device)


def _open_on_gpu(
    model: bytes, options: onnxruntime.SessionOptions, device: str
) -> onnxruntime.InferenceSession:
    if _CUDA not in onnxruntime.get_available_providers():
        raise Unavailable(f"The device {device} needs ONNX Runtime's GPU build. {_GPU_BUILD}")
    onnxruntime.preload_dlls()  # CUDA and cuDNN, where pip has installed them
    settings = {
        "device_id": device.partition(":")[2] or "0",
        "use_tf32": "0",  # for the results of the CPU
        "cudnn_conv_algo_search": "HEURISTIC",  # each shape of frame is another shape of input
    }
    session = onnxruntime.InferenceSession(model, options, providers=[(_CUDA, settings)])
    if _CUDA not in session.get_providers():  # ONNX Runtime falls back on the CPU
        raise Unavailable(
            f"The device {device} cannot be used. Check that nvidia-smi lists it, and that CUDA "
            f"and cuDNN are installed. {_GPU_BUILD}"
        )
    return session


def _for_any_runtime(model: bytes) -> bytes:
    """Models of format 1 declare ONNX's IR version 10, but use nothing past 8.

    The runtime that open-iris pins refuses them for it. The version is a model's first field.
    """
    return b"\x08\x08" + model[2:] if model.startswith(b"\x08\x0a") else model


class Network:
    """A model file, loaded. ONNX Runtime lets several threads run one session at once."""

    def __init__(self, path: Path, threads: int | None, device: str = "cpu") -> None:
        model = _for_any_runtime(path.read_bytes())
        try:
            self._session = ForkSafeSession(partial(open_session, model, threads, device))
        except Unavailable:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InvalidFile(
                f"{path} is not an ONNX model, as the neural engine needs, or is damaged."
            ) from error
        metadata = self._session().get_modelmeta().custom_metadata_map
        self.info = ModelInfo.from_metadata(metadata, path)

    def predict(self, grey: Grey, view: View) -> Prediction:
        """What the network predicts for a view of an image."""
        inside = view.inside(grey.shape)
        picture = standardise(view.cut(grey), inside)
        logits, *sightings = self._session().run(None, {"image": picture[None, None]})
        maps = dict(zip(self.info.outputs, logits[0], strict=True))
        halved_inside = inside[::2, ::2] & inside[1::2, 1::2]
        return Prediction(
            view.halved(), halved_inside, maps, sightings[0][0] if sightings else None
        )
