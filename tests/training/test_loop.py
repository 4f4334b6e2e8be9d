import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import iriskit
from iriskit.datasets.sample import Sample
from iriskit.io.image_writer import write_picture
from iriskit.models.weights import ModelInfo
from iriskit.training import loop
from iriskit.training.hardware import Hardware
from iriskit.training.model_files import load_trained
from iriskit.training.recipe import PRESETS
from iriskit.training.tensor_files import read_tensors

FAST = PRESETS["fast"]
HERE = Hardware(workers=0)
TINY = replace(
    PRESETS["small"], info=ModelInfo((64, 80), 22), steps=6, batch_size=2, pretrained=False
)


def test_the_command_tunes_the_bundled_model_within_its_time(
    cli, data, tmp_path, assert_onnx_equals_torch
):
    result = cli(
        "train", data, "--from", "fast", "--out", tmp_path, "--max-minutes", 0.02, "--workers", 0
    )
    assert result.exit_code == 0
    assert result.stdout.strip() == str(tmp_path / "model.onnx")
    state = read_tensors(tmp_path / "checkpoint.safetensors")[1]["state"]
    assert state["done"] == 1
    assert state["step"] < 100
    assert state["history"][0]["val_iou"] > 0.9
    assert (tmp_path / "curves.csv").exists()
    assert (tmp_path / "curves.png").exists()
    assert any(tmp_path.glob("samples/*.jpg"))
    assert_onnx_equals_torch(tmp_path)
    assert iriskit.segment(data / "images/eye-0020-0.png", model=tmp_path).confidence > 0.8
    assert "finished model" in cli("train", data, "--out", tmp_path).stderr
    assert cli("evaluate", data, "--model", tmp_path).exit_code == 0
    split_otherwise = cli("evaluate", data, "--model", tmp_path, "--subject", r"-(\d)\.")
    assert split_otherwise.exit_code == 2
    assert "was trained on" in split_otherwise.stderr


@pytest.mark.usefixtures("no_export")
def test_an_interrupted_run_ends_with_the_same_weights(samples, tmp_path, monkeypatch):
    def interrupt(state):
        if state.step == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    loop.train(samples, tmp_path / "whole", TINY, hardware=HERE)
    with pytest.raises(KeyboardInterrupt):
        loop.train(samples, tmp_path / "cut", TINY, hardware=HERE, on_step=interrupt)
    steps = []
    loop.train(
        samples, tmp_path / "cut", TINY, hardware=HERE, on_step=lambda s: steps.append(s.step)
    )
    whole, _ = read_tensors(tmp_path / "whole/checkpoint.safetensors")
    cut, _ = read_tensors(tmp_path / "cut/checkpoint.safetensors")
    assert steps == [4, 5, 6]
    torch.testing.assert_close(cut, whole, rtol=0, atol=0)
    with pytest.raises(iriskit.InvalidFile, match="differs from this one in: seed"):
        loop.train(samples, tmp_path / "cut", replace(TINY, seed=1), hardware=HERE)


@pytest.mark.usefixtures("no_export")
def test_unlabelled_images_with_an_eye_are_trained_on(data, tmp_path):
    write_picture(tmp_path / "blank.png", np.zeros((60, 80), np.uint8))
    images = data / "images/eye-0020-0.png", tmp_path / "blank.png"
    samples = [Sample(image, "unlabelled", split="train") for image in images]
    info = replace(FAST.info, input_shape=(64, 80), iris_radius=22)
    recipe = replace(FAST, info=info, steps=2, batch_size=4, echoes=2, pretrained=False)
    loop.train(samples, tmp_path / "run", recipe, teacher=load_trained("fast"), hardware=HERE)
    assert (tmp_path / "run/trained-on.csv").read_text().count(".png") == 1


def test_two_processes_train_together(data, tmp_path, assert_onnx_equals_torch):
    command = [sys.executable, "-m", "iriskit", "train", data, "--out", tmp_path, "--preset=small"]
    options = "--no-pretrained --single-head --steps 2 --batch-size 2 --devices 2 --workers 1"
    result = subprocess.run(
        [*command, *options.split()], capture_output=True, text=True, check=True
    )
    assert result.stdout.count("model.onnx") == 1
    assert load_trained(tmp_path).architecture.noise == ()
    assert_onnx_equals_torch(tmp_path)


def test_cuda_trains_or_is_said_to_be_missing(cli, data, tmp_path, assert_onnx_equals_torch):
    result = cli(
        "train", data, "--from", "default", "--out", tmp_path, "--steps", 2, "--device", "cuda"
    )
    if torch.cuda.is_available():
        assert_onnx_equals_torch(tmp_path)
    else:
        assert result.exit_code == 2
        assert "torch sees 0" in result.stderr
