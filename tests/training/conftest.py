from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from iriskit.datasets.layouts import read_dataset
from iriskit.models.weights import model_path
from iriskit.segmentation.neural.network import open_session
from iriskit.training import loop
from iriskit.training.batches import Batch, Batches, close_looks
from iriskit.training.model_files import load_trained
from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.planes import PLANES
from iriskit.training.recipe import PRESETS

IRIS = PLANES.index("iris")


@pytest.fixture(scope="session")
def samples(data):
    return read_dataset(data, [])


@pytest.fixture(scope="session")
def batch(samples):
    """Four augmented examples, for the preset `small`."""
    return Batches(samples, replace(PRESETS["small"], batch_size=4))[0]


@pytest.fixture(scope="session")
def truth(samples):
    """Two fully labelled close looks, for the preset `fast`."""
    return close_looks(samples[:2], PRESETS["fast"].info)


@pytest.fixture(scope="session")
def stored_run():
    """A tiny run of version 1, on rendered eyes."""
    return Path(__file__).parents[1] / "stored" / "run-v1"


@pytest.fixture
def no_export(monkeypatch):
    """Exporting takes longer than these runs do, and has tests of its own."""
    monkeypatch.setattr(loop, "export_model", lambda *args: None)
    monkeypatch.setattr(loop, "write_samples", lambda *args: None)


@pytest.fixture(scope="session")
def only_iris():
    """Makes a batch in which only the iris is known, with the given values."""

    def relabel(batch, values):
        known = torch.zeros_like(batch.known)
        known[:, IRIS] = True
        return Batch(batch.images, values * known, known)

    return relabel


@pytest.fixture(scope="session")
def assert_onnx_equals_torch():
    """Checks a model's ONNX file against the weights beside it."""

    def check(model):
        trained = load_trained(model)
        network = TwoHeadedNetwork(trained.architecture).eval()
        network.load_state_dict(trained.weights)
        image = torch.randn(
            1, 1, *trained.info.input_shape, generator=torch.Generator().manual_seed(0)
        )
        content = model_path(model).read_bytes()
        outputs = open_session(content, 1).run(None, {"image": image.numpy()})
        # Both files round their kernels to 16 bits: one before batch norm is folded in, one after.
        for logits, expected in zip(outputs, network(image), strict=True):
            error = np.abs(logits - expected.detach().numpy()).max()
            assert error < 0.01 * np.abs(logits).max()
        assert b"site-packages" not in content

    return check
