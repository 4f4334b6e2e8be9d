from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.geometry.shapes import Ellipse
from iriskit.measurements.quality import measure
from iriskit.synthetic.render import render_eye


@pytest.fixture(scope="module")
def clear():
    return render_eye(2, difficulty=0)


@pytest.fixture(scope="module")
def eye(clear):
    return iriskit.segment(clear.image)


def to_bytes(image):
    return np.clip(image, 0, 255).round().astype(np.uint8)


def blurred(image, sigma):
    return cv2.GaussianBlur(image, (0, 0), sigma)


def noisy(image):
    return to_bytes(image + np.random.default_rng(0).normal(0, 15, image.shape))


def grainy(image):
    grains = blurred(np.random.default_rng(0).normal(size=image.shape), 1)
    return to_bytes(image + 6 * grains / grains.std())


def compressed(image):
    _, content = cv2.imencode(".jpg", noisy(image), [cv2.IMWRITE_JPEG_QUALITY, 40])
    return cv2.imdecode(content, cv2.IMREAD_GRAYSCALE)


def banded(image, period=12):
    rows = np.arange(len(image))[:, None]
    return to_bytes(image + 6 * np.sin(2 * np.pi * rows / period))


def widely_banded(image):
    """So wide that neighbouring circles of the iris lie in one band."""
    return banded(image + np.random.default_rng(0).normal(0, 3, image.shape), period=24)


NOISES = [np.copy, noisy, grainy, compressed, banded]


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
        ("out of focus", lambda image: blurred(image, 4)),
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
    assert reason in " ".join(spoilt.reasons)
    assert not spoilt.is_fit


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("share", [0.04, 0.07])
def test_noise_does_not_hide_blur(share, noise, clear, eye):
    quality = measure(noise(blurred(clear.image, share * eye.limbus.radius)), eye)
    assert "out of focus" in quality.faults
    assert quality.score == 0


@pytest.mark.parametrize("noise", NOISES)
def test_a_sharp_picture_passes_under_noise(noise, clear, eye):
    quality = measure(noise(clear.image), eye)
    assert not quality.faults
    assert quality.sharpness == pytest.approx(measure(clear.image, eye).sharpness, abs=10)


def test_a_little_blur_lowers_the_score_under_noise_too(clear, eye):
    soft = measure(noisy(blurred(clear.image, 0.022 * eye.limbus.radius)), eye)
    assert 0 < soft.score < measure(clear.image, eye).score


@pytest.mark.parametrize("streak", [(27, 1), (1, 27)])
def test_long_motion_is_a_fault_of_its_own(streak, clear, eye):
    quality = measure(noisy(cv2.blur(clear.image, streak)), eye)
    assert "blurred by motion: hold still" in quality.faults


@pytest.mark.parametrize("interpolation", [cv2.INTER_CUBIC, cv2.INTER_NEAREST])
def test_an_enlarged_tiny_picture_is_useless(interpolation, clear, eye):
    tiny = cv2.resize(clear.image, (64, 48), interpolation=cv2.INTER_AREA)
    enlarged = cv2.resize(tiny, (640, 480), interpolation=interpolation)
    assert "out of focus" in measure(noisy(enlarged), eye).faults


@pytest.mark.parametrize("noise", [*NOISES, widely_banded])
def test_a_blank_iris_is_useless(noise, clear, eye):
    blank = np.where(eye.masks.iris, np.median(clear.image[eye.masks.iris]), clear.image)
    [fault] = measure(noise(to_bytes(blank)), eye).faults
    assert "no pattern" in fault


@pytest.mark.parametrize("identity", range(4))
def test_rendered_eyes_can_be_enrolled(identity):
    assert not iriskit.assess(render_eye(identity).image).faults


def test_sharpness_is_the_same_at_any_size(clear, eye):
    large = cv2.resize(clear.image, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    expected = measure(clear.image, eye).sharpness
    assert iriskit.assess(large).sharpness == pytest.approx(expected, abs=8)


def test_a_flat_picture_has_finite_measures(clear, eye):
    quality = measure(np.full_like(clear.image, 90), eye)
    assert np.isfinite(list(asdict(quality).values())).all()
    assert "out of focus" in quality.faults


def test_an_eye_outside_the_picture_scores_nothing(clear, eye):
    outside = replace(eye, pupil=Ellipse(-900, 0, 40, 40), limbus=Ellipse(-900, 0, 100, 100))
    assert measure(clear.image, outside).score == 0
