import numpy as np

from iriskit.datasets.sample import Labelled
from iriskit.training import retouch
from iriskit.training.targets import outline_of


def test_a_blink_leaves_no_pupil(rendered):
    marked = Labelled(
        rendered.masks["pupil"] * np.uint8(255), rendered.masks, limbus=rendered.limbus
    )
    closed = retouch.blink(np.random.default_rng(0), marked, outline_of(marked))
    assert not closed.image.any()
