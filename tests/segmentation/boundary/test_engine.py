import subprocess
import sys

import numpy as np
import pytest

import iriskit
from iriskit.io.image_writer import write_picture
from iriskit.segmentation.neural.network import Network


def test_the_engine_never_calls_the_network(rendered, monkeypatch):
    monkeypatch.delattr(Network, "predict")
    plain = iriskit.Segmenter("boundary", weighted=False, polish=False)(rendered.image)
    assert plain.limbus.a == pytest.approx(plain.limbus.b)
    assert plain.limbus.radius == pytest.approx(rendered.limbus.radius, rel=0.1)


def test_the_command_trains_detectors_without_torch(data, tmp_path, rendered):
    script = f"""
import sys
from iriskit.cli import app
from iriskit.training import boundary
boundary.VIEWS_A_SET = 30
boundary.ROUNDS = (4, 16)
data = {str(data)!r}
out = {str(tmp_path)!r}
app(["train", data, "--engine", "boundary", "--out", out], standalone_mode=False)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    eye = iriskit.segment(rendered.image, engine="boundary", model=tmp_path)
    assert eye.pupil.centre == pytest.approx(rendered.pupil.centre, abs=2)


def test_explain_draws_the_stages_also_without_an_eye(cli, data, tmp_path):
    write_picture(tmp_path / "flat.png", np.zeros((60, 80), np.uint8))
    command = "segment", data / "images/eye-0020-0.png", tmp_path / "flat.png", "--explain"
    assert cli(*command, "--out", tmp_path / "out").exit_code == 2
    assert cli(*command, "--out", tmp_path / "out", "--engine", "boundary").exit_code == 1
    assert len(list((tmp_path / "out/stages").rglob("*.jpg"))) == 2


def test_the_experiment_shows_what_lids_are_worth(cli, data, tmp_path):
    lines = cli("experiment", data, "--out", tmp_path).stdout.splitlines()
    without, with_lids = (float(line.split("|")[5]) for line in lines if "IoU" in line)
    assert with_lids > without
    assert with_lids > 0.9
    assert (tmp_path / "accuracy.png").exists()
