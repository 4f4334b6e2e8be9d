from dataclasses import replace

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.recognition.encoder import encoder_names, load_encoder
from iriskit.recognition.fitness import faults_of
from iriskit.recognition.iris_code import iris_code
from iriskit.recognition.template import Template
from iriskit.synthetic.render import render_eye

OLD_ENCODERS = ["learnt-1", "gabor-1"]


@pytest.fixture(scope="module")
def image():
    return render_eye(2).image


@pytest.fixture(scope="module")
def eye(image):
    return iriskit.segment(image)


def without_faults(image, eye, encoder):
    """A template as release 0.3.0 saved it."""
    grey = np.clip(image, 0, 255).round().astype(np.uint8)
    bits = iris_code(load_encoder(encoder), grey, eye, eye.masks.usable)
    return Template(encoder, bits)


def random_template(encoder):
    return Template(encoder, np.random.default_rng(0).bytes(load_encoder(encoder).shape.size))


def blurred(image, eye):
    return cv2.GaussianBlur(image, (0, 0), 6)


def noise(image, eye):
    return np.random.default_rng(0).normal(100, 10, image.shape)


def stripes(image, eye):
    rows = np.arange(len(image))[:, None]
    return image + 40 * np.sin(2 * np.pi * rows / 12)


def spokes(image, eye):
    y, x = np.indices(image.shape)
    return image + 40 * np.sin(23 * np.arctan2(y - eye.pupil.y, x - eye.pupil.x))


@pytest.mark.parametrize("stored", [(), ("look at the camera",)])
def test_stored_faults_overrule_the_bits(stored, image, eye):
    template = without_faults(blurred(image, eye), eye, "learnt-1")
    assert faults_of(replace(template, faults=stored)) == stored


@pytest.mark.parametrize("encoder", encoder_names())
def test_a_sharp_eyes_bits_pass(encoder, image, eye):
    assert faults_of(without_faults(image, eye, encoder)) == ()


@pytest.mark.parametrize("encoder", OLD_ENCODERS)
@pytest.mark.parametrize(
    ("spoil", "words"),
    [(blurred, "out of focus"), (noise, "is noise"), (stripes, "stripes"), (spokes, "stripes")],
)
def test_the_bits_show_a_useless_picture(spoil, words, encoder, image, eye):
    [fault] = faults_of(without_faults(spoil(image, eye), eye, encoder))
    assert words in fault


@pytest.mark.parametrize("encoder", encoder_names())
def test_random_bits_pass(encoder):
    assert faults_of(random_template(encoder)) == ()


@pytest.mark.parametrize("encoder", encoder_names())
def test_a_sliver_of_an_iris_is_useless(encoder):
    words = random_template(encoder).words.copy()
    columns = words.shape[-1]
    words[:, 1, columns // 10 :] = 0
    [fault] = faults_of(Template(encoder, words.tobytes()))
    assert "too little" in fault


def test_a_newer_encoders_bits_are_not_judged():
    assert faults_of(Template("learnt-99", b"\0" * 8)) == ()
