import cv2
import numpy as np
import pytest

import iriskit
from iriskit.synthetic.render import render_eye


@pytest.fixture(scope="module")
def clear():
    return render_eye(2, difficulty=0)


def test_the_measures_are_those_that_the_eye_was_drawn_with(clear):
    quality = iriskit.assess(clear.image)
    ring = np.pi * (clear.limbus.radius**2 - clear.pupil.radius**2)
    assert quality.usable_area == pytest.approx(100 * clear.masks["usable"].sum() / ring, abs=6)
    assert quality.dilation == pytest.approx(100 * clear.pupil.radius / clear.limbus.radius, abs=2)
    assert quality.pupil_circularity > 85
    assert not quality.faults


@pytest.mark.parametrize(
    ("reason", "spoil"),
    [
        ("out of focus", lambda image: cv2.GaussianBlur(image, (0, 0), 4)),
        ("hold still", lambda image: cv2.blur(image, (1, 11))),
        ("move closer", lambda image: cv2.resize(image, None, fx=0.5, fy=0.5)),
        ("look at the camera", lambda image: cv2.resize(image, None, fx=0.75, fy=1.1)),
        ("centre the eye", lambda image: image[:, 210:]),
        ("correct the exposure", lambda image: image // 6),
    ],
)
def test_each_fault_gives_its_own_reason(reason, spoil, clear):
    assert reason not in " ".join(iriskit.assess(clear.image).reasons)
    spoilt = iriskit.assess(spoil(clear.image))
    assert (reason in " ".join(spoilt.reasons), spoilt.is_fit) == (True, False)
