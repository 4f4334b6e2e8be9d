import bisect

import numpy as np
import pytest

import iriskit
from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.threshold import match_threshold

ENCODER = load_encoder("learnt-1")  # of the stored files, and of the templates made here


@pytest.fixture
def gallery(templates, tmp_path):
    """With two rendered eyes."""
    with iriskit.Gallery(tmp_path / "people.db") as gallery:
        gallery.enroll("ada", templates[0][0])
        gallery.enroll("bo", templates[1][0])
        yield gallery


@pytest.fixture
def empty(tmp_path):
    """For the templates of `stranger`."""
    with iriskit.Gallery(tmp_path / "empty.db", encoder=ENCODER.name) as gallery:
        yield gallery


@pytest.fixture(scope="session")
def names_found():
    return lambda gallery, probes: [match.name for match in gallery.identify(probes)]


@pytest.fixture(scope="session")
def stranger():
    """Makes an eye of random bits, none of them masked."""

    def make(seed, side=None):
        words = np.random.default_rng(seed).integers(0, 2**16, ENCODER.shape.words, np.uint16)
        words[:, 1] = 0xFFFF
        return iriskit.Template(ENCODER.name, words.astype("<u2").tobytes(), side)

    return make


@pytest.fixture(scope="session")
def picture_of():
    """Makes another picture of an eye, so poor that a stranger is as near by this `chance`."""

    def make(eye, chance, side=None, seed=0):
        planes, _, columns = ENCODER.shape.words
        draws = np.random.default_rng([seed, *eye.bits[:8]]).random((planes, columns * 16))

        def with_flips(thousandths):
            words = eye.words.copy()
            words[:, 0] ^= np.packbits(draws < thousandths / 1000, axis=1).view(np.uint16)
            return iriskit.Template(eye.encoder, words.tobytes(), side)

        def distance_with(thousandths):
            return iriskit.compare(eye, with_flips(thousandths)).distance

        wanted = match_threshold(ENCODER, chance)
        return with_flips(bisect.bisect(range(500), wanted, key=distance_with))

    return make
