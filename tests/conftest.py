import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from typer.testing import CliRunner

import iriskit
from iriskit.cli import app
from iriskit.rendered_set import write_rendered_set
from iriskit.synthetic.render import render_eye

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def rendered():
    return render_eye(3)


@pytest.fixture(scope="session")
def eye(rendered):
    return iriskit.segment(rendered.image)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A small labelled data set. Tests must not change it."""
    folder = tmp_path_factory.mktemp("data")
    list(write_rendered_set(folder, 12, shots=2, seed=20, size=(320, 240), difficulty=0.3))
    return folder


@pytest.fixture(scope="session")
def corpus():
    if "IRISKIT_CORPUS" not in os.environ:
        pytest.skip("IRISKIT_CORPUS names no corpus of real images")
    return Path(os.environ["IRISKIT_CORPUS"])


@pytest.fixture(scope="session")
def cli():
    return lambda *args: CliRunner().invoke(app, [str(arg) for arg in args], catch_exceptions=False)


@pytest.fixture(scope="session")
def iou():
    return lambda a, b: np.sum(a & b) / np.sum(a | b)


@pytest.fixture(scope="session")
def templates():
    """Two shots of each of three rendered eyes."""
    eyes = ([render_eye(n, shot, difficulty=0.1).image for shot in (0, 1)] for n in range(3))
    return [[iriskit.encode(image) for image in shots] for shots in eyes]
