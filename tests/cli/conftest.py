from pathlib import Path

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.io.image_writer import write_picture
from iriskit.synthetic.render import render_eye


@pytest.fixture(scope="session")
def shots():
    """Two pictures of each of the eyes a, b and c, and frames made of them."""
    images = {}
    for seed, letter in enumerate("abc"):
        for shot in (0, 1):
            images[f"{letter}{shot}"] = render_eye(seed, shot, difficulty=0.1).image
    images["flat"] = np.zeros((90, 90), np.uint8)
    images["blurred"] = cv2.GaussianBlur(images["a0"], (0, 0), 7)
    images["b1-a1"] = np.hstack([images["b1"], images["a1"]])
    images["blurred-b0"] = np.hstack([images["blurred"], images["b0"]])
    images["three"] = np.hstack([images["a0"], images["b0"], images["c0"]])
    return images


@pytest.fixture(scope="session")
def _shot_files(shots, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shots")
    for name, image in shots.items():
        write_picture(folder / f"{name}.png", image)
    iriskit.write_records(folder / "a0-b0.iso", [(shots["a0"], "right"), (shots["b0"], "left")])
    iriskit.write_records(folder / "flat-a0.iso", [(shots["flat"], "right"), (shots["a0"], "left")])
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def among_shots(_shot_files, tmp_path, monkeypatch):
    """Works in a folder that has each of `shots` as a PNG, and two records."""
    monkeypatch.chdir(tmp_path)
    for name, content in _shot_files.items():
        Path(name).write_bytes(content)
