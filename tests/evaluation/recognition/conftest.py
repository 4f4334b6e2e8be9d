import numpy as np
import pytest

from iriskit.evaluation.recognition.comparisons import Comparisons, Images
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder


@pytest.fixture
def invented():
    """Comparisons of people with one eye each, whose genuine distances lie around given means."""

    def make(means, shots=4, spread=0.01):
        eye = np.repeat(np.arange(len(means)), shots)
        centres = np.where(eye[:, None] == eye, np.asarray(means)[eye], 0.5)
        noise = np.triu(np.random.default_rng(0).normal(0, spread, centres.shape), 1)
        images = Images(
            eye=eye,
            person=eye,
            has_template=np.ones(len(eye), bool),
            quality=np.zeros(len(eye)),
            passes_gate=np.ones(len(eye), bool),
        )
        table = (centres + noise + noise.T).astype(np.float32)
        return Comparisons(images, table, load_encoder(DEFAULT_ENCODER))

    return make
